// guided_cuda: its memory, and the launches for each component.
#include "filters/avfilter/cuda_filter.h"
#include "filters/avfilter/define_filter.h"
#include "filters/guided/options.h"

CF_DECLARE_PTX(guided_passes)

namespace cf::guided {
namespace {

// A component as gray, with gaps between its samples if others are interleaved with it.
Image samples_of(const Image& image, int c) {
    Image gray = component_image(image, c);
    gray.format.pixel_samples = image.format.step(c);
    gray.format.position[0] = image.format.position[c];
    return gray;
}

// All that the plane of a component holds, as gray.
Image plane_of(const Image& image, int c) {
    Image gray = component_image(image, c);
    gray.width *= image.format.step(c);
    return gray;
}

Extent row_strips(const Image& image) {
    return tiles_over(image, row_threads * quad, 1);
}

class GuidedCuda final : public CudaFilter {
public:
    using Options = guided::Options;
    static constexpr const AVOption* option_table = guided::option_table;

    GuidedCuda(AVFilterContext* context, const Options& options)
        : CudaFilter(context), options_(options) {}

private:
    int add_inputs() override {
        CF_TRY(add_input("source"));
        return options_.guidance ? add_input("guidance") : 0;
    }

    bool accepts(const Format& format) const override { return !format.is_float(); }
    const char* accepted_formats() const override { return integer_formats; }
    int configure(Geometry& /*output*/) override {
        return options_.guidance ? require_same_format(1) : 0;
    }

    int sub() const { return options_.mode == Mode::fast ? options_.sub : 1; }
    bool is_filtered(const Format& format, int c) const {
        const bool exists =
            c == alpha_component ? format.has_alpha : c < format.colour_components();
        return exists && (options_.planes >> c & 1);
    }
    bool is_gathered(const Format& format, int c) const { return sub() > 1 || format.step(c) > 1; }
    bool has_self_lines(const Format& format) const {
        return !options_.guidance && sub() == 1 && format.depth <= max_self_depth;
    }

    int prepare(const Geometry& picture) override {
        CF_TRY(module_.load(guided_passes_ptx()));
        CF_TRY(module_.find("guided_gather", gather_));
        CF_TRY(module_.find("guided_fit_self8", fit_self_[0]));
        CF_TRY(module_.find("guided_fit_self16", fit_self_[1]));
        CF_TRY(module_.find("guided_fit_pair8", fit_pair_[0]));
        CF_TRY(module_.find("guided_fit_pair16", fit_pair_[1]));
        CF_TRY(module_.find("guided_refine_self", refine_self_));
        CF_TRY(module_.find("guided_refine_pair", refine_pair_));
        CF_TRY(module_.find("guided_tangents", find_tangents_));
        CF_TRY(module_.find("guided_enlarge", enlarge_));

        const Image image{
            .width = picture.width, .height = picture.height, .format = picture.format()};
        for (int c = 0; c < 4; c++)
            if (is_filtered(image.format, c))
                CF_TRY(reserve_for(image, c));
        return 0;
    }

    int reserve_for(const Image& image, int c) {
        const size_t cells = area(align_up(ceil_div(image.component_width(c), sub()), quad),
                                  ceil_div(image.component_height(c), sub()));
        CF_TRY(has_self_lines(image.format) ? self_lines_.reserve(cells) : lines_.reserve(cells));
        if (sub() > 1)
            CF_TRY(tangents_.reserve(cells));
        if (is_gathered(image.format, c))
            for (unsigned i = 0; i < context()->nb_inputs; i++)
                CF_TRY(gathered_[i].reserve(cells));
        return 0;
    }

    int filter(std::span<Picture> inputs) override {
        const Image& input = inputs[0].image;
        const Format& format = input.format;
        Picture output;
        CF_TRY(new_output(inputs[0], output));
        for (int c = 0; c < 4; c++) {
            if (format.owns_plane(c) && (!is_filtered(format, c) || format.step(c) > 1))
                CF_TRY(copy(plane_of(input, c), plane_of(output.image, c)));
            if (is_filtered(format, c))
                CF_TRY(filter_component(inputs, output.image, c));
        }
        return emit(inputs[0], std::move(output));
    }

    // Replaces `samples` with the copy that the box sums can read.
    int gather(Image& samples, const DeviceBuffer<uint16_t>& buffer) const {
        Image dense{
            .data = {reinterpret_cast<uint8_t*>(buffer.data())},
            .width = ceil_div(samples.width, sub()),
            .height = ceil_div(samples.height, sub()),
            .format = {.sample_bytes = 2, .depth = samples.format.depth, .pixel_samples = 1}};
        dense.pitch[0] = align_up(dense.width, quad) * dense.format.sample_bytes;
        CF_TRY(device().launch(gather_, row_strips(dense), {row_threads}, {samples, dense, sub()}));
        samples = dense;
        return 0;
    }

    int filter_component(std::span<Picture> inputs, const Image& output, int c) const {
        Image sources[2];
        for (size_t i = 0; i < inputs.size(); i++) {
            sources[i] = samples_of(inputs[i].image, c);
            if (is_gathered(output.format, c))
                CF_TRY(gather(sources[i], gathered_[i]));
        }
        const Image& input = sources[0];
        const bool self = has_self_lines(output.format);
        const int stride = align_up(input.width, quad);
        const int blocks =
            (self ? self_blocks_per_sm : pair_blocks_per_sm) * device().multiprocessors();
        const double peak = input.format.max_code() / (input.format.max_code() + 1.0);
        const Args args{input,
                        sources[inputs.size() - 1],
                        split_box(input.width, input.height, max(options_.radius / sub(), 1),
                                  box_threads, quad, blocks),
                        static_cast<float>(options_.eps * peak * peak),
                        self_lines_.plane(stride),
                        lines_.plane(stride),
                        samples_of(output, c),
                        sub(),
                        tangents_.plane(stride),
                        samples_of(inputs.back().image, c)};

        const auto sum_boxes = [&](Kernel<Args> kernel) {
            return device().launch(kernel, blocks_of(args.box), {box_threads}, args);
        };
        CF_TRY(sum_boxes((self ? fit_self_ : fit_pair_)[input.format.sample_bytes - 1]));
        if (sub() == 1)
            return sum_boxes(self ? refine_self_ : refine_pair_);
        CF_TRY(sum_boxes(find_tangents_));
        return device().launch(enlarge_, row_strips(args.output), {row_threads}, args);
    }

    const Options& options_;
    Module module_{device()};
    Kernel<GatherArgs> gather_;
    Kernel<Args> fit_self_[2], fit_pair_[2]; // for samples of one byte and of two
    Kernel<Args> refine_self_, refine_pair_, find_tangents_, enlarge_;

    DeviceBuffer<uint32_t> self_lines_{device()};
    DeviceBuffer<Line> lines_{device()};
    DeviceBuffer<Tangent> tangents_{device()};
    DeviceBuffer<uint16_t> gathered_[2]{DeviceBuffer<uint16_t>{device()},
                                        DeviceBuffer<uint16_t>{device()}};
};

} // namespace
} // namespace cf::guided

CF_DEFINE_FILTER(guided_cuda, cf::guided::GuidedCuda,
                 "Smooth but keep edges with a guided filter, using CUDA.",
                 AVFILTER_FLAG_DYNAMIC_INPUTS | AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
