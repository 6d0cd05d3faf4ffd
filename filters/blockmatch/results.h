// SPDX-License-Identifier: LGPL-2.1-or-later
// From a matched field to each kind of output.
#pragma once

#include "filters/blockmatch/matcher.h"

namespace cf::blockmatch {

struct Summary {
    double u, v;  // the mean vector
    double valid; // the share of the field that has a vector
    double rim;   // the share of the peaks that lie on the rim of the search area
};

template <class On>
class Results {
public:
    explicit Results(On& on) : on_(on) {}

    // `shape` is the Matcher's field_shape.
    int prepare(const Field& shape, const Params& params) {
        shape_ = shape;
        params_ = params;
        if (params.output != Output::field)
            for (auto& plane : planes_)
                CF_TRY(plane.reserve(on_, area(shape.width, shape.height)));
        if (params.stats)
            CF_TRY(totals_.reserve(on_, area(shape.width, ceil_div(shape.height, fold_width))));
        if (params.output == Output::input)
            CF_TRY(vectors_.reserve(on_, area(lattice().width, lattice().height)));
        return 0;
    }

    // Where to match. The numbers of output=field are made in the image that carries them.
    Field field_for(const Image& output) const {
        Field field = shape_;
        if (params_.output != Output::field) {
            field.place(planes_[0].data(), planes_[1].data(), planes_[2].data(), planes_[3].data());
            return field;
        }
        const auto plane = [&](int c) {
            return Plane<float>{output.row<float>(c, 0), output.pitch[c] / int{sizeof(float)}};
        };
        field.u = plane(0);
        field.v = plane(1);
        field.score = plane(2);
        field.tag = {output.row<Tag>(alpha_component, 0), plane(alpha_component).stride};
        return field;
    }

    // With `stats`, before write. It waits for a GPU.
    int summarise(const Field& field, Summary& summary) {
        const int bands = ceil_div(field.height, fold_width);
        CF_TRY(on_.each(field.width, bands,
                        MeasureTotals{field, params_.least_score(), totals_.plane(field.width)}));
        CF_TRY(fold(on_, totals_.data(), field.width * bands));
        Totals totals{};
        CF_TRY(on_.download(totals_.data(), &totals, sizeof totals));
        const auto mean = [&](int64_t sum) {
            return static_cast<double>(sum) / Totals::units / max(totals.vectors, 1);
        };
        summary = {mean(totals.u), mean(totals.v),
                   static_cast<double>(totals.vectors) / field.width / field.height,
                   static_cast<double>(totals.rim_peaks) / max(totals.peaks, 1)};
        if (summary.rim > crowded_rim && !std::exchange(warned_of_rim_, true))
            on_.log().say(Severity::warning,
                          "%.0f%% of the peaks lie on the rim of the search area, so the radius is "
                          "probably too small. Raise radius or levels.\n",
                          100 * summary.rim);
        return 0;
    }

    // For output=field and output=color.
    int write(const Field& field, const Image& output, const Colour& colour) {
        if (params_.output == Output::field)
            return on_.each(field.width, ceil_div(field.height, FinishNumbers::rows),
                            FinishNumbers{field, params_.least_score()});
        return on_.each(output.component_width(1), output.component_height(1),
                        PaintField{field, params_.least_score(),
                                   static_cast<float>(params_.reach()), output, colour});
    }

    // For output=input: one vector for each point of the lattice, in host memory.
    Lattice lattice() const { return block_lattice(shape_, params_.side()); }
    int read_vectors(const Field& field, BlockVector* vectors) {
        const Lattice points = lattice();
        CF_TRY(on_.each(
            points.width, points.height,
            PickVectors{field, params_.least_score(), points, vectors_.plane(points.width)}));
        return on_.download(vectors_.data(), vectors,
                            area(points.width, points.height) * sizeof(BlockVector));
    }

private:
    // With a radius that holds the motion, flat areas put some 5% of peaks on the rim.
    static constexpr double crowded_rim = 0.2;

    On& on_;
    Params params_;
    Field shape_{};
    bool warned_of_rim_ = false;
    Buffer<float> planes_[4];
    Buffer<Totals> totals_;
    Buffer<BlockVector> vectors_;
};

extern template class Results<Cpu>;

} // namespace cf::blockmatch
