// SPDX-License-Identifier: LGPL-2.1-or-later
// A row's scores in shared memory, and the warp that finds its peaks there.
#pragma once

#include "cuda/blockmatch/stage.h"

namespace cf::blockmatch {

CF_DEVICE float minus_infinity() {
    return bit_cast<float>(0xFF800000U);
}

// A GPU's maximum passes over NaN on either side, and the host's only on the right.
CF_DEVICE float as_top(float score) {
    return CF_GPU ? score : higher(minus_infinity(), score);
}

// A bit for each of N scores that is enough. In floats, since a GPU waits long for a predicate.
template <int N, class ScoreAt>
CF_DEVICE uint32_t those_with(float enough, const ScoreAt& score_at) {
    float bits = integers_only;
    CF_UNROLL
    for (int i = 0; i < N; i++)
        bits += is_at_least(score_at(i), enough) * static_cast<float>(1 << i);
    return bit_cast<uint32_t>(bits) % (1U << N);
}

template <class Visit>
CF_DEVICE void for_each_bit(uint32_t bits, const Visit& visit) {
    CF_NO_UNROLL
    while (bits != 0) {
        const int index = highest_bit(bits);
        bits ^= 1U << index;
        visit(index);
    }
}

// One thread's scores.
template <class Sums>
struct alignas(16) ThreadScores {
    static constexpr int columns = Sums::shape.columns;
    static constexpr int offsets = Sums::shape.offsets;

    float row[offsets][columns];
    float top[columns];  // the highest of the candidates
    Shift first;         // offset, within the window
    uint32_t candidates; // a bit for each offset

    static CF_DEVICE ThreadScores& at_byte(int byte) {
        static_assert(sizeof(ThreadScores) ==
                      sizeof row + sizeof top + score_padding * sizeof(float));
        return *shared_at<ThreadScores>(static_cast<int>(sizeof(TileHead)) + byte);
    }
    static CF_DEVICE ThreadScores& own() {
        return at_byte(static_cast<int>(thread_index()) * bytes());
    }
    static CF_DEVICE int bytes() { return sizeof(ThreadScores); }
    // From the first thread's scores to those of the window's column i, or of its row j.
    static CF_DEVICE int bytes_across(unsigned i) {
        return static_cast<int>(i * sizeof top + i / offsets * (sizeof(ThreadScores) - sizeof row));
    }
    static CF_DEVICE int bytes_down(const TileLayout& layout, int j) {
        return j * layout.row_threads * bytes();
    }
    static CF_DEVICE float& score_at(int byte) {
        return *shared_at<float>(static_cast<int>(sizeof(TileHead)) + byte);
    }

    CF_DEVICE void describe(Shift offset, const Rect& all_candidates) {
        first = offset;
        uint32_t bits = 0;
        CF_UNROLL
        for (int k = 0; k < offsets; k++)
            bits |= all_candidates.holds(offset.x + k, offset.y) ? 1U << k : 0;
        candidates = bits;
    }

    static CF_DEVICE void write(float* four, const Run<float, 4>& values) {
        write_whole(reinterpret_cast<Run<float, 4>*>(four), values);
    }
    // Takes in score(column, offset), four columns at a time. The rows may hold them already.
    template <bool are_new, class Score>
    CF_DEVICE void fill(const Score& score) {
        const uint32_t chosen = candidates;
        CF_UNROLL
        for (int x = 0; x < columns; x += 4) {
            Run<float, 4> highest;
            CF_UNROLL
            for (int k = 0; k < offsets; k++) {
                const Run<float, 4> scores = score(x, k);
                CF_UNROLL
                for (int i = 0; i < 4; i++) {
                    if (k > 0)
                        raise_if(chosen & 1U << k, highest.value[i], scores.value[i]);
                    else
                        highest.value[i] = chosen & 1 ? as_top(scores.value[i]) : minus_infinity();
                }
                if (are_new)
                    write(&row[k][x], scores);
            }
            write(&top[x], highest);
        }
    }
};

// Each warp finds the highest of its own threads' scores, with a few lanes to a column. The first
// then follows the highest of those back to their offsets.
template <class Sums>
class PeakFinder {
public:
    CF_DEVICE PeakFinder(const TileArgs& args, const Tile& tile)
        : search_(args.search), layout_(args.layout), tile_(tile), thread_(thread_index()) {}

    CF_DEVICE int column() const { return static_cast<int>(thread_ % columns); }

    CF_DEVICE bool is_in_first_warp() const { return thread_ < warp_size; }

    // For all threads, once they have stored their scores. A barrier must follow. Returns the
    // highest of the lane's share.
    CF_DEVICE float summarise() const {
        sync_warp();
        float tops[] = {least, least};
        CF_UNROLL
        for (int i = 0; i < columns; i++)
            tops[i % 2] = higher(tops[i % 2], top_of(max_warps == 1 ? 0 : thread_ / warp_size, i));
        const float top = higher(tops[0], tops[1]);
        if (!is_in_first_warp())
            warp_tops()[thread_] = top;
        return top;
    }

