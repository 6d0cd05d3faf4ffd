// SPDX-License-Identifier: LGPL-2.1-or-later
// The order of the passes and searches, and their memory, for the CPU and a GPU alike.
#pragma once

#include <bit>
#include <type_traits>
#include <utility>

#include "filters/blockmatch/cpu.h"
#include "filters/blockmatch/cuda.h"
#include "filters/blockmatch/params.h"

namespace cf::blockmatch {

// An image's luma at every level. The caller keeps as many as it likes.
using Pyramid = Buffer<uint32_t>;

template <class On, class Pass>
int each_entry(On& on, const Field& field, const Pass& pass) {
    return on.each(field.width, field.height, pass);
}

// Merges the values into the first.
template <class On, class T>
int fold(On& on, T* values, int count) {
    for (; count > 1; count = ceil_div(count, fold_width))
        CF_TRY(on.each(ceil_div(count, fold_width), 1, Fold<T>{values, count}));
    return 0;
}

template <class On>
class Matcher {
public:
    explicit Matcher(On& on) : on_(on), search_(on) {}

    int prepare(Size size, const Format& format, const Params& params) {
        if (!can_have_nodata(params, format))
            return on_.log().refuse("nodata is %g, which no %d-bit pixel can be. Give a whole "
                                    "number from 0 to %d.\n",
                                    params.nodata, format.depth, format.max_code());
        size_ = size;
        params_ = params;
        may_have_gaps_ = format.is_float() || !is_nan(params.nodata);
        // As many bits as keep a block's sum within 32.
        const auto block_pixels = static_cast<unsigned>(params.side() * params.side());
        bits_ = format.is_float() ? std::countl_zero(block_pixels) : format.depth;

        const Field field = field_shape();
        CF_TRY(search_.prepare(size, params.side(), params.radius,
                               params.clean ? clean_bytes(field) : 0));
        if (format.is_float())
            CF_TRY(ranges_.reserve(on_, area(size.width, ceil_div(size.height, fold_width))));
        if (params.clean)
            CF_TRY(backward_.reserve(on_, area(field.width, field.height)));
        if (params.levels == 1)
            return 0;
        const Field coarse = field_shape(1);
        CF_TRY(coarse_field_.reserve(on_, 4 * area(coarse.width, coarse.height)));
        for (auto& centres : centres_)
            CF_TRY(centres.reserve(on_, area(cells(size.width), cells(size.height))));
        return 0;
    }

    // A field of this level, with no planes yet.
    Field field_shape(int level = 0) const {
        Field field{};
        field.step = level == 0 ? params_.step : cell() / 2 / vectors_across_cell;
        field.width = ceil_div(at_level(size_.width, level), field.step);
        field.height = ceil_div(at_level(size_.height, level), field.step);
        return field;
    }

    int reserve(Pyramid& pyramid) { return pyramid.reserve(on_, level_start(params_.levels)); }

    int load(Pyramid& pyramid, const Image& image) {
        CF_TRY(reserve(pyramid));
        const Source source{image, params_.nodata};
        const Range* range = nullptr;
        if (image.format.is_float()) {
            const int bands = ceil_div(image.height, fold_width);
            CF_TRY(on_.each(image.width, bands, MeasureRange{source, ranges_.plane(image.width)}));
            CF_TRY(fold(on_, ranges_.data(), image.width * bands));
            range = ranges_.data();
        }
        CF_TRY(on_.each(image.width, image.height,
                        ReadSamples{source, range, bits_, luma(pyramid, 0)}));
        for (int level = 1; level < params_.levels; level++) {
            const LumaPlane coarse = luma(pyramid, level);
            CF_TRY(on_.each(coarse.width, coarse.height, Halve{luma(pyramid, level - 1), coarse}));
        }
        return 0;
    }

    // Gives a field with no vectors.
    int clear(const Pyramid& first, const Field& field) {
        return each(field, StartField{luma(first, 0), {}, field});
    }

