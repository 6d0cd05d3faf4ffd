// SPDX-License-Identifier: LGPL-2.1-or-later
// The order of the passes and searches, and their memory, for the CPU and a GPU alike.
#pragma once

#include <algorithm>
#include <bit>
#include <type_traits>
#include <utility>

#include "filters/blockmatch/cpu.h"
#include "filters/blockmatch/cuda.h"
#include "filters/blockmatch/drop_watch.h"
#include "filters/blockmatch/params.h"

namespace cf::blockmatch {

// An image's luma at every level. The caller keeps as many as it likes.
using Pyramid = Buffer<uint32_t>;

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
    explicit Matcher(On& on) : on_(on), search_(on), watch_(on) {}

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
        CF_TRY(search_.prepare(size, params.side(), params.radius, params.step,
                               workspace_bytes(field)));
        CF_TRY(watch_.prepare());
        if (format.is_float())
            CF_TRY(ranges_.reserve(on_, area(size.width, ceil_div(size.height, fold_width))));
        if (params.clean)
            CF_TRY(backward_.reserve(on_, area(field.width, field.height)));
        if (params.levels == 1)
            return 0;
        const Field coarse = field_shape(1);
        CF_TRY(search_.prepare(size, params.side(), params.radius, coarse.step, 0));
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

    DropWatch<On>& watch() { return watch_; }

    int reserve(Pyramid& pyramid) {
        return pyramid.reserve(on_, level_start(params_.levels) + deform_run);
    }

    int load(Pyramid& pyramid, const Image& image) {
        CF_TRY(reserve(pyramid));
        if constexpr (!On::is_cpu)
            CF_TRY(search_.preload(blank_search(), params_));
        CF_TRY(read(image, luma(pyramid, 0)));
        for (int level = 1; level < params_.levels; level++) {
            const LumaPlane coarse = luma(pyramid, level);
            CF_TRY(on_.each(coarse.width, coarse.height, Halve{luma(pyramid, level - 1), coarse}));
        }
        return 0;
    }

    // Gives a field with no vectors.
    int clear(const Pyramid& first, const Field& field) {
        return each(field, StartField{luma(first, 0), may_have_gaps_, {}, field});
    }

    int match(const Pyramid& first, const Pyramid& second, const Mask& mask, const Field& field) {
        if (!params_.clean)
            return measure(first, second, mask, field);
        const float units = 32700.0f / static_cast<float>(params_.reach());
        const Plane<ShortPair> backward = backward_.plane(field.width);
        CF_TRY(search_levels(second, first, {}, field, false));
        CF_TRY(each(field, KeepBackward{field, units, backward}));
        CF_TRY(measure(first, second, mask, field));

        const Plane<Vote> votes{static_cast<Vote*>(search_.workspace()), field.width};
        const Plane<Vote> next_votes{votes.row(field.height), field.width};
        Plane<ShortPair> donors{reinterpret_cast<ShortPair*>(next_votes.data), field.width};
        CF_TRY(each(field, CheckRoundTrip{field, params_.least_score(), units, backward, donors}));
        Plane<ShortPair> spare = backward;
        const auto longest = static_cast<unsigned>(max(field.width, field.height));
        const auto farthest = static_cast<int>(std::bit_ceil(longest) / 2);
        for (int distance = farthest; distance > 0; distance /= 2) {
            CF_TRY(each(field, FloodDonors{donors, spare, field.entries(), distance,
                                           distance == farthest}));
            std::swap(donors, spare);
        }
        CF_TRY(each(field, Fill{field, luma(first, 0), donors, votes}));
        CF_TRY(
            each(field, Median{field, max(wide_median_pixels / field.step, 1), votes, next_votes}));
        return each(field, Median{field, max(close_median_pixels / field.step, 1), next_votes, {}});
    }

private:
    template <class Pass>
    int each(const Field& field, const Pass& pass) {
        return on_.each(field.width, field.height, pass);
    }

    int read(const Image& image, const LumaPlane& samples) {
        if constexpr (On::is_cpu) {
            if (!image.format.is_float()) {
                read_integers(on_, image, params_.nodata, samples);
                return 0;
            }
        }
        const Source source{image, params_.nodata};
        const Range* range = nullptr;
        if (image.format.is_float()) {
            const int bands = ceil_div(image.height, fold_width);
            CF_TRY(on_.each(image.width, bands, MeasureRange{source, ranges_.plane(image.width)}));
            CF_TRY(fold(on_, ranges_.data(), image.width * bands));
            CF_TRY(on_.each(1, 1, DropFillValues{ranges_.data()}));
            range = ranges_.data();
        }
        return on_.each(image.width, ceil_div(image.height, ReadSamples::rows),
                        ReadSamples{source, range, bits_, samples});
    }

