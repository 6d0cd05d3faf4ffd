// SPDX-License-Identifier: LGPL-2.1-or-later
// Luma is kept as floats and filtered along z; then each row along y and along x.
#include "filters/gaussgrad/cpu.h"

#include <utility>

#include "filters/cpu/gray.h"
#include "filters/cpu/luma.h"
#include "filters/cpu/streaming.h"
#include "filters/gaussgrad/cpu_taps.h"

namespace cf::gaussgrad {
namespace {

struct FieldRow {
    float *x, *y, *z, *state;

    Gradient at(int i) const { return {x[i], y[i], z[i]}; }
};

// With zeros up to a multiple of plane_alignment.
void read_row(const Image& image, int y, float* row) {
    vectorised([&image, y, row] { read_luma_row(image, y, row); });
    std::fill(row + image.width, row + align_up(image.width, plane_alignment), 0.0f);
}

Neighbours down(const Plane<float>& plane, int y, int height, int radius) {
    return {radius, [&](int k) { return plane.row(clamp(y + k, 0, height - 1)); }};
}

Neighbours through(const SliceRing& ring, int y, int radius) {
    return {radius, [&](int k) { return ring.slice(k).row(y); }};
}

// One thread's work on rows of the output, in memory of its own.
class RowFilter {
public:
    static size_t floats(size_t stride) { return 12 * stride + 4 * margin; }

    RowFilter(const Axes& axes, const Target& target, float* memory)
        : axes_(axes), target_(target), width_(target.image.width),
          streams_(target.kind == Output::field && !axes.is_volume() && !target.has_threshold &&
                   !target.mask.is_given() && suits_streaming(target.image)) {
        const auto next = [&] {
            return std::exchange(memory, memory + align_up(width_, plane_alignment));
        };
        for (FieldRow& row : fields_)
            row = {next(), next(), next(), next()};
        gray_ = reinterpret_cast<uint32_t*>(next());
        opaque_ = reinterpret_cast<uint32_t*>(next());
        line_ = next() + margin;
        second_line_ = memory + 3 * margin;
        std::fill_n(opaque_, width_, stored_opaque(target.image.format));
        for (const FieldRow& row : fields_)
            std::fill_n(row.z, width_, 0.0f);
    }

    // Calls find(y) for each row of the stripe, which counts rows of chroma, and writes the output.
    template <class Find>
    void run(Stripe stripe, const Find& find) {
        const Image& image = target_.image;
        const int log2_h = image.format.log2_chroma_h;
        for (int chroma_y = stripe.begin; chroma_y < stripe.end; chroma_y++) {
            for (int y = chroma_y << log2_h; y < min((chroma_y + 1) << log2_h, image.height); y++) {
                field_ = field_row(y);
                find(y);
                if (target_.mask.is_given())
                    apply_mask(y);
                if (target_.kind == Output::magnitude)
                    write_magnitudes(y);
            }
            if (target_.kind == Output::direction)
                paint_chroma_row(chroma_y);
        }
        if (streams_)
            finish_streaming();
    }

    // The gradient within the slice. It leaves a field with no z, and reliable.
    void find_gradients(const Neighbours& column, int y, Upcoming input = {}) const {
        const bool is_field = target_.kind == Output::field;
        const auto in_field = [&](int c, int row) {
            return is_field && !streams_ ? upcoming_row(target_.image, c, row) : Upcoming{};
        };
        const auto filling = [&](float* row, float value) {
            return is_field ? Filling{row, value} : Filling{};
        };
        smooth_and_derive_row(axes_.y, column, width_, line_, second_line_,
                              {{input, in_field(2, y)}});
        derive_row(axes_.x, across(line_), width_, field_.x,
                   {{in_field(1, y), in_field(3, y)}, filling(field_.z, 0), streams_});
        smooth_row(axes_.x, across(second_line_), width_, field_.y,
                   {{in_field(0, y + 1)}, filling(field_.state, reliable), streams_});
    }

    void find_z(const Neighbours& derived_column) const {
        smooth_row(axes_.y, derived_column, width_, line_);
        smooth_row(axes_.x, across(line_), width_, field_.z);
    }

    // From the samples as they came.
    void mark(const Axis& axis, const Neighbours& rows) const {
        mark_row(axis, rows, width_, target_.threshold, field_.state);
    }
    void mark_in_slice(const Neighbours& column) const {
        std::copy_n(column[0], width_, line_);
        mark(axes_.x, across(line_));
        mark(axes_.y, column);
    }

private:
    static constexpr size_t margin = size_t{max_radius / plane_alignment + 1} * plane_alignment;

    // It repeats the line's ends.
    Neighbours across(float* line) const {
        const int radius = axes_.x.radius;
        std::fill(line - radius, line, line[0]);
        std::fill(line + width_, line + align_up(width_, plane_alignment) + radius,
                  line[width_ - 1]);
        return {radius, [&](int k) { return line + k; }};
    }

    FieldRow field_row(int y) const {
        const Image& image = target_.image;
        if (target_.kind != Output::field)
            return fields_[y & image.format.log2_chroma_h];
        return {image.row<float>(0, y), image.row<float>(1, y), image.row<float>(2, y),
                image.row<float>(3, y)};
    }

