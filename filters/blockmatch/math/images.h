// SPDX-License-Identifier: LGPL-2.1-or-later
// The passes that lead up to a search.
#pragma once

#include "filters/blockmatch/math/peak.h"
#include "filters/core/mask.h"

namespace cf::blockmatch {

// The rows that one call of a measuring pass takes, and the values that one call of Fold merges.
constexpr int fold_width = 32;

// Merges `count` values into the first ceil(count / fold_width), in a fixed order.
template <class T>
struct Fold {
    T* values;
    int count;

    CF_INLINE void operator()(int i, int /*y*/) const {
        const int kept = ceil_div(count, fold_width);
        T merged = values[i];
        for (int other = i + kept; other < count; other += kept)
            merged = merged + values[other];
        values[i] = merged;
    }
};

struct Source {
    Image image;
    float nodata; // NaN for none

    // NaN where there is no data, which an infinity is not either, nor the float next to it.
    CF_INLINE float of(float luma) const {
        return luma == nodata || abs(luma) >= largest_float ? not_a_number() : luma;
    }
    CF_INLINE float at(int x, int y) const { return of(luma_at(image, x, y)); }

    static constexpr float largest_float = 0x1.fffffep127f;
};

// The two least and the two greatest of some values, each counted once.
struct alignas(16) Range {
    float least, next_least, next_greatest, greatest;

    static CF_INLINE Range of(float value) {
        constexpr float none = Source::largest_float;
        return is_nan(value) ? Range{none, none, -none, -none} : Range{value, none, -none, value};
    }
    CF_INLINE Range operator+(Range other) const {
        const float low = min(least, other.least);
        const float high = max(greatest, other.greatest);
        return {low,
                min(least == low ? next_least : least,
                    other.least == low ? other.next_least : other.least),
                max(greatest == high ? next_greatest : greatest,
                    other.greatest == high ? other.next_greatest : other.greatest),
                high};
    }
};

struct MeasureRange {
    Source source;
    Plane<Range> ranges;

    CF_INLINE void operator()(int x, int band) const {
        Range range = Range::of(not_a_number());
        for (int y = band * fold_width; y < min((band + 1) * fold_width, source.image.height); y++)
            range = range + Range::of(source.at(x, y));
        ranges.row(band)[x] = range;
    }
};

// An end that lies far from all other values, as -9999 and 1e20 do, marks pixels with no data.
struct DropFillValues {
    Range* range;

    static constexpr double far = 256; // times the span of the others

    CF_INLINE void operator()(int /*x*/, int /*y*/) const {
        const Range all = *range;
        const double inner = static_cast<double>(all.next_greatest) - all.next_least;
        if (inner < 0) // under three values
            return;
        const double below = static_cast<double>(all.next_least) - all.least;
        const double above = static_cast<double>(all.greatest) - all.next_greatest;
        const bool has_both = inner > 0 && min(below, above) > far * far * inner;
        if (has_both || below > far * (inner + above))
            range->least = all.next_least;
        if (has_both || above > far * (inner + below))
            range->greatest = all.next_greatest;
    }
};

// Spreads the floats of a range over the integers up to 2^bits. A score is blind to the offset and
// the gain, and a gain that is a power of two rounds nothing that has few enough bits.
class Quantiser {
public:
    CF_INLINE Quantiser(const Range& range, int bits)
        : least_(range.least), greatest_(range.greatest) {
        // No one float holds the gain of a tiny span. A span that overflows still has its exponent.
        const float span = greatest_ - least_;
        boost_ = span == 0 ? 0 : span < 0x1p-64f ? 0x1p64f : 1;
        constexpr uint32_t exponent_bias = 127;
        const uint32_t exponent = bit_cast<uint32_t>(span == 0 ? 1 : abs(span) * boost_) >> 23;
        gain_ = bit_cast<float>((2 * exponent_bias + bits - 1 - exponent) << 23);
    }