    int match(const Pyramid& first, const Pyramid& second, const Mask& mask, const Field& field) {
        if (!params_.clean)
            return search_levels(first, second, mask, field);
        const float units = 32700.0f / static_cast<float>(params_.reach());
        const Plane<ShortPair> backward = backward_.plane(field.width);
        CF_TRY(search_levels(second, first, {}, field));
        CF_TRY(each(field, KeepBackward{field, units, backward}));
        CF_TRY(search_levels(first, second, mask, field));

        auto* votes = static_cast<Vote*>(search_.workspace());
        Plane<ShortPair> donors{
            reinterpret_cast<ShortPair*>(votes + area(field.width, field.height)), field.width};
        CF_TRY(each(field, CheckRoundTrip{field, params_.least_score(), units, backward, donors}));
        Plane<ShortPair> spare = backward;
        const auto longest = static_cast<unsigned>(max(field.width, field.height));
        for (int distance = static_cast<int>(std::bit_ceil(longest) / 2); distance > 0;
             distance /= 2) {
            CF_TRY(each(field,
                        FloodDonors{donors, spare, {0, 0, field.width, field.height}, distance}));
            std::swap(donors, spare);
        }
        CF_TRY(each(field, Fill{field, luma(first, 0), donors, {votes, field.width}}));
        return each(field, Median{field, {votes, field.width}});
    }

private:
    template <class Pass>
    int each(const Field& field, const Pass& pass) {
        return each_entry(on_, field, pass);
    }

    static int at_level(int length, int level) { return ceil_div(length, 1 << level); }
    static size_t clean_bytes(const Field& field) {
        return area(field.width, field.height) * (sizeof(Vote) + sizeof(ShortPair));
    }
    int cell() const { return cell_side(params_.side()); }
    int cells(int length) const { return ceil_div(length, cell()); }

    size_t level_start(int level) const {
        size_t start = 0;
        for (int finer = 0; finer < level; finer++)
            start += area(at_level(size_.width, finer), at_level(size_.height, finer));
        return start;
    }
    LumaPlane luma(const Pyramid& pyramid, int level) const {
        return {pyramid.data() + level_start(level), at_level(size_.width, level),
                at_level(size_.height, level)};
    }

    // Coarse levels only centre the next: they take no mask, one block size and whole pixels.
    int search_levels(const Pyramid& first, const Pyramid& second, const Mask& mask,
                      const Field& field) {
        Search search{};
        search.bits = bits_;
        search.may_have_gaps = may_have_gaps_;
        search.cell = cell();
        search.block = params_.side();
        search.radius = params_.radius;
        for (int level = params_.levels - 1; level >= 0; level--) {
            search.first = luma(first, level);
            search.second = luma(second, level);
            if (level < params_.levels - 1) {
                const Plane<Shift> centres = centres_[level % 2].plane(cells(search.first.width));
                CF_TRY(on_.each(centres.stride, cells(search.first.height),
                                CentreCells{search.field, search.centres, centres}));
                search.centres = centres;
            }
            const bool is_last = level == 0;
            search.field = field;
            if (!is_last) {
                search.field = field_shape(level);
                search.field.place(coarse_field_.data());
            }
            search.subpixel = is_last ? params_.subpixel : Subpixel::none;
            CF_TRY(each(search.field,
                        StartField{search.first, is_last ? mask : Mask{}, search.field}));
            CF_TRY(search_.run(search, is_last ? params_.least_side() : params_.side()));
        }
        return 0;
    }

    On& on_;
    std::conditional_t<On::is_cpu, CpuSearch, GpuSearch> search_;
    Params params_;
    Size size_{};
    int bits_ = 0;
    bool may_have_gaps_ = false;

    Buffer<Shift> centres_[2];
    Buffer<Range> ranges_;
    Buffer<float> coarse_field_;
    Buffer<ShortPair> backward_;
};

} // namespace cf::blockmatch
