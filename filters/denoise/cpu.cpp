// SPDX-License-Identifier: LGPL-2.1-or-later
// The merge on the CPU. Each lane of a vector has one block of a strip.
#include <cstring>
#include <new>

#include "filters/denoise/denoise.h"

#define CF_EACH_LANE(b)                                                                            \
    CF_NO_OVERLAP                                                                                  \
    for (int b = 0; b < strip_quads; b++) /* NOLINT(bugprone-macro-parentheses) */

namespace cf::denoise {
namespace {

constexpr int coefficients = block_side * block_side;
constexpr int band_quads = 32; // a band of every frame stays in the cache for the next strip

using Lanes = float[strip_quads];
using Spectra = Lanes[coefficients];
// Column 4 b + i of a strip is at [i][b], so that neighbouring blocks are neighbours in memory.
using Dealt = float[quad][strip_quads + 16];

// Holds no pointer, so the compiler sees that its arrays do not overlap.
struct alignas(64) Strip {
    Spectra own, other, change, weights, squares;
    Dealt dealt[block_side], lower[quad], halves[2][block_side];
    float columns[block_side][strip_columns];
    uint16_t samples[block_side][strip_columns];
    Lanes gain, precision, excess, lower_weight[quad];
    float weight[strip_quads + 16];
    float variance[coefficients];

