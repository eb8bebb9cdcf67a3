// Fixed-lag Viterbi search for the sequence of labels that best explains per-frame
// evidence, when every change of label costs a penalty.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace amcdef {

class Smoother
{
public:
    Smoother(size_t states, double penalty, size_t lag);
    // Takes `count` rows of log-evidence. Appends the labels that are now `lag` frames old.
    void push(const float* evidence, size_t count, std::vector<int32_t>& labels);
    // Appends every label still open.
    void flush(std::vector<int32_t>& labels) { settle(d_runs.size(), labels); }

    size_t states() const { return d_scores.size(); }

private:
    struct Run {
        int32_t label;
        int64_t start;
    };
    void settle(size_t count, std::vector<int32_t>& labels);

    double d_penalty;
    size_t d_lag;
    std::vector<double> d_scores;  // relative to the best
    std::vector<int64_t> d_starts; // where each state's best path last changed label
    std::vector<Run> d_runs;       // the last run of the best path to each open frame
    int64_t d_settled = 0;
};

} // namespace amcdef