    CF_INLINE uint32_t operator()(float value) const {
        if (value < least_ || value > greatest_)
            return no_data;
        // The difference may need more bits than a float has. Knuth's two-sum gives what it loses.
        const float top = value * boost_ * gain_;
        const float bottom = least_ * boost_ * gain_;
        const float difference = top - bottom;
        const float top_kept = difference + bottom;
        const float lost = (top - top_kept) - (bottom - (top_kept - difference));
        const int whole = static_cast<int>(difference);
        constexpr int most_lost = 32; // added so that the cast rounds down
        const float rest = difference - static_cast<float>(whole) + lost;
        return whole + static_cast<int>(rest + (most_lost + 0.5f)) - most_lost;
    }

private:
    float least_, greatest_;
    float boost_, gain_;
};

// A call takes several rows of a column, so that a GPU has their loads under way at once.
struct ReadSamples {
    Source source;
    const Range* range; // null for integers
    int bits;
    LumaPlane samples;

    static constexpr int rows = 4;

    CF_INLINE void operator()(int x, int band) const {
        const auto row = [&](int i) { return min(band * rows + i, samples.height - 1); };
        with_luma_layout(source.image.format, [&](auto layout) {
            using L = decltype(layout);
            float values[rows];
            CF_UNROLL
            for (int i = 0; i < rows; i++)
                values[i] =
                    source.of(static_cast<float>(LumaRow<L>(source.image, row(i))[x].value()));
            const auto put = [&](const auto& to_integer) {
                CF_UNROLL
                for (int i = 0; i < rows; i++)
                    samples.at(x, row(i)) = is_nan(values[i]) ? no_data : to_integer(values[i]);
            };
            if constexpr (L::is_float)
                put(Quantiser(*range, bits));
            else
                put([](float value) { return static_cast<uint32_t>(value); });
        });
    }
};

// The next level of a pyramid: the rounded mean of what 2x2 pixels have.
struct Halve {
    LumaPlane fine;
    LumaPlane coarse;

    CF_INLINE void operator()(int x, int y) const {
        uint32_t sum = 0;
        uint32_t count = 0;
        CF_UNROLL
        for (int i = 0; i < 4; i++) {
            const uint32_t sample = fine.at_or_none(2 * x + i % 2, 2 * y + i / 2);
            sum += sample == no_data ? 0 : sample;
            count += sample != no_data;
        }
        coarse.at(x, y) = count ? (sum + count / 2) / count : no_data;
    }
};

struct StartField {
    LumaPlane first;
    bool may_have_gaps;
    Mask mask;
    Field field;

    CF_INLINE void operator()(int x, int y) const {
        const Shift pixel{x * field.step, y * field.step};
        const bool is_wanted = (!may_have_gaps || first.at(pixel.x, pixel.y) != no_data) &&
                               mask.allows(pixel.x, pixel.y);
        field.start(x, y, is_wanted);
    }
};

// A coarse level has this many vectors across a cell of the next.
constexpr int vectors_across_cell = 4;

// A cell's search is centred on the median of the coarser level's vectors in and around it, or
// failing those, on that level's own centre.
struct CentreCells {
    Field coarse;
    Plane<Shift> coarse_centres;
    Plane<Shift> centres;

    CF_INLINE void operator()(int x, int y) const {
        constexpr int across = vectors_across_cell;
        const Rect around = Rect{x * across, y * across, (x + 1) * across + 1, (y + 1) * across + 1}
                                .grown(1)
                                .within(coarse.entries());
        const Shift inherited = coarse_centres.data ? coarse_centres.row(y / 2)[x / 2] : Shift{};
        centres.row(y)[x] = {2 * median(coarse.u, around, inherited.x),
                             2 * median(coarse.v, around, inherited.y)};
    }

    // The lower one of an even count, by bisection.
    CF_INLINE int median(Plane<float> values, const Rect& rect, int fallback) const {
        const auto count_up_to = [&](int limit) {
            int count = 0;
            for (int y = rect.top; y < rect.bottom; y++)
                for (int x = rect.left; x < rect.right; x++)
                    count += coarse.has_vector(x, y, below_any_score) &&
                             values.row(y)[x] <= static_cast<float>(limit);
            return count;
        };
        int high = max_radius << (max_levels - 1);
        int low = -high;
        const int total = count_up_to(high);
        if (total == 0)
            return fallback;
        while (low < high) {
            const int middle = (low + high) >> 1;
            if (2 * count_up_to(middle) >= total)
                high = middle;
            else
                low = middle + 1;
        }
        return low;
    }
};

} // namespace cf::blockmatch
