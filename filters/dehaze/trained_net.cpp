// SPDX-License-Identifier: LGPL-2.1-or-later
// The nets that were kept of one training run, compiled once.
#include "filters/dehaze/net_weights_1.h"
#include "filters/dehaze/net_weights_4.h"

namespace cf::dehaze {

constinit const Net trained_nets[net_count]{net_1, net_4};

} // namespace cf::dehaze
