// The self-attention of SHAP-AFT's detector, summed over time.
#pragma once

#include "dense.h"
#include "networks.h"

namespace amcdef {
namespace {

// States lie within (-1, 1), so a fixed scale makes them bytes, and scores cannot overflow exp.
class Attention
{
    static constexpr size_t UNITS = ShapAft::UNITS, WORDS = UNITS / GROUP;
    static constexpr size_t QUERIES = 4, KEYS = 2; // a tile of scores that stays in registers

public:
    explicit Attention(size_t steps)
        : d_steps(steps),
          d_room(rounded_up(steps, QUERIES)),
          d_states(steps * UNITS),
          d_scores(QUERIES * d_room),
          d_weights(steps),
          d_queries(d_room * WORDS),
          d_keys(d_room * WORDS),
          d_offsets(d_room)
    {
    }

    void store(size_t step, const Floats* state)
    {
        const auto scaled = [&](size_t k) { return 127 * state[k]; };
        Ints *const key = d_keys + step * WORDS, zeros[1], offset{};
        // A query is stored 128 too high, which adds to its scores what a query of zeros gets.
        pack([&](size_t k) { return scaled(k) + 128; }, UNITS, INPUT_OFFSET, query(step));
        pack([](size_t) { return all(128); }, GROUP, INPUT_OFFSET, zeros);
        pack(scaled, UNITS, 0, key);
        for (size_t word = 0; word < WORDS; ++word)
            offset = dot(offset, zeros[0], key[word]);
        d_offsets[step] = offset;
        d_weights[step] = Floats{};
        for (size_t k = 0; k < UNITS; ++k)
            d_states[step * UNITS + k] = state[k];
    }

    // Adds to `total` each stored state, times all the attention that it gets.
    void add_to(Floats* total)
    {
        for (size_t first = 0; first < d_steps; first += QUERIES) {
            for (size_t key = 0; key < d_steps; key += KEYS)
                score_tile(first, key);
            for (size_t row = 0; row < QUERIES && first + row < d_steps; ++row)
                add_softmax(d_scores + row * d_room);
        }
        for (size_t step = 0; step < d_steps; ++step)
            add_scaled(d_states + step * UNITS, d_weights[step], UNITS, total);
    }

private:
    Ints* query(size_t step) const { return d_queries + step * WORDS; }

    void score_tile(size_t first_query, size_t first_key)
    {
        const float scale = 1 / (127 * 127 * __builtin_sqrtf(UNITS));
        const Ints *queries = query(first_query), *keys = d_keys + first_key * WORDS;
        Ints sums[QUERIES * KEYS] = {};
        for (size_t word = 0; word < WORDS; ++word) {
            AMCDEF_UNROLLED
            for (size_t k = 0; k < QUERIES * KEYS; ++k)
                sums[k] =
                    dot(sums[k], queries[k / KEYS * WORDS + word], keys[k % KEYS * WORDS + word]);
        }
        AMCDEF_UNROLLED
        for (size_t k = 0; k < QUERIES * KEYS; ++k) {
            const size_t key = first_key + k % KEYS;
            const Ints score = Ints(Words(sums[k]) - Words(d_offsets[key]));
            d_scores[k / KEYS * d_room + key] = exponential(to_floats(score) * scale);
        }
    }

    void add_softmax(const Floats* exponentials)
    {
        Floats sum{};
        for (size_t step = 0; step < d_steps; ++step)
            sum += exponentials[step];
        add_scaled(exponentials, 1 / sum, d_steps, d_weights);
    }

    const size_t d_steps, d_room;
    Buffer<Floats> d_states, d_scores, d_weights;
    Buffer<Ints> d_queries, d_keys, d_offsets;
};

} // namespace
} // namespace amcdef
