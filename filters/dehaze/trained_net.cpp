// SPDX-License-Identifier: LGPL-2.1-or-later
// The net's weights, compiled once.
#include "filters/dehaze/net_weights.h"

namespace cf::dehaze {

constinit const Net trained_net = net_weights;

} // namespace cf::dehaze
