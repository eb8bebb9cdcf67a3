#include "smoother.h"

#include <algorithm>

namespace amcdef {

Smoother::Smoother(size_t states, double penalty, size_t lag)
    : d_penalty(penalty), d_lag(lag), d_scores(states), d_starts(states)
{
}

void Smoother::push(const float* evidence, size_t count, std::vector<int32_t>& labels)
{
    for (size_t frame = 0; frame < count; ++frame, evidence += states()) {
        size_t best = 0;
        for (size_t k = 0; k < states(); ++k) {
            if (!(d_scores[k] >= -d_penalty)) {
                d_scores[k] = -d_penalty;
                d_starts[k] = d_settled + int64_t(d_runs.size());
            }
            d_scores[k] += evidence[k];
            if (d_scores[k] > d_scores[best])
                best = k;
        }
        const double top = d_scores[best];
        for (double& score : d_scores)
            score -= top;
        d_runs.push_back({ int32_t(best), d_starts[best] });
        // Settling at fixed counts keeps the result independent of the chunking.
        if (d_runs.size() == 2 * d_lag)
            settle(d_lag, labels);
    }
}

void Smoother::settle(size_t count, std::vector<int32_t>& labels)
{
    std::vector<int32_t> path(d_runs.size());
    for (int64_t end = int64_t(d_runs.size()); end > 0;) {
        const Run run = d_runs[end - 1];
        const int64_t start = std::max<int64_t>(run.start - d_settled, 0);
        std::fill(path.begin() + start, path.begin() + end, run.label);
        end = start;
    }
    labels.insert(labels.end(), path.begin(), path.begin() + count);
    d_runs.erase(d_runs.begin(), d_runs.begin() + count);
    d_settled += int64_t(count);
}

} // namespace amcdef
