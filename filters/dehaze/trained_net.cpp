// SPDX-License-Identifier: LGPL-2.1-or-later
// The net's weights, compiled once.
#include <algorithm>

#include "filters/dehaze/net_weights.h"

namespace cf::dehaze {
namespace {

template <int Inputs, int Outputs>
constexpr LayerByOutput<Inputs, Outputs> by_output(const Layer<Inputs, Outputs>& layer) {
    LayerByOutput<Inputs, Outputs> result{};
    constexpr int at_once = Inputs / LayerByOutput<Inputs, Outputs>::fours;
    for (int o = 0; o < Outputs; o++) {
        for (int i = 0; i < Inputs; i++) {
            const float weight = layer.weights[i][o];
            result.thousandths[i / at_once][o][i % at_once] =
                static_cast<int16_t>(1000 * weight + (weight < 0 ? -0.5f : 0.5f));
        }
        result.biases[o] = layer.biases[o];
    }
    return result;
}

constexpr NetByOutput by_output(const Net& net) {
    NetByOutput result{by_output(net.spots),
                       by_output(net.quarters),
                       by_output(net.region),
                       by_output(net.frame),
                       by_output(net.hidden),
                       by_output(net.answer),
                       {}};
    for (int vote = 0; vote < votes; vote++)
        std::ranges::copy(net.leanings[vote], result.leanings[vote]);
    return result;
}

} // namespace

constinit const Net trained_net = net_weights;
constinit const NetByOutput trained_net_by_output = by_output(net_weights);

} // namespace cf::dehaze