    // For the first warp. The column's scores still lack `factor`. A row's peaks wait for the next
    // row's, so that all lanes have one to fit.
    CF_DEVICE void find(float own_top, int y, bool is_wanted, float factor) const {
        const int parked_y = tile_.parked_y;
        const bool parks = parked_y < 0 && y + 1 < tile_.bottom;
        Patch& parked = head().parked[column()];
        Patch patch = best_patch(own_top, is_wanted, factor);
        sync_warp();
        if (thread_ == 0)
            head().tile.parked_y = parks ? y : -1;
        if (parks) {
            if (part() == 1)
                parked = patch;

            return;
        }
        if (part() == 1 && parked_y >= 0) {
            patch = read_whole(&parked);
            y = parked_y;
        } else if (part() != 0) {
            return;
        }
        if (is_nan(patch.score))
            return;
        Shift entry{tile_.left + column(), y};
        if (search_.field.step > 1)
            entry = {entry.x / search_.field.step, entry.y / search_.field.step};
        if (patch.score == below_any_score)
            keep_no_peak(search_, entry.x, entry.y);
        else
            keep_peak(search_, tile_.centre, entry.x, entry.y, fit_peak(search_, patch));
    }

private:
    using Scores = ThreadScores<Sums>;
    static constexpr int columns = Sums::shape.columns;
    static constexpr int offsets = Sums::shape.offsets;
    static constexpr int parts = warp_size / columns;
    static constexpr int max_warps = Sums::shape.max_threads / warp_size;
    static constexpr float least = -3e38f; // above the minus infinity of a thread with no score
    static constexpr uint32_t no_rank = TieOrder::no_rank;

    CF_DEVICE int part() const { return static_cast<int>(thread_ / columns % parts); }
    CF_DEVICE int column_byte() const { return column() * static_cast<int>(sizeof(float)); }
    // The first warp keeps its own in registers.
    CF_DEVICE float* warp_tops() const { return shared_at<float>(layout_.warp_tops) - warp_size; }

    // Where this lane's column starts in the scores of the i-th thread of its share of a warp. Past
    // the last group, that one stands in.
    CF_DEVICE int byte_of(unsigned warp, unsigned i) const {
        const int first =
            static_cast<int>(warp * warp_size + part() * scorer_group) * Scores::bytes();
        const int last = (layout_.scorers - scorer_group) * Scores::bytes();
        const int group =
            static_cast<int>(i / scorer_group) * parts * scorer_group * Scores::bytes();
        return min(first + column_byte() + group, last + column_byte()) +
               static_cast<int>(i % scorer_group) * Scores::bytes();
    }
    CF_DEVICE float top_of(unsigned warp, unsigned i) const {
        return Scores::score_at(byte_of(warp, i) + static_cast<int>(sizeof(Scores::row)));
    }

    template <class T, class Combine>
    CF_DEVICE T over_parts(T value, const Combine& combine) const {
        CF_UNROLL
        for (int distance = columns; distance < warp_size; distance *= 2)
            value = combine(value, shuffle(value, static_cast<int>(thread_) ^ distance));
        return value;
    }

    // Its score is NaN if none is wanted.
    CF_DEVICE Patch best_patch(float own_top, bool is_wanted, float factor) const {
        float tops[max_warps] = {own_top};
        float top = own_top;
        const float* const lane_tops = warp_tops() + thread_;
        CF_UNROLL
        for (int warp = 1; warp < max_warps; warp++) {
            tops[warp] = warp * warp_size < layout_.threads ? lane_tops[warp * warp_size] : least;
            top = higher(top, tops[warp]);
        }
        top = over_parts(top, [](float a, float b) { return higher(a, b); });

        const float enough =
            is_wanted && top > least ? top - tie * fast_reciprocal(factor) : not_a_number();
        uint32_t rank = no_rank;
        const auto search_warp = [&](int warp) {
            for_each_bit(those_with<columns>(enough, [&](int i) { return top_of(warp, i); }),
                         [&](int i) { rank = min(rank, best_rank(byte_of(warp, i), enough)); });
        };
        if constexpr (max_warps == 1)
            search_warp(0);
        else
            for_each_bit(those_with<max_warps>(enough, [&](int warp) { return tops[warp]; }),
                         search_warp);
        rank = over_parts(rank, [](uint32_t a, uint32_t b) { return min(a, b); });

        const float otherwise = is_wanted ? below_any_score : not_a_number();
        return patch_around(search_, TieOrder::place(rank),
                            rank == no_rank ? otherwise : factor * top, [&](int i, int j) {
                                return factor *
                                       Scores::score_at(Scores::bytes_across(i) + column_byte() +
                                                        Scores::bytes_down(layout_, j));
                            });
    }

    // Of a thread's candidates that score enough.
    CF_DEVICE uint32_t best_rank(int byte, float enough) const {
        const Scores& scores = Scores::at_byte(byte - column_byte());
        const auto score = [&](int k) { return Scores::score_at(byte + Scores::bytes_across(k)); };
        uint32_t best = no_rank;
        for_each_bit(scores.candidates & those_with<offsets>(enough, score), [&](int k) {
            best = min(best, tile_.order.rank(scores.first.x + k, scores.first.y));
        });
        return best;
    }

    const Search& search_;
    const TileLayout& layout_;
    const Tile& tile_;
    const unsigned thread_;
};

} // namespace cf::blockmatch
