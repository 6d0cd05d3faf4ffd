// SPDX-License-Identifier: LGPL-2.1-or-later
// Measures how far each point has moved between two images, by normalised cross-correlation.
// A Matcher fills in a Field, and Results turn that into what the caller wants.
#pragma once

#include "filters/blockmatch/matcher.h"
#include "filters/blockmatch/params.h"
#include "filters/blockmatch/results.h"
#include "filters/blockmatch/sequence.h"