    void apply_mask(int y) const {
        read_row(target_.mask.image, y, line_);
        for (int x = 0; x < width_; x++) {
            if (!target_.mask.allows(line_[x])) {
                field_.x[x] = field_.y[x] = field_.z[x] = 0;
                field_.state[x] = masked_out;
            }
        }
    }

    void write_magnitudes(int y) const {
        vectorised([target = target_, field = field_, gray = gray_, opaque = opaque_, y] {
            const int width = target.image.width;
            if (target.image.format.is_float()) {
                CF_NO_OVERLAP
                for (int x = 0; x < width; x++)
                    gray[x] = target.magnitude<true>(field.at(x));
            } else {
                CF_NO_OVERLAP
                for (int x = 0; x < width; x++)
                    gray[x] = target.magnitude<false>(field.at(x));
            }
            write_gray_row(target.image, y, gray, opaque);
        });
    }

    void paint_chroma_row(int chroma_y) const {
        vectorised([this, chroma_y] {
            const Image& image = target_.image;
            for (int chroma_x = 0; chroma_x < image.component_width(1); chroma_x++)
                paint(image, target_.colour, chroma_x, chroma_y, [&](int x, int y) {
                    return target_.direction(fields_[y & image.format.log2_chroma_h].at(x));
                });
        });
    }

    const Axes& axes_;
    const Target& target_;
    int width_;
    bool streams_;         // only a field that no later step changes
    FieldRow fields_[2]{}; // a 4:2:0 chroma sample takes two
    FieldRow field_{};     // of the current row
    uint32_t* gray_;
    uint32_t* opaque_;
    float* line_; // each has `margin` more samples on each side
    float* second_line_;
};

} // namespace

int CpuPasses::prepare(Volume& volume) {
    const size_t own_floats = RowFilter::floats(volume.stride());
    if (is_direct())
        return scratch_.reserve(
            cpu_, sizeof(float) * (own_floats + area(volume.stride(), 2 * axes_.y.radius + 1)));
    const size_t floats = volume.floats(axes_.is_volume() ? 2 : 0);
    if (const int status = planes_.reserve(cpu_, floats); status < 0) {
        cpu_.log().say(Severity::error,
                       "The slices that the kernel spans need %zu MiB. Give a smaller sigma.\n",
                       floats * sizeof(float) >> 20);
        return status;
    }
    volume.place(planes_.data());
    return scratch_.reserve(cpu_, sizeof(float) * own_floats);
}

int CpuPasses::keep(const Image& image, const Plane<float>& plane) {
    cpu_.in_stripes(image.height, [&](Stripe stripe) {
        for (int y = stripe.begin; y < stripe.end; y++)
            read_row(image, y, plane.row(y));
    });
    return 0;
}

int CpuPasses::filter_direct(const Image& input, const Target& target) {
    const int radius = axes_.y.radius, last = input.height - 1;
    const int stride = align_up(input.width, plane_alignment);
    cpu_.in_stripes(target.image.component_height(1), [&](Stripe stripe) {
        auto* const memory = scratch_.of<float>(stripe);
        const Plane<float> ring{memory + RowFilter::floats(stride), stride};
        const auto kept = [&](int y) { return ring.row(y % (2 * radius + 1)); };
        int unread = 0;
        RowFilter filter(axes_, target, memory);
        filter.run(stripe, [&](int y) {
            for (unread = max(unread, y - radius); unread <= min(y + radius, last); unread++)
                read_row(input, unread, kept(unread));
            const Neighbours column(radius, [&](int k) { return kept(clamp(y + k, 0, last)); });
            filter.find_gradients(column, y, upcoming_row(input, 0, unread));
            if (target.has_threshold)
                filter.mark_in_slice(column);
        });
    });
    return 0;
}

int CpuPasses::filter_kept(const Volume& volume, const Image* newest, const Target& target) {
    if (newest)
        CF_TRY(keep(*newest, volume.newest()));
    const Image& image = target.image;
    if (axes_.is_volume())
        filter_depth(volume, image);
    const SliceRing ring = volume.ring();
    cpu_.in_stripes(image.component_height(1), [&](Stripe stripe) {
        RowFilter filter(axes_, target, scratch_.of<float>(stripe));
        filter.run(stripe, [&](int y) {
            const auto column = [&](const Plane<float>& plane) {
                return down(plane, y, image.height, axes_.y.radius);
            };
            filter.find_gradients(column(axes_.is_volume() ? volume.work(0) : ring.slice(0)), y);
            if (axes_.is_volume())
                filter.find_z(column(volume.work(1)));
            if (target.has_threshold) {
                filter.mark_in_slice(column(ring.slice(0)));
                filter.mark(axes_.z, through(ring, y, axes_.z.radius));
            }
        });
    });
    return 0;
}

void CpuPasses::filter_depth(const Volume& volume, const Image& image) {
    cpu_.in_stripes(image.height, [&](Stripe stripe) {
        for (int y = stripe.begin; y < stripe.end; y++) {
            const Neighbours slices = through(volume.ring(), y, axes_.z.radius);
            smooth_and_derive_row(axes_.z, slices, volume.stride(), volume.work(0).row(y),
                                  volume.work(1).row(y));
        }
    });
}

} // namespace cf::gaussgrad
