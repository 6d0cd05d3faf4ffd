// SPDX-License-Identifier: LGPL-2.1-or-later
#include <cstdlib>
#include <cstring>

#include "filters/tracker/tracker.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace cf::tracker {
namespace {

// Windows are gathered into flat arrays, whose loops compilers know for vector instructions.
class HostWindow {
public:
    static constexpr bool is_shared = false;

    HostWindow(const Search& search, int layer, int x, int y)
        : stride_(search.own.stride), own_(search.own.row(y) + x),
          other_(search.others[layer] + y * stride_ + x) {
        for (int j = 0; j < window; j++)
            __builtin_memcpy(packed_ + j * window, own_ + j * stride_, window);
    }

    int difference(int u, int v) const {
#ifdef __SSE2__
        // A wide load of rows that were just gathered would wait for their stores.
        static_assert(window == sizeof(__m128i));
        const auto row = [](const uint8_t* at) {
            return _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
        };
        __m128i sums{};
        for (ptrdiff_t j = 0; j < window; j++)
            sums += _mm_sad_epu8(row(packed_ + j * window), row(other_ + (v + j) * stride_ + u));
        return static_cast<int>(sums[0] + sums[1]);
#else
        uint8_t other[window * window];
        for (int j = 0; j < window; j++)
            __builtin_memcpy(other + j * window, other_ + (v + j) * stride_ + u, window);
        int sum = 0;
        for (int i = 0; i < window * window; i++)
            sum += std::abs(packed_[i] - other[i]);
        return sum;
#endif
    }

    Vector<int, 9> around(int u, int v) const {
        Vector<int, 9> sums;
        for (int i = 0; i < 9; i++)
            sums[i] = difference(u + i % 3 - 1, v + i / 3 - 1);
        return sums;
    }

    Moments moments(int u, int v) const {
        int16_t across[window * window], down[window * window], change[window * window];
        for (int j = 0; j < window; j++) {
            const uint8_t* const own = own_ + j * stride_;
            const uint8_t* const other = other_ + (v + j) * stride_ + u;
            const auto both = [&](ptrdiff_t at) { return own[at] + other[at]; };
            CF_NO_OVERLAP
            for (int i = 0; i < window; i++) {
                across[j * window + i] = static_cast<int16_t>(both(i + 1) - both(i - 1));
                down[j * window + i] = static_cast<int16_t>(both(i + stride_) - both(i - stride_));
                change[j * window + i] = static_cast<int16_t>(own[i] - other[i]);
            }
        }
        const auto dot = [](const int16_t* first, const int16_t* second) {
            int sum = 0;
            for (int i = 0; i < window * window; i++)
                sum += first[i] * second[i];
            return sum;
        };
        return {{dot(across, across), dot(across, down), dot(down, down), dot(across, change),
                 dot(down, change)}};
    }

private:
    ptrdiff_t stride_;
    const uint8_t* own_;
    const uint8_t* other_;
    uint8_t packed_[window * window];
};

} // namespace

template <class Maker>
int fill_rows(Cpu& cpu, const Maker& maker) {
    const Level level = maker.level;
    cpu.parallel(level.height, [&](Stripe stripe) {
        const Maker own = maker; // which no store can reach
        own.with_values([stripe, level = own.level](const auto& value_at) {
            for (int y = stripe.begin; y < stripe.end; y++) {
                uint8_t* const row = level.row(y);
                CF_NO_OVERLAP
                for (int x = 0; x < level.width; x++)
                    row[x] = static_cast<uint8_t>(value_at(x, y));
                std::memset(row - margin, row[0], margin);
                std::memset(row + level.width, row[level.width - 1],
                            level.stride - margin - level.width);
            }
        });
    });
    for (int i = 1; i <= margin; i++) {
        std::memcpy(level.row(-i) - margin, level.row(0) - margin, level.stride);
        std::memcpy(level.row(level.height - 1 + i) - margin, level.row(level.height - 1) - margin,
                    level.stride);
    }
    return 0;
}
template int fill_rows(Cpu&, const Shrink&);
template int fill_rows(Cpu&, const Halve&);
template int fill_rows(Cpu&, const KeepDetail&);

int search(Cpu& cpu, const Search& job, int layers) {
    const MotionGrid& grid = job.found;
    return cpu.each(grid.columns, grid.rows * layers, [&](int column, int layered_row) {
        const int layer = layered_row % layers, row = layered_row / layers;
        CellSearch<HostWindow> cell(job, layer, column, row);
        Candidate best{};
        for (int square = 0; square < top_squares && !job.parents.cells; square++)
            best = cell.try_square(square);
        grid.at(layer, column, row) = job.parents.cells ? cell.from_parents() : cell.refined(best);
    });
}

} // namespace cf::tracker
