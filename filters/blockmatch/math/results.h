// SPDX-License-Identifier: LGPL-2.1-or-later
// The passes that turn a searched field into what comes out.
#pragma once

#include "filters/blockmatch/math/images.h"
#include "filters/core/paint.h"

namespace cf::blockmatch {

// Leaves the numbers of output=field in the field's own planes; the tags become block sizes. A
// vector that was filled in has matched no block, so its size and its score are 0.
struct FinishNumbers {
    Field field;
    float min_score;

    // A call takes several rows of a column, so that a GPU has their loads under way at once.
    static constexpr int rows = 4;

    CF_INLINE void operator()(int x, int band) const {
        Tag tags[rows];
        float scores[rows];
        CF_UNROLL
        for (int i = 0; i < rows; i++) {
            const int y = min(band * rows + i, field.height - 1);
            tags[i] = entry_of(field.tag, x, y);
            // No peak scores below -1, which spares reading a plane.
            scores[i] = min_score > -1 ? entry_of(field.score, x, y) : 0;
        }
        CF_UNROLL
        for (int i = 0; i < rows; i++)
            if (const int y = band * rows + i; y < field.height)
                finish(x, y, tags[i], scores[i] >= min_score);
    }

    CF_INLINE void finish(int x, int y, Tag tag, bool is_strong) const {
        auto block = static_cast<float>(tag.block);
        float& score = entry_of(field.score, x, y);
        if (tag.block == 0 || tag.is_dropped || !is_strong)
            block = entry_of(field.u, x, y) = entry_of(field.v, x, y) = score = not_a_number();
        else if (tag.is_filled)
            block = score = 0;
        entry_of(field.tag, x, y) = bit_cast<Tag>(block);
    }
};

// Called for each chroma sample. The hue is the direction, and the brightness the length.
struct PaintField {
    Field field;
    float min_score;
    float brightest_length;
    Image image;
    Colour colour;

    CF_INLINE void operator()(int chroma_x, int chroma_y) const {
        paint(image, colour, chroma_x, chroma_y, [&](int x, int y) {
            if (!field.has_vector(x, y, min_score))
                return Rgb{};
            const float u = field.u.row(y)[x];
            const float v = field.v.row(y)[x];
            return direction_colour(u, v, fast_sqrt(u * u + v * v) / brightest_length);
        });
    }
};

struct BlockVector {
    float u, v;
    int block; // 0 for no vector
};

// Every `spacing`-th entry of a field, from `start` on.
struct Lattice {
    Shift start;
    int spacing;
    int width;
    int height;

    CF_INLINE Shift entry(int x, int y) const {
        return {start.x + x * spacing, start.y + y * spacing};
    }
};

// The middles of squares that are no smaller than a block.
CF_INLINE Lattice block_lattice(const Field& field, int block) {
    const int spacing = ceil_div(block, field.step);
    const Shift start{min(spacing, field.width) / 2, min(spacing, field.height) / 2};
    return {start, spacing, ceil_div(field.width - start.x, spacing),
            ceil_div(field.height - start.y, spacing)};
}

struct PickVectors {
    Field field;
    float min_score;
    Lattice lattice;
    Plane<BlockVector> vectors;

    CF_INLINE void operator()(int column, int row) const {
        const auto [x, y] = lattice.entry(column, row);
        vectors.row(row)[column] = field.has_vector(x, y, min_score)
                                       ? BlockVector{field.u.row(y)[x], field.v.row(y)[x],
                                                     static_cast<int>(field.tag.row(y)[x].block)}
                                       : BlockVector{};
    }
};

struct Totals {
    int64_t u, v; // in `units` to a pixel
    int vectors;
    int peaks; // whatever their score
    int rim_peaks;

    // The most at which the longest vectors of the largest field still fit.
    static constexpr int units = 1 << 17;

    static CF_INLINE int64_t in_units(float pixels) {
        return int64_t{round_small(pixels)} * units +
               round_small((pixels - nearest_small(pixels)) * units);
    }
    CF_INLINE Totals operator+(const Totals& other) const {
        return {u + other.u, v + other.v, vectors + other.vectors, peaks + other.peaks,
                rim_peaks + other.rim_peaks};
    }
};

struct MeasureTotals {
    Field field;
    float min_score;
    Plane<Totals> totals;

    CF_INLINE void operator()(int x, int band) const {
        Totals sum{};
        for (int y = band * fold_width; y < min((band + 1) * fold_width, field.height); y++) {
            const Tag tag = field.tag.row(y)[x];
            if (tag.block != 0)
                sum = sum + Totals{0, 0, 0, 1, static_cast<int>(tag.is_on_rim)};
            if (field.has_vector(x, y, min_score))
                sum = sum + Totals{Totals::in_units(field.u.row(y)[x]),
                                   Totals::in_units(field.v.row(y)[x]), 1, 0, 0};
        }
        totals.row(band)[x] = sum;
    }
};

} // namespace cf::blockmatch