    static int at_level(int length, int level) { return ceil_div(length, 1 << level); }
    Mesh mesh_of(const Field& field) const {
        const int entries = field.half_block(params_.side());
        return {{},
                ceil_div(field.width, entries),
                ceil_div(field.height, entries),
                entries,
                entries * field.step};
    }
    // The most that any stage after the search needs.
    size_t workspace_bytes(const Field& field) const {
        const size_t entries = area(field.width, field.height);
        const Mesh mesh = mesh_of(field);
        const size_t to_deform = area(mesh.width, mesh.height) * sizeof(Motion) +
                                 (area(size_.width, size_.height) + deform_run) * sizeof(float);
        return std::max({params_.clean ? entries * 2 * sizeof(Vote) : 0,
                         params_.passes > 0 ? to_deform : 0, params_.outliers > 0 ? entries : 0});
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

    int measure(const Pyramid& first, const Pyramid& second, const Mask& mask, const Field& field) {
        CF_TRY(search_levels(first, second, mask, field, params_.clean));
        CF_TRY(verify(field, luma(second, 0), params_.passes == 0));
        if (params_.passes > 0) {
            CF_TRY(refine(luma(first, 0), luma(second, 0), field));
            CF_TRY(verify(field, luma(second, 0), true));
        }
        if (params_.outliers == 0)
            return 0;
        const Plane<bool> outliers{static_cast<bool*>(search_.workspace()), field.width};
        CF_TRY(each(field, FindOutliers{field, field.half_block(params_.side()),
                                        static_cast<float>(params_.outliers), outliers}));
        return each(field, DropOutliers{field, outliers});
    }

    int verify(const Field& field, const LumaPlane& second, bool is_last) {
        if (!params_.verify)
            return 0;
        const Tallies tallies = is_last ? watch_.next(field, params_.reach()) : Tallies{};
        return each(field, Verify::of(field, second, params_.side(), params_.radius, tallies));
    }

    // Only the nodes feed the next pass, so the other entries wait for the last.
    int refine(const LumaPlane& first, const LumaPlane& second, const Field& field) {
        Mesh mesh = mesh_of(field);
        mesh.nodes = {static_cast<Motion*>(search_.workspace()), mesh.width};
        const Plane<float> deformed{reinterpret_cast<float*>(mesh.nodes.row(mesh.height)),
                                    first.width};
        const Deform deform{second, mesh, field.step, params_.side(), deformed};
        for (int pass = 1; pass <= params_.passes; pass++) {
            const int spacing = pass == params_.passes ? 1 : mesh.entries;
            CF_TRY(on_.each(mesh.width, mesh.height, PlaceNodes{field, mesh}));
            CF_TRY(on_.each(mesh.width * deform.runs_in_cell(), first.height, deform));
            CF_TRY(on_.each(ceil_div(field.width, spacing), ceil_div(field.height, spacing),
                            Refine{first, deformed, mesh, field, spacing}));
        }
        return 0;
    }

    // What all levels share, which is all that chooses a kernel.
    Search blank_search() const {
        Search search{};
        search.bits = bits_;
        search.may_have_gaps = may_have_gaps_;
        search.cell = cell();
        search.block = params_.side();
        search.radius = params_.radius;
        return search;
    }

    // Coarse levels only centre the next: they take no mask, one block size and whole pixels.
    int search_levels(const Pyramid& first, const Pyramid& second, const Mask& mask,
                      const Field& field, bool follows_backward) {
        Search search = blank_search();
        search.is_reversal = follows_backward && params_.levels == 1;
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
            search.is_masked = is_last && mask.is_given();
            search.subpixel = is_last ? params_.subpixel : Subpixel::none;
            search.wants_all = !On::is_cpu && !search.is_masked && !may_have_gaps_;
            if (!search.wants_all)
                CF_TRY(each(search.field, StartField{search.first, may_have_gaps_,
                                                     is_last ? mask : Mask{}, search.field}));
            CF_TRY(search_.run(search, is_last ? params_.least_side() : params_.side()));
        }
        return 0;
    }

    On& on_;
    std::conditional_t<On::is_cpu, CpuSearch, GpuSearch> search_;
    DropWatch<On> watch_;
    Params params_;
    Size size_{};
    int bits_ = 0;
    bool may_have_gaps_ = false;

    Buffer<Shift> centres_[2];
    Buffer<Range> ranges_;
    Buffer<float> coarse_field_;
    Buffer<ShortPair> backward_;
};

extern template class Matcher<Cpu>;

} // namespace cf::blockmatch
