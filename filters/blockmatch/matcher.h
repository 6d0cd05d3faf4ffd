// The order of the passes and searches, and their memory, for the CPU and a GPU alike.
#pragma once

#include <bit>

#include "filters/blockmatch/math/kernels.h"
#include "filters/blockmatch/options.h"

namespace cf::blockmatch {

// A `Backend` is made from the filter, and has:
//   Buffer<T>                  memory, made from the backend
//   prepare(picture, settings, workspace_bytes)
//   each(width, height, pass)  calls a pass for every (x, y)
//   search(search, min_block)  tries each block size and window
//   workspace()                memory that the next search may overwrite
//   download(from, to, bytes)
template <class Backend>
class Matcher {
public:
    Matcher(Backend& backend, const Settings& settings) : backend_(backend), settings_(settings) {}

    int prepare(const Geometry& picture) {
        picture_ = picture;
        const Format format = picture.format();
        // As many bits as keep a block's sum within 32.
        const auto block_pixels = static_cast<unsigned>(settings_.block * settings_.block);
        bits_ = format.is_float() ? std::countl_zero(block_pixels) : format.depth;

        const Field field = field_shape(0);
        CF_TRY(backend_.prepare(picture, settings_, settings_.clean ? clean_bytes(field) : 0));
        for (auto& pyramid : pyramids_)
            CF_TRY(pyramid.reserve(level_start(settings_.levels)));
        if (format.is_float())
            CF_TRY(ranges_.reserve(area(picture.width, ceil_div(picture.height, fold_width))));
        if (settings_.clean)
            CF_TRY(backward_.reserve(area(field.width, field.height)));
        if (settings_.levels == 1)
            return 0;
        const Field coarse = field_shape(1);
        CF_TRY(coarse_field_.reserve(4 * area(coarse.width, coarse.height)));
        for (auto& centres : centres_)
            CF_TRY(centres.reserve(area(cells(picture.width), cells(picture.height))));
        return 0;
    }

    // A field of this level, with no planes yet.
    Field field_shape(int level) const {
        Field field{};
        field.step = level == 0 ? settings_.step : cell() / 2 / vectors_across_cell;
        field.width = ceil_div(at_level(picture_.width, level), field.step);
        field.height = ceil_div(at_level(picture_.height, level), field.step);
        return field;
    }

    // There are two slots.
    int load(int slot, const Image& image) {
        const Source source{image, settings_.nodata};
        const Range* range = nullptr;
        if (image.format.is_float()) {
            const int bands = ceil_div(image.height, fold_width);
            CF_TRY(backend_.each(image.width, bands,
                                 MeasureRange{source, ranges_.plane(image.width)}));
            CF_TRY(fold(ranges_.data(), image.width * bands));
            range = ranges_.data();
        }
        CF_TRY(backend_.each(image.width, image.height,
                             ReadSamples{source, range, bits_, samples(slot, 0)}));
        for (int level = 1; level < settings_.levels; level++) {
            const LumaPlane coarse = samples(slot, level);
            CF_TRY(backend_.each(coarse.width, coarse.height,
                                 Halve{samples(slot, level - 1), coarse}));
        }
        return 0;
    }

    // Gives a field with no vectors.
    int clear(int slot, const Field& field) {
        return each(field, StartField{samples(slot, 0), {}, field});
    }