    void fetch(const Sheet& sheet, const uint16_t* source, int left, int top);
    void transform(Spectra& to);
    void begin(const LevelGains& gains);
    void add(const Treatment::Earlier& light);
    template <bool is_second>
    void shrink();
    void finish();
};

void Strip::fetch(const Sheet& sheet, const uint16_t* source, int left, int top) {
    const int first = max(-left, 0), end = min(sheet.width - left, strip_columns);
    for (int j = 0; j < block_side; j++) {
        const uint16_t* const row = source + area(sheet.width, mirrored(top + j, sheet.height));
        if (end - first == strip_columns) {
            std::memcpy(samples[j], row + left, sizeof samples[j]);
            continue;
        }
        std::memcpy(samples[j] + first, row + left + first, (end - first) * sizeof(uint16_t));
        for (int x = 0; x < first; x++)
            samples[j][x] = row[mirrored(left + x, sheet.width)];
        for (int x = end; x < min(end + 2 * quad, strip_columns); x++)
            samples[j][x] = row[mirrored(left + x, sheet.width)];
    }
}

void Strip::transform(Spectra& to) {
    CF_NO_OVERLAP
    for (int x = 0; x < strip_columns; x++) {
        Line line;
        for (int j = 0; j < block_side; j++)
            line[j] = samples[j][x];
        line = dct(line);
        for (int v = 0; v < block_side; v++)
            columns[v][x] = line[v];
    }
    for (int v = 0; v < block_side; v++) {
        CF_EACH_LANE(b)
        for (int i = 0; i < quad; i++)
            dealt[v][i][b] = columns[v][quad * b + i];
    }
    for (int v = 0; v < block_side; v++) {
        CF_EACH_LANE(b) {
            Line line;
            for (int i = 0; i < block_side; i++)
                line[i] = dealt[v][i % quad][b + i / quad];
            line = dct(line);
            for (int u = 0; u < block_side; u++)
                to[v * block_side + u][b] = line[u];
        }
    }
}

void Strip::begin(const LevelGains& gains) {
    for (int b = 0; b < strip_quads; b++) {
        gain[b] = gain_at(gains, own[0][b]);
        precision[b] = 0.5f / gain[b];
    }
    for (int k = 0; k < coefficients; k++) {
        CF_EACH_LANE(b) {
            change[k][b] = Merged{}.change;
            weights[k][b] = Merged{}.weights;
            squares[k][b] = Merged{}.squares;
        }
    }
}

void Strip::add(const Treatment::Earlier& light) {
    const float scale = light.scale, offset = light.offset;
    Lanes sum = {};
    CF_EACH_LANE(b)
    other[0][b] = other[0][b] * scale - own[0][b] + offset;
    for (int k = 1; k < coefficients; k++) {
        const float inverse = 1 / variance[k];
        CF_EACH_LANE(b) {
            const float difference = other[k][b] = other[k][b] * scale - own[k][b];
            sum[b] += difference * difference * inverse;
        }
    }
    CF_EACH_LANE(b)
    excess[b] = excess_of(sum[b] * precision[b]);
    for (int k = 0; k < coefficients; k++) {
        const float inverse = 1 / variance[k];
        CF_EACH_LANE(b) {
            Merged merged{change[k][b], weights[k][b], squares[k][b]};
            const float difference = other[k][b];
            merged.add(difference, difference * difference * inverse * precision[b], excess[b]);
            change[k][b] = merged.change;
            weights[k][b] = merged.weights;
            squares[k][b] = merged.squares;
        }
    }
}

// In the second pass, `other` has the pilot.
template <bool is_second>
void Strip::shrink() {
    if constexpr (is_second)
        for (int k = 0; k < coefficients; k++) {
            CF_EACH_LANE(b)
            other[k][b] *= k == 0 ? 0 : other[k][b];
        }
    Lanes remaining = {};
    for (int k = 0; k < coefficients; k++) {
        const int u = k % block_side, v = k / block_side, last = block_side - 1;
        // The mean's power is zero, and stands in for a neighbour that is missing.
        const int left = u > 0 ? k - 1 : 0, right = u < last ? k + 1 : 0;
        const int above = v > 0 ? k - block_side : 0, below = v < last ? k + block_side : 0;
        const float share = neighbour_share(u, v), least = k == 0 ? 1 : 0, noise = variance[k];
        CF_EACH_LANE(b) {
            const Estimate estimate = estimate_of({change[k][b], weights[k][b], squares[k][b]},
                                                  own[k][b], gain[b] * noise);
            const float around =
                other[left][b] + other[right][b] + other[above][b] + other[below][b];
            const float kept =
                max(least, is_second ? wiener_gain(estimate, other[k][b], around, share)
                                     : pilot_gain(estimate));
            own[k][b] = kept * estimate.value;
            remaining[b] += kept * kept * estimate.variance;
        }
    }
    CF_EACH_LANE(b)
    weight[b + 1] = 1 / remaining[b];
}

// Leaves four finished rows in `samples`.
void Strip::finish() {
    for (int v = 0; v < block_side; v++) {
        CF_EACH_LANE(b) {
            Line line;
            for (int u = 0; u < block_side; u++)
                line[u] = own[v * block_side + u][b];
            line = inverse_dct(line);
            for (int i = 0; i < block_side; i++)
                halves[i / quad][v][i % quad][b + i / quad] =
                    line[i] * (weight[b + 1] * window_at(i));
        }
    }
    uint16_t finished[quad][quad][strip_quads];
    for (int i = 0; i < quad; i++) {
        const float left = window_at(i), right = window_at(i + quad);
        CF_EACH_LANE(b) {
            Line line;
            for (int v = 0; v < block_side; v++)
                line[v] = halves[0][v][i][b] + halves[1][v][i][b];
            line = inverse_dct(line);
            const float both = weight[b + 1] * left + weight[b] * right;
            for (int j = 0; j < quad; j++) {
                finished[j][i][b] =
                    overlapped(j, line[j], both, lower[j][i][b], lower_weight[i][b]);
                lower[j][i][b] = line[j + quad];
            }
            lower_weight[i][b] = both;
        }
    }
    for (int j = 0; j < quad; j++) {
        CF_EACH_LANE(b)
        for (int i = 0; i < quad; i++)
            samples[j][quad * b + i] = finished[j][i][b];
    }
}

void merge_band(const Sheet& sheet, bool is_second, int left, int first_quad, int end_quad,
                Strip& strip) {
    const Treatment& treatment = *sheet.treatment;
    for (int row = first_quad; row <= end_quad; row++) {
        const int top = (row - 1) * quad - sheet.shift;
        for (int i = 0; i <= treatment.earlier_count + is_second; i++) {
            strip.fetch(sheet, sheet.source(i), left, top);
            strip.transform(i == 0 ? strip.own : strip.other);
            if (i == 0)
                strip.begin(treatment.gains);
            else if (i <= treatment.earlier_count)
                strip.add(treatment.earlier[i - 1]);
        }
        is_second ? strip.shrink<true>() : strip.shrink<false>();
        strip.finish();
        const int first = max(left + quad, 0), end = min(left + quad + strip_step, sheet.width);
        for (int y = max(top, 0); row > first_quad && y < min(top + quad, sheet.height); y++)
            std::memcpy(sheet.destination + area(sheet.width, y) + first,
                        strip.samples[y - top] + (first - left), (end - first) * sizeof(uint16_t));
    }
}

} // namespace

int reserve_merge(Cpu& cpu, StripeScratch& scratch) {
    return scratch.reserve(cpu, sizeof(Strip) + alignof(Strip));
}

int run_merge(Cpu& cpu, const Merge& merge, StripeScratch& scratch) {
    for (const Sheet& sheet : std::span(merge.sheets, merge.count)) {
        if (!sheet.treatment->is_active)
            continue;
        cpu.in_stripes(sheet.quad_rows(), [&](Stripe stripe) {
            auto* const memory = scratch.of<uint8_t>(stripe);
            const size_t skew = -reinterpret_cast<uintptr_t>(memory) % alignof(Strip);
            Strip& strip = *new (memory + skew) Strip{};
            for (int k = 0; k < coefficients; k++)
                strip.variance[k] = sheet.variance_at(k % block_side + k / block_side);
            widely_vectorised([&sheet, &strip, is_second = merge.is_second, stripe] {
                for (int first = stripe.begin; first < stripe.end; first += band_quads)
                    for (int index = 0; index < sheet.strips(); index++)
                        merge_band(sheet, is_second, index * strip_step - quad - sheet.shift, first,
                                   min(first + band_quads, stripe.end), strip);
            });
        });
    }
    return 0;
}

template class Denoiser<Cpu>;

} // namespace cf::denoise
