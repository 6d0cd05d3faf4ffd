// SPDX-License-Identifier: LGPL-2.1-or-later
// A few numbers that are added and subtracted together.
#pragma once

#include "filters/core/intrinsics.h"

namespace cf {

template <class T, int N>
struct Vector {
    T value[N];

    CF_INLINE T& operator[](int i) { return value[i]; }
    CF_INLINE const T& operator[](int i) const { return value[i]; }

    CF_INLINE Vector operator+(Vector other) const {
        CF_UNROLL
        for (int i = 0; i < N; i++)
            other[i] = value[i] + other[i];
        return other;
    }
    CF_INLINE Vector operator*(T factor) const {
        Vector product;
        CF_UNROLL
        for (int i = 0; i < N; i++)
            product[i] = value[i] * factor;
        return product;
    }
    CF_INLINE Vector operator-(Vector other) const {
        CF_UNROLL
        for (int i = 0; i < N; i++)
            other[i] = value[i] - other[i];
        return other;
    }
};

} // namespace cf
