// The tuner's filters and statistics.
#include "bindings.h"
#include "tuning/filters.h"
#include "tuning/series.h"

#include <pybind11/complex.h>

namespace amcdef {

namespace {

constexpr double MOST_SAMPLES = 1 << 30;

// A new array, which fill(its data) writes. `effort` is the number of values that takes.
template <typename T, typename Fill>
py::array filled(std::vector<py::ssize_t> shape, py::ssize_t effort, Fill fill)
{
    py::array_t<T> result(std::move(shape));
    T* out = result.mutable_data();
    {
        const Unlocked unless_brief(effort);
        fill(out);
    }
    return result;
}

std::vector<py::ssize_t> shape_of(const py::array& values)
{
    return { values.shape(), values.shape() + values.ndim() };
}

py::ssize_t length_of(const py::array& series)
{
    require(series.ndim() == 1 && series.size() <= MOST_SAMPLES, "give one row of values");
    return series.size();
}

// A series or a table. A slice of a table's columns is not copied.
template <typename T>
struct Rows {
    explicit Rows(const py::array& values) : array(values)
    {
        require(array.ndim() == 1 || array.ndim() == 2, "give a series or a table");
        if (array.strides(array.ndim() - 1) != sizeof(T) ||
            array.strides(0) % py::ssize_t(sizeof(T)))
            array = Array<T>(array);
        count = array.shape(0), columns = array.ndim() == 2 ? array.shape(1) : 1;
        stride = array.strides(0) / py::ssize_t(sizeof(T));
    }

    py::array_t<T> array;
    py::ssize_t count, columns, stride;
};

// Calls work(rows): in float32 if the values are, and otherwise in float64.
template <typename Work>
py::object with_rows(const py::array& values, Work work)
{
    require(values.dtype().kind() != 'c', "give real values");
    if (py::isinstance<py::array_t<float>>(values))
        return work(Rows<float>(values), float());
    return work(Rows<double>(values), double());
}

template <typename T, typename Sum>
py::array smoothed_as(const Array<T>& values, py::ssize_t half)
{
    const py::ssize_t count = values.size();
    return filled<T>(
        { count }, count, [&](T* out) { moving_mean<Sum>(values.data(), count, half, out); });
}

py::array smoothed(const py::array& values, double width)
{
    const double half = std::min(width / 2, length_of(values) - 1.);
    if (!(half >= 1))
        return values;
    if (values.dtype().kind() == 'c')
        return smoothed_as<Complex, std::complex<double>>(values, py::ssize_t(half));
    if (py::isinstance<py::array_t<float>>(values))
        return smoothed_as<float, double>(values, py::ssize_t(half));
    return smoothed_as<double, double>(values, py::ssize_t(half));
}

py::object pooled(const py::array& values, py::ssize_t width)
{
    require(width > 0, "the width must be positive");
    return with_rows(values, [=](const auto& rows, auto zero) {
        auto shape = shape_of(rows.array);
        const py::ssize_t groups = shape[0] = rows.count / width;
        return filled<decltype(zero)>(shape, rows.array.size(), [&](auto* out) {
            const auto* all = rows.array.data();
            if (shape.size() == 1)
                return run_means(all, groups, width, width, out);
            for (py::ssize_t k = 0; k < groups; ++k)
                mean_row(all + k * width * rows.stride,
                         width,
                         rows.columns,
                         rows.stride,
                         out + k * rows.columns);
        });
    });
}

py::object row_means(const py::array& values)
{
    return with_rows(values, [](const auto& rows, auto zero) {
        return filled<decltype(zero)>({ rows.count }, rows.array.size(), [&](auto* out) {
            run_means(rows.array.data(), rows.count, rows.columns, rows.stride, out);
        });
    });
}

py::object lowest(const py::array& values, double share)
{
    require(share >= 0 && share <= 1, "the share must be from 0 to 1");
    return with_rows(values, [=](const auto& rows, auto zero) -> py::object {
        const bool is_series = rows.array.ndim() == 1;
        const py::ssize_t count = is_series ? 1 : rows.count,
                          length = is_series ? rows.count : rows.columns;
        require(length > 0 && length <= MOST_SAMPLES, "there are no values");
        std::vector<decltype(zero)> copy;
        const auto of_row = [&](py::ssize_t row) {
            const auto* first = rows.array.data() + row * rows.stride;
            copy.assign(first, first + length);
            return select(copy.data(), length, size_t(share * (length - 1)));
        };
        if (is_series)
            return py::float_(of_row(0));
        return filled<decltype(zero)>({ count }, rows.array.size(), [&](auto* out) {
            for (py::ssize_t row = 0; row < count; ++row)
                out[row] = of_row(row);
        });
    });
}

py::array power_of(const Array<Complex>& samples)
{
    return filled<float>(shape_of(samples), samples.size(), [&](float* out) {
        squared_magnitudes(samples.data(), samples.size(), out);
    });
}

void turn_in_place(py::array_t<Complex, py::array::c_style> samples, const Array<double>& offsets)
{
    const py::ssize_t count = length_of(samples), stretches = length_of(offsets);
    const auto is_sane = [](double offset) { return std::abs(offset) < 1e6; };
    require(stretches && std::all_of(offsets.data(), offsets.data() + stretches, is_sane),
            "give finite offsets");
    Complex* values = samples.mutable_data();
    const Unlocked unless_brief(count);
    turn(values, count, offsets.data(), stretches);
}

py::array correlated(const Array<Complex>& samples, const Array<float>& taps)
{
    const py::ssize_t count = length_of(samples), length = length_of(taps);
    require(length > 0 && length <= count, "there must be from one tap to one for each sample");
    return filled<Complex>({ count - length + 1 }, count * length / 8, [&](Complex* out) {
        correlate(samples.data(), count, taps.data(), length, out);
    });
}

py::array resampled(const Array<Complex>& samples, double center, double cutoff, double rate)
{
    const py::ssize_t count = length_of(samples);
    require(std::abs(center) < 1e6 && cutoff > 0 && rate > 0 && count * rate <= MOST_SAMPLES,
            "the band and the rate must be finite and above zero");
    const auto wanted = py::ssize_t(count * rate);
    return filled<Complex>({ wanted }, 4 * (count + wanted), [&](Complex* out) {
        resample(samples.data(), count, { center, cutoff }, rate, wanted, out);
    });
}

} // namespace

void bind_tuning(py::module_& module)
{
    module.def("smoothed", smoothed);
    module.def("pooled", pooled);
    module.def("row_means", row_means);
    module.def("lowest", lowest);
    module.def("containing", [](const Array<double>& weights, double share) {
        return containing(weights.data(), length_of(weights), share);
    });
    module.def(
        "runs",
        [](const Array<bool>& mask, size_t bridged) {
            return runs(reinterpret_cast<const uint8_t*>(mask.data()), length_of(mask), bridged);
        },
        py::arg("mask"),
        py::arg("bridged") = 0);
    module.def("power_of", power_of);
    module.def("turn", turn_in_place, py::arg("samples").noconvert(), py::arg("offsets"));
    module.def("correlated", correlated);
    module.def("resampled", resampled);
}

} // namespace amcdef
