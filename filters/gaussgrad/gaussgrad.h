// SPDX-License-Identifier: LGPL-2.1-or-later
// The gradient of an image, or of a volume that comes slice by slice, under a Gaussian.
#pragma once

#include <type_traits>

#include "filters/core/options.h"
#include "filters/gaussgrad/cpu.h"
#include "filters/gaussgrad/cuda.h"

namespace cf::gaussgrad {

// Any unit of length fits between these, and taps stay well within a float's range.
constexpr double least_length = 1e-9;
constexpr double greatest_length = 1e9;

struct Params {
    double sigma = 1;              // in the units of `spacing`
    double spacing[3] = {1, 1, 1}; // the size of a sample along x, y and z
    bool spacing_lacks_z = false;
    int dims = 2;
    KernelKind kernel = KernelKind::separable;
    double threshold = not_given; // in the input's codes
    bool mask = false;            // each slice comes with one
    double gain = 1;
    Output output = Output::magnitude;
};

int parse_spacing(Params& params, const char* text, const Log& log);

inline constexpr Option options[] = {
    number_option<&Params::sigma>("sigma",
                                  "set the Gaussian's standard deviation, in the units of spacing",
                                  least_length, greatest_length),
    text_option<Params, parse_spacing>("spacing",
                                       "set the size of a sample: one number, x|y or x|y|z", "1"),
    number_option<&Params::dims>(
        "dims", "set 2 to filter each frame alone, or 3 for the slices of a volume", 2, 3)
        .fixed(),
    choice_option<&Params::kernel>(
        "kernel", "set the taps",
        {{"separable", "the true gradient of the smoothed image", KernelKind::separable},
         {"ibis", "the numbers of Ibis: negated, scaled, and not smoothed across the axis",
          KernelKind::ibis}}),
    number_option<&Params::threshold>("threshold",
                                      "mark gradients that use a sample below this as unreliable",
                                      not_given, -not_given)
        .naming({{"none", "mark nothing", not_given}}),
    flag_option<&Params::mask>("mask", "take a second input, and compute only where it is not zero")
        .fixed(),
    number_option<&Params::gain>("gain", "scale the magnitude in the picture outputs", 0, 1e9),
    choice_option<&Params::output>(
        "output", "set what comes out",
        {{"magnitude", "the gradient's length, as gray", Output::magnitude},
         {"direction", "its direction as a hue, and its length as brightness", Output::direction},
         {"field", "its components and their reliability, as gbrapf32", Output::field}})
        .fixed(),
};

int check(const Params& params, const Log& log);
Axes axes_for(const Params& params);

// Where a slice's result goes. A magnitude has the input's format, a direction any colour format,
// and a field four planes of floats.
struct Destination {
    Image image;
    Colour colour;
    Colour input_colour; // of that slice
};

Target aim_at(const Params& params, const Destination& destination, const Mask& mask);

// A slice's result is due once delay() more have come in. In 2D, that is at once.
template <class On>
class Gaussgrad {
public:
    explicit Gaussgrad(On& on) : on_(on), passes_(on, axes_) {}

    int delay() const { return volume_.radius(); }
    int held() const { return volume_.held(); }
    bool can_continue_at(Size size) const { return held() == 0 || volume_.fits(size); }

    // Needs can_continue_at(size).
    int prepare(Size size, const Params& params) {
        const Axes axes = axes_for(params);
        if (held() > 0 && delay() != axes.z.radius)
            return on_.log().refuse("The slices that the kernel spans cannot change within a "
                                    "volume. Set sigma, spacing and kernel before the first "
                                    "slice.\n");
        params_ = params;
        axes_ = axes;
        Volume next = held() > 0 ? volume_ : Volume(size, axes.z.radius, params.mask);
        CF_TRY(passes_.prepare(next));
        volume_ = next;
        return 0;
    }

    // While held() < delay(): takes a slice in.
    int hold(const Image& input, const Mask& mask) {
        CF_TRY(receive(mask));
        return passes_.keep(input, volume_.newest());
    }

    // After that: takes a slice in, and gives the result of the oldest.
    int process(const Image& input, const Mask& mask, const Destination& destination) {
        if (passes_.is_direct())
            return passes_.filter_direct(input, aim_at(params_, destination, mask));
        CF_TRY(receive(mask));
        return send(&input, destination);
    }

    // At the volume's end, while held() > 0: gives the result of the oldest slice.
    int drain(const Destination& destination) {
        const int status = send(nullptr, destination);
        if (held() == 0)
            reset();
        return status;
    }

    // The next slice begins a new volume.
    void reset() { volume_.received = volume_.sent = 0; }

private:
    float& mask_black(int64_t slice) { return mask_blacks_[slice % (max_radius + 1)]; }

    int receive(const Mask& mask) {
        if (params_.mask) {
            CF_TRY(passes_.keep(mask.image, volume_.mask(volume_.received)));
            mask_black(volume_.received) = mask.black;
        }
        volume_.received++;
        return 0;
    }

    int send(const Image* newest, const Destination& destination) {
        Mask mask{};
        if (params_.mask)
            mask = {volume_.as_image(volume_.mask(volume_.sent)), mask_black(volume_.sent)};
        const int status = passes_.filter_kept(volume_, newest, aim_at(params_, destination, mask));
        volume_.sent++;
        return status;
    }

    On& on_;
    Params params_;
    Axes axes_{};
    Volume volume_;
    float mask_blacks_[max_radius + 1] = {};
    std::conditional_t<On::is_cpu, CpuPasses, GpuPasses> passes_;
};

} // namespace cf::gaussgrad
