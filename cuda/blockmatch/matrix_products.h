// SPDX-License-Identifier: LGPL-2.1-or-later
// A warp's products of byte matrices, on tensor cores. Only a file named *_sm80.cu may have them.
//
// A has 16 rows of signed bytes, and B has 8 columns of unsigned ones. Of each run of 16 bytes,
// lane 4g + t holds word t of A's rows g and g + 8, and of B's column g. It gets the sums of those
// rows with columns 2t and 2t + 1.
#pragma once

#include "cuda/common/thread_intrinsics.h"

namespace cf::blockmatch {

// Something of row g, and the same of row g + 8.
template <class T>
struct alignas(2 * sizeof(T)) RowPair {
    T upper, lower;
};
struct alignas(16) Quad {
    uint32_t at[2][2]; // [row][column]
};
// A lane's share of three runs of A.
struct Runs {
    RowPair<uint32_t> at[3];
};
// Its share of two runs of B, and of the same with each term a column later.
struct Factors {
    uint32_t plain[2], delayed[2];
};

#if CF_GPU

// Of one run.
CF_DEVICE void add_matrix_product(Quad& sums, RowPair<uint32_t> a, uint32_t b) {
    auto& [upper, lower] = sums.at;
    asm volatile("mma.sync.aligned.m16n8k16.row.col.s32.s8.u8.s32"
                 " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+r"(upper[0]), "+r"(upper[1]), "+r"(lower[0]), "+r"(lower[1])
                 : "r"(a.upper), "r"(a.lower), "r"(b));
}

// Of two runs.
CF_DEVICE void add_matrix_products(Quad& sums, const RowPair<uint32_t>* a, const uint32_t* b) {
    auto& [upper, lower] = sums.at;
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32"
                 " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+r"(upper[0]), "+r"(upper[1]), "+r"(lower[0]), "+r"(lower[1])
                 : "r"(a[0].upper), "r"(a[0].lower), "r"(a[1].upper), "r"(a[1].lower), "r"(b[0]),
                   "r"(b[1]));
}

#endif

// Adds the products for three neighbouring blocks: A's first two runs by the plain factors and by
// the delayed ones, and its last two by the plain.
CF_DEVICE void add_sliding_products(Quad (&sums)[3], const Runs& a, const Factors& b) {
#if CF_GPU
    // An instruction takes an aligned group of registers, which the last two runs are not.
    add_matrix_product(sums[2], a.at[1], b.plain[0]);
    add_matrix_products(sums[0], a.at, b.plain);
    add_matrix_products(sums[1], a.at, b.delayed);
    add_matrix_product(sums[2], a.at[2], b.plain[1]);
#else
    constexpr int run = 16;
    CF_SHARED int8_t rows[2][8][3 * run];
    CF_SHARED uint8_t columns[2][8][2 * run];
    const int g = lane() / 4;
    const int t = lane() % 4;
    for (int i = 0; i < 3; i++) {
        __builtin_memcpy(&rows[0][g][run * i + 4 * t], &a.at[i].upper, 4);
        __builtin_memcpy(&rows[1][g][run * i + 4 * t], &a.at[i].lower, 4);
    }
    for (int i = 0; i < 2; i++) {
        __builtin_memcpy(&columns[0][g][run * i + 4 * t], &b.plain[i], 4);
        __builtin_memcpy(&columns[1][g][run * i + 4 * t], &b.delayed[i], 4);
    }
    sync_warp();
    for (int i = 0; i < 3 * 4; i++) {
        const int8_t* const row = rows[i / 2 % 2][g] + i / 8 * run;
        const uint8_t* const column = columns[i / 4 % 2][2 * t + i % 2];
        int sum = 0;
        for (int k = 0; k < 2 * run; k++)
            sum += row[k] * column[k];
        sums[i / 4].at[i / 2 % 2][i % 2] += sum;
    }
    sync_warp();
#endif
}

} // namespace cf::blockmatch
