// SPDX-License-Identifier: LGPL-2.1-or-later
// Luma is kept as floats and filtered along z; then each row along y and along x.
#include <utility>

#include "filters/cpu/gray.h"
#include "filters/cpu/luma.h"
#include "filters/gaussgrad/cpu.h"
#include "filters/gaussgrad/cpu_taps.h"

namespace cf::gaussgrad {

struct FieldRow {
    float *x, *y, *z, *state;

    Gradient at(int i) const { return {x[i], y[i], z[i]}; }
};

// A thread's own rows.
struct Rows {
    FieldRow field[2]; // a 4:2:0 chroma sample takes two
    uint32_t *gray, *opaque;
    float* line; // has `margin` more samples on each side

    static constexpr size_t margin = size_t{max_radius / plane_alignment + 1} * plane_alignment;
    static size_t bytes(size_t stride) { return sizeof(float) * (11 * stride + 2 * margin); }

    Rows(float* memory, int stride) {
        const auto next = [&] { return std::exchange(memory, memory + stride); };
        for (FieldRow& row : field)
            row = {next(), next(), next(), next()};
        gray = reinterpret_cast<uint32_t*>(next());
        opaque = reinterpret_cast<uint32_t*>(next());
        line = memory + margin;
    }

    // Repeats the ends of `line`, and gives its row_at.
    auto across(int width, int radius) const {
        std::fill(line - radius, line, line[0]);
        std::fill(line + width, line + align_up(width, plane_alignment) + radius, line[width - 1]);
        return [first = line](int k) { return first + k; };
    }
};

namespace {

auto down(const Plane<float>& plane, int y, int height) {
    return [=](int k) { return plane.row(clamp(y + k, 0, height - 1)); };
}

auto through(const SliceRing& ring, int y) {
    return [=](int k) { return ring.slice(k).row(y); };
}

void apply_mask(const Target& target, int y, const FieldRow& field) {
    const float* mask = target.mask.image.row<float>(0, y);
    for (int x = 0; x < target.image.width; x++) {
        if (!target.mask.allows(mask[x])) {
            field.x[x] = field.y[x] = field.z[x] = 0;
            field.state[x] = masked_out;
        }
    }
}

template <bool to_float>
void find_magnitudes(const Target target, const FieldRow field, uint32_t* gray) {
    for (int x = 0; x < target.image.width; x++)
        gray[x] = target.magnitude<to_float>(field.at(x));
}

void write_magnitudes(const Target& target, int y, const FieldRow& field, const Rows& rows) {
    if (target.image.format.is_float())
        find_magnitudes<true>(target, field, rows.gray);
    else
        find_magnitudes<false>(target, field, rows.gray);
    write_gray_row(target.image, y, rows.gray, rows.opaque);
}

FieldRow field_row(const Target& target, int y, const Rows& rows) {
    const Image& image = target.image;
    if (target.kind != Output::field)
        return rows.field[y & image.format.log2_chroma_h];
    return {image.row<float>(0, y), image.row<float>(1, y), image.row<float>(2, y),
            image.row<float>(3, y)};
}

void paint_chroma_row(const Target& target, int chroma_y, const Rows& rows) {
    const Image& image = target.image;
    for (int chroma_x = 0; chroma_x < image.component_width(1); chroma_x++)
        paint(image, target.colour, chroma_x, chroma_y, [&](int x, int y) {
            return target.direction(rows.field[y & image.format.log2_chroma_h].at(x));
        });
}

} // namespace

int CpuPasses::prepare(Volume& volume) {
    const size_t floats = volume.floats(axes_.is_volume() ? 2 : 0);
    if (const int status = planes_.reserve(cpu_, floats); status < 0) {
        cpu_.log().say(Severity::error,
                       "The slices that the kernel spans need %zu MiB. Give a smaller sigma.\n",
                       floats * sizeof(float) >> 20);
        return status;
    }
    volume.place(planes_.data());
    return scratch_.reserve(cpu_, Rows::bytes(volume.stride()));
}

int CpuPasses::keep(const Image& image, const Plane<float>& plane) {
    cpu_.parallel(image.height, [&](Stripe stripe) {
        for (int y = stripe.begin; y < stripe.end; y++) {
            read_luma_row(image, y, plane.row(y));
            std::fill(plane.row(y) + image.width, plane.row(y + 1), 0.0f);
        }
    });
    return 0;
}

int CpuPasses::filter_kept(const Volume& volume, const Image* newest, const Target& target) {
    if (newest)
        CF_TRY(keep(*newest, volume.newest()));
    const Image& image = target.image;
    if (axes_.is_volume())
        filter_depth(volume, image);
    const int log2_h = image.format.log2_chroma_h;
    cpu_.parallel(image.component_height(1), [&](Stripe stripe) {
        const Rows rows(scratch_.of<float>(stripe), volume.stride());
        std::fill_n(rows.opaque, image.width, stored_opaque(image.format));
        for (int chroma_y = stripe.begin; chroma_y < stripe.end; chroma_y++) {
            const int end = min((chroma_y + 1) << log2_h, image.height);
            for (int y = chroma_y << log2_h; y < end; y++) {
                const FieldRow field = field_row(target, y, rows);
                find_gradients(volume, image, y, rows, field);
                find_states(volume, target, y, rows, field);
                if (target.kind == Output::magnitude)
                    write_magnitudes(target, y, field, rows);
            }
            if (target.kind == Output::direction)
                paint_chroma_row(target, chroma_y, rows);
        }
    });
    return 0;
}

void CpuPasses::filter_depth(const Volume& volume, const Image& image) {
    cpu_.parallel(image.height, [&](Stripe stripe) {
        for (int y = stripe.begin; y < stripe.end; y++) {
            const auto slices = through(volume.ring(), y);
            smooth_row(axes_.z, slices, volume.stride(), volume.work(0).row(y));
            derive_row(axes_.z, slices, volume.stride(), volume.work(1).row(y));
        }
    });
}

void CpuPasses::find_gradients(const Volume& volume, const Image& image, int y, const Rows& rows,
                               const FieldRow& field) const {
    const int width = image.width;
    const int radius = axes_.x.radius;
    const auto column =
        down(axes_.is_volume() ? volume.work(0) : volume.ring().slice(0), y, image.height);
    smooth_row(axes_.y, column, width, rows.line);
    derive_row(axes_.x, rows.across(width, radius), width, field.x);
    derive_row(axes_.y, column, width, rows.line);
    smooth_row(axes_.x, rows.across(width, radius), width, field.y);
    if (!axes_.is_volume()) {
        std::fill_n(field.z, width, 0.0f);
        return;
    }
    smooth_row(axes_.y, down(volume.work(1), y, image.height), width, rows.line);
    smooth_row(axes_.x, rows.across(width, radius), width, field.z);
}

void CpuPasses::find_states(const Volume& volume, const Target& target, int y, const Rows& rows,
                            const FieldRow& field) const {
    const int width = target.image.width;
    std::fill_n(field.state, width, reliable);
    if (target.has_threshold) {
        const SliceRing ring = volume.ring();
        const auto mark = [&](const Axis& axis, const auto& row_at) {
            mark_row(axis, row_at, width, target.threshold, field.state);
        };
        std::copy_n(ring.slice(0).row(y), width, rows.line);
        mark(axes_.x, rows.across(width, axes_.x.radius));
        mark(axes_.y, down(ring.slice(0), y, ring.height));
        mark(axes_.z, through(ring, y));
    }
    if (target.mask.is_given())
        apply_mask(target, y, field);
}

} // namespace cf::gaussgrad
