// SPDX-License-Identifier: LGPL-2.1-or-later
// Sparse motion between frames: a vector for each cell of 8x8 pixels, found from coarse to fine.
// It has no filter of its own. docs/denoise-method.md has the method.
#pragma once

#include <span>

#include "filters/cpu/cpu.h"
#include "filters/gpu/gpu.h"
#include "filters/tracker/math/search.h"

namespace cf::tracker {

struct Params {
    int log2_shrink = 0;        // the finest level is this many halvings from the image
    bool ignores_light = false; // compare detail only
    bool takes_median = false;
    int pull = 30;  // see Search
    int others = 1; // the most frames that one is compared with
};

template <class Maker>
int fill_rows(Cpu& cpu, const Maker& maker);
int search(Cpu& cpu, const Search& job, int layers);
int search(Gpu& gpu, const Search& job, int layers);

// Where the levels of a pyramid lie in its memory.
class Shape {
public:
    Shape() = default;
    Shape(Size image, int log2_shrink);

    int levels() const { return levels_; }
    size_t bytes() const { return starts_[levels_]; }
    Level level(int index, uint8_t* memory) const;
    MotionGrid grid(int index, CellMotion* cells) const;

private:
    static constexpr int max_levels = 11;

    Size finest_{};
    int levels_ = 0;
    size_t starts_[max_levels + 1] = {};
};

int preload(Gpu& gpu, const Params& params, const Shape& shape,
            std::span<const KernelName> callers);

// A frame as the tracker sees it. The caller keeps any number.
using Pyramid = Buffer<uint8_t>;

template <class On>
class Tracker {
public:
    explicit Tracker(On& on) : on_(on) {}

    // The shrunk image must have a pixel at least.
    int prepare(Size size, const Params& params) {
        params_ = params;
        shape_ = {size, params.log2_shrink};
        const MotionGrid finest = shape_.grid(0, nullptr);
        for (Buffer<CellMotion>& cells : cells_)
            CF_TRY(cells.reserve(on_, area(finest.columns, finest.rows) * params.others));
        return params.ignores_light ? reserve(plain_) : 0;
    }

    // On a GPU: has its kernels compiled beside the caller's.
    int preload(std::span<const KernelName> callers) {
        return tracker::preload(on_, params_, shape_, callers);
    }

    int reserve(Pyramid& pyramid) { return pyramid.reserve(on_, shape_.bytes()); }
    size_t pyramid_bytes() const { return shape_.bytes(); }

    int load(const Image& image, uint8_t* pyramid) {
        uint8_t* const plain = params_.ignores_light ? plain_.data() : pyramid;
        for (int i = 0; i < shape_.levels(); i++) {
            const Level level = shape_.level(i, plain);
            CF_TRY(i == 0 ? fill(Shrink{image, level, params_.log2_shrink})
                          : fill(Halve{shape_.level(i - 1, plain), level}));
        }
        return params_.ignores_light ? keep_details(pyramid) : 0;
    }

    // From one frame to each of the others. `found` lasts until the next call.
    int track(uint8_t* own, std::span<uint8_t* const> others, MotionGrid& found) {
        const int layers = static_cast<int>(others.size());
        int turn = 0;
        const auto next_grid = [&](int i) { return shape_.grid(i, cells_[turn++ % 2].data()); };
        found = {};
        for (int i = shape_.levels() - 1; i >= 0; i--) {
            Search job{shape_.level(i, own), {}, found, next_grid(i), params_.pull};
            for (int layer = 0; layer < layers; layer++)
                job.others[layer] = shape_.level(i, others[layer]).origin;
            CF_TRY(search(on_, job, layers));
            found = job.found;
            if (params_.takes_median) {
                found = next_grid(i);
                CF_TRY(on_.each(found.columns, found.rows * layers, Median{job.found, found}));
            }
        }
        return 0;
    }

private:
    template <class Maker>
    int fill(const Maker& maker) {
        if constexpr (On::is_cpu)
            return fill_rows(on_, maker);
        else
            return on_.each(maker.level.quads(), maker.level.all_rows(), FillQuads<Maker>{maker});
    }

    int keep_details(uint8_t* pyramid) {
        const KeepDetail finest{shape_.level(0, plain_.data()), shape_.level(0, pyramid)};
        KeepDetail maker = finest;
        int rows = 0;
        for (int i = 0; i < shape_.levels(); i++) {
            maker = i == 0 ? maker : maker.coarser();
            rows += maker.level.all_rows();
            if constexpr (On::is_cpu)
                CF_TRY(fill(maker));
        }
        if constexpr (On::is_cpu)
            return 0;
        else
            return on_.each(finest.level.quads(), rows, FillDetails{finest});
    }

    On& on_;
    Params params_;
    Shape shape_;
    Pyramid plain_;
    Buffer<CellMotion> cells_[2];
};

} // namespace cf::tracker