    // From the image in this slot to that in the other.
    int match(int slot, const Mask& mask, const Field& field) {
        if (!settings_.clean)
            return search_levels(slot, mask, field);
        const float units = 32700.0f / static_cast<float>(settings_.reach());
        const Plane<ShortPair> backward = backward_.plane(field.width);
        CF_TRY(search_levels(1 - slot, {}, field));
        CF_TRY(each(field, KeepBackward{field, units, backward}));
        CF_TRY(search_levels(slot, mask, field));

        auto* votes = static_cast<Vote*>(backend_.workspace());
        Plane<ShortPair> donors{
            reinterpret_cast<ShortPair*>(votes + area(field.width, field.height)), field.width};
        CF_TRY(each(field, CheckRoundTrip{field, settings_.min_score, units, backward, donors}));
        Plane<ShortPair> spare = backward;
        const auto longest = static_cast<unsigned>(max(field.width, field.height));
        for (int distance = static_cast<int>(std::bit_ceil(longest) / 2); distance > 0;
             distance /= 2) {
            CF_TRY(each(field,
                        FloodDonors{donors, spare, {0, 0, field.width, field.height}, distance}));
            std::swap(donors, spare);
        }
        CF_TRY(each(field, Fill{field, samples(slot, 0), donors, {votes, field.width}}));
        return each(field, Median{field, {votes, field.width}});
    }

    // Merges the values into the first.
    template <class T>
    int fold(T* values, int count) {
        for (; count > 1; count = ceil_div(count, fold_width))
            CF_TRY(backend_.each(ceil_div(count, fold_width), 1, Fold<T>{values, count}));
        return 0;
    }

    template <class Pass>
    int each(const Field& field, const Pass& pass) {
        return backend_.each(field.width, field.height, pass);
    }

private:
    template <class T>
    using Buffer = typename Backend::template Buffer<T>;

    static int at_level(int length, int level) { return ceil_div(length, 1 << level); }
    static size_t clean_bytes(const Field& field) {
        return area(field.width, field.height) * (sizeof(Vote) + sizeof(ShortPair));
    }
    int cell() const { return cell_side(settings_.block); }
    int cells(int length) const { return ceil_div(length, cell()); }

    size_t level_start(int level) const {
        size_t start = 0;
        for (int finer = 0; finer < level; finer++)
            start += area(at_level(picture_.width, finer), at_level(picture_.height, finer));
        return start;
    }
    LumaPlane samples(int slot, int level) const {
        return {pyramids_[slot].data() + level_start(level), at_level(picture_.width, level),
                at_level(picture_.height, level)};
    }

    // Coarse levels only centre the next: they take no mask, one block size and whole pixels.
    int search_levels(int slot, const Mask& mask, const Field& field) {
        Search search{};
        search.bits = bits_;
        search.may_have_gaps = picture_.format().is_float() || !std::isnan(settings_.nodata);
        search.cell = cell();
        search.block = settings_.block;
        search.radius = settings_.radius;
        for (int level = settings_.levels - 1; level >= 0; level--) {
            search.first = samples(slot, level);
            search.second = samples(1 - slot, level);
            if (level < settings_.levels - 1) {
                const Plane<Shift> centres = centres_[level % 2].plane(cells(search.first.width));
                CF_TRY(backend_.each(centres.stride, cells(search.first.height),
                                     CentreCells{search.field, search.centres, centres}));
                search.centres = centres;
            }
            const bool is_last = level == 0;
            search.field = field;
            if (!is_last) {
                search.field = field_shape(level);
                const size_t plane = area(search.field.width, search.field.height);
                float* memory = coarse_field_.data();
                search.field.place(memory, memory + plane, memory + 2 * plane, memory + 3 * plane);
            }
            search.subpixel = is_last ? settings_.subpixel : Subpixel::none;
            CF_TRY(each(search.field,
                        StartField{search.first, is_last ? mask : Mask{}, search.field}));
            CF_TRY(backend_.search(search, is_last ? settings_.min_block : settings_.block));
        }
        return 0;
    }

    Backend& backend_;
    const Settings& settings_;
    Geometry picture_;
    int bits_ = 0;

    Buffer<uint32_t> pyramids_[2] = {Buffer<uint32_t>(backend_), Buffer<uint32_t>(backend_)};
    Buffer<Shift> centres_[2] = {Buffer<Shift>(backend_), Buffer<Shift>(backend_)};
    Buffer<Range> ranges_{backend_};
    Buffer<float> coarse_field_{backend_};
    Buffer<ShortPair> backward_{backend_};
};

} // namespace cf::blockmatch
