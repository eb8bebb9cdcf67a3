// The tuner's statistics. It takes thousands a second of short series, where NumPy's cost for
// each call outweighs the sums.
#pragma once

#include "../dispatch.h"

#include <algorithm>
#include <complex>
#include <vector>

namespace amcdef {

// The mean of each value and `half` on either side, which must be under `count`. Ends reflect.
template <typename Sum, typename T>
void moving_mean(const T* values, ptrdiff_t count, ptrdiff_t half, T* out)
{
    const auto at = [=](ptrdiff_t n) {
        return Sum(values[n < 0 ? -1 - n : n < count ? n : 2 * count - 1 - n]);
    };
    const double scale = 1. / (2 * half + 1);
    Sum sum = 0;
    for (ptrdiff_t n = -half - 1; n < half; ++n)
        sum += at(n);
    ptrdiff_t n = 0;
    const auto slide = [&](ptrdiff_t until, auto value) {
        for (; n < until; ++n)
            out[n] = T((sum += value(n + half) - value(n - half - 1)) * scale);
    };
    slide(half + 1, at);
    slide(count - half, [=](ptrdiff_t inside) { return Sum(values[inside]); });
    slide(count, at);
}

// The mean of each of `groups` runs of `width` neighbours.
template <typename T>
AMCDEF_VECTORISED void
run_means(const T* values, size_t groups, size_t width, ptrdiff_t stride, T* out)
{
    constexpr size_t LANES = 8;
    const size_t whole = width / LANES * LANES;
    for (size_t group = 0; group < groups; ++group, values += stride) {
        T sum = 0;
        if (whole) {
            T sums[LANES] = {};
            for (size_t n = 0; n < whole; n += LANES)
                for (size_t k = 0; k < LANES; ++k)
                    sums[k] += values[n + k];
            for (T part : sums)
                sum += part;
        }
        for (size_t n = whole; n < width; ++n)
            sum += values[n];
        out[group] = sum / T(width);
    }
}

// The mean of `rows` rows, `stride` apart.
template <typename T>
AMCDEF_VECTORISED void
mean_row(const T* values, size_t rows, size_t columns, ptrdiff_t stride, T* __restrict out)
{
    std::fill_n(out, columns, T(0));
    for (size_t row = 0; row < rows; ++row, values += stride)
        for (size_t k = 0; k < columns; ++k)
            out[k] += values[k];
    for (size_t k = 0; k < columns; ++k)
        out[k] /= T(rows);
}

// Moves to the front the values that `belong`, with no branch to mispredict, and counts them.
template <typename T, typename Belongs>
size_t gather_first(T* values, size_t count, Belongs belongs)
{
    size_t kept = 0;
    for (size_t n = 0; n < count; ++n) {
        const T value = values[n];
        values[n] = values[kept], values[kept] = value;
        kept += belongs(value);
    }
    return kept;
}

// The value that would be at `rank` if they were sorted. It reorders them, and ends even on NaN.
template <typename T>
T select(T* values, size_t count, size_t rank)
{
    for (uint64_t random = count;;) {
        const auto any = [&] {
            random = random * 6364136223846793005 + 1442695040888963407;
            return values[(random >> 32) * count >> 32];
        };
        const T a = any(), b = any(), c = any();
        const T pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
        size_t below = gather_first(values, count, [=](T value) { return value < pivot; });
        if (rank < below) {
            count = below;
            continue;
        }
        if (!below) {
            below = gather_first(values, count, [=](T value) { return !(value > pivot); });
            if (rank < below)
                return pivot;
        }
        values += below, count -= below, rank -= below;
    }
}

// The fractional edges that leave equal parts of the weight outside `share` of it.
inline std::pair<double, double> containing(const double* weights, size_t count, double share)
{
    double sum = 0, whole = 0, edges[] = { double(count), double(count) };
    for (size_t n = 0; n < count; ++n)
        whole = std::max(whole, sum += weights[n]);
    const double wanted[] = { whole * (1 - share) / 2, whole * (1 + share) / 2 };
    double reached = sum = 0;
    for (size_t n = 0, edge = 0; n < count && edge < 2; ++n) {
        for (sum += weights[n]; edge < 2 && sum > wanted[edge]; ++edge)
            edges[edge] = n + (wanted[edge] - reached) / (sum - reached);
        reached = std::max(reached, sum);
    }
    return { edges[0], edges[1] };
}

// The stretches where `mask` holds, joined across gaps of up to `bridged`.
inline std::vector<std::pair<size_t, size_t>>
runs(const uint8_t* mask, size_t count, size_t bridged)
{
    std::vector<std::pair<size_t, size_t>> spans;
    for (size_t n = 0; n < count; ++n) {
        if (!mask[n])
            continue;
        if (spans.empty() || n - spans.back().second > bridged)
            spans.emplace_back(n, n);
        spans.back().second = n + 1;
    }
    return spans;
}

} // namespace amcdef
