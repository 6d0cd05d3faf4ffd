// SPDX-License-Identifier: LGPL-2.1-or-later
// The guided filter of mode=auto on the CPU. Each term has rows of its own, which fill the vectors.
#ifndef __clang__
// That pass copies code into the branches of fit_of's clamps, and the loop then stays scalar.
#pragma GCC optimize("no-tree-pre")
#endif

#include <algorithm>
#include <functional>

#include "filters/core/box_shape.h"
#include "filters/dehaze/cpu.h"

namespace cf::dehaze {
namespace {

template <int Terms>
using Totals = Vector<uint64_t, Terms>;

// The sums down the columns of some rows of cells, and over windows of those.
template <int Terms>
class WindowSums {
public:
    explicit WindowSums(const BoxShape& shape) : width_(shape.width), radius_(shape.radius) {
        for (uint64_t* const totals : before_)
            std::fill_n(totals, radius_ + 1, 0);
    }

    // terms_of(i) gives those of cell i of the grid.
    template <class TermsOf, class Combine>
    void change_columns(ptrdiff_t y, TermsOf terms_of, Combine combine) {
        widely_vectorised([=, this, width = width_] {
            CF_NO_OVERLAP
            for (ptrdiff_t x = 0; x < width; x++) {
                const Totals<Terms> own = terms_of(y * width + x);
#pragma GCC unroll 8
                for (int term = 0; term < Terms; term++)
                    columns_[term][x] = combine(columns_[term][x], own[term]);
            }
        });
    }

    // write(i, sums) takes the window around cell i of the grid.
    template <class Write>
    void write_row(ptrdiff_t y, Write write) {
        add_along_row();
        widely_vectorised([=, this, width = width_, side = 2 * radius_ + 1] {
            CF_NO_OVERLAP
            for (ptrdiff_t x = 0; x < width; x++) {
                Totals<Terms> window;
#pragma GCC unroll 8
                for (int term = 0; term < Terms; term++)
                    window[term] = before_[term][x + side] - before_[term][x];
                write(y * width + x, window);
            }
        });
    }

private:
    void add_along_row() {
        const ptrdiff_t width = width_;
        const ptrdiff_t first = radius_ + 1;
        uint64_t running[Terms] = {};
        for (ptrdiff_t x = 0; x < width; x++)
#pragma GCC unroll 8
            for (int term = 0; term < Terms; term++)
                before_[term][first + x] = running[term] += columns_[term][x];
        for (int term = 0; term < Terms; term++)
            std::fill_n(before_[term] + first + width, radius_, running[term]);
    }

    alignas(64) uint64_t columns_[Terms][grid_side] = {};
    // Of the columns before each, from a radius before the row to one past it.
    uint64_t before_[Terms][3 * grid_side + 1];
    int width_;
    int radius_;
};

template <int Terms, class TermsOf, class Write>
void sum_windows(const BoxShape& shape, Stripe rows, TermsOf terms_of, Write write) {
    WindowSums<Terms> sums(shape);
    int entering = max(rows.begin - shape.radius, 0);
    for (int y = rows.begin; y < rows.end; y++) {
        for (; entering <= min(y + shape.radius, shape.height - 1); entering++)
            sums.change_columns(entering, terms_of, std::plus());
        sums.write_row(y, write);
        if (y >= shape.radius)
            sums.change_columns(y - shape.radius, terms_of, std::minus());
    }
}

// The FitCells and the Lines of a grid, with a plane for each field.
class FitPlanes {
public:
    static constexpr int count = 5;

    FitPlanes(int32_t* memory, ptrdiff_t cells) : memory_(memory), cells_(cells) {}

    FitCell cell(ptrdiff_t i) const {
        return {static_cast<uint32_t>(at(0, i)), static_cast<uint16_t>(at(1, i)),
                static_cast<uint16_t>(at(2, i))};
    }
    void set_cell(ptrdiff_t i, const FitCell& cell) const {
        at(0, i) = static_cast<int32_t>(cell.guide);
        at(1, i) = cell.removal;
        at(2, i) = cell.weight;
    }
    Line line(ptrdiff_t i) const { return {at(3, i), at(4, i)}; }
    void set_line(ptrdiff_t i, const Line& line) const {
        at(3, i) = line.slope;
        at(4, i) = line.offset;
    }

private:
    int32_t& at(int plane, ptrdiff_t i) const { return memory_[plane * cells_ + i]; }

    int32_t* memory_;
    ptrdiff_t cells_;
};

void find_fit_cells(const Mean* means, const Patch* patches, Stripe part, Colour colour,
                    Removal removal, FitPlanes planes) {
    widely_vectorised([=] {
        CF_NO_OVERLAP
        for (ptrdiff_t i = part.begin; i < part.end; i++)
            planes.set_cell(i,
                            fit_cell_of(colour.luma(means[i].colour),
                                        removal(colour, means[i], patches[i]), patches[i].trust));
    });
}

// Of the weighted slopes and offsets, and of the weights.
Totals<3> line_terms(const Line& line, int64_t weight) {
    return {{static_cast<uint64_t>(line.slope * weight),
             static_cast<uint64_t>(line.offset * weight), static_cast<uint64_t>(weight)}};
}

} // namespace

size_t refine_words(const Grid& grid) {
    return area(FitPlanes::count, grid.cells());
}

void refine(Cpu& cpu, const Job& job, const Grid& grid, const Decision& decision,
            const GridBuffers& buffers, int32_t* memory, GuidedCoeffs* coeffs) {
    const FitPlanes planes(memory, grid.cells());
    cpu.in_stripes(grid.cells(), [&](Stripe part) {
        find_fit_cells(buffers.means.data(), buffers.patches.data(), part, job.colour,
                       decision.removal, planes);
    });
    const BoxShape shape{grid.width, grid.height, job.plan.guided_radius};
    cpu.in_stripes(shape.height, [&](Stripe rows) {
        sum_windows<sizeof(FitSums) / sizeof(uint64_t)>(
            shape, rows, [=](ptrdiff_t i) { return fit_terms(planes.cell(i)); },
            [=, eps = job.plan.eps, removal = decision.removal](ptrdiff_t i, const FitSums& sums) {
                planes.set_line(i, fitted_line(sums, eps, removal));
            });
    });
    cpu.in_stripes(shape.height, [&](Stripe rows) {
        sum_windows<3>(
            shape, rows,
            [=](ptrdiff_t i) { return line_terms(planes.line(i), planes.cell(i).weight); },
            [coeffs, verdict = decision.verdict](ptrdiff_t i, const Totals<3>& sums) {
                const GuidedCoeffs own = scaled_coeffs(
                    {signed_float(sums[0]), signed_float(sums[1])}, coeff_scale(sums[2], verdict));
                coeffs[i].slope = own.slope;
                coeffs[i].offset = own.offset;
            });
    });
}

} // namespace cf::dehaze
