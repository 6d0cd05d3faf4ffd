// SPDX-License-Identifier: LGPL-2.1-or-later
// clearframe._native: the C API on DLPack arrays. _native.pyi describes it.
#include <algorithm>
#include <climits>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/c/clearframe.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace {

constexpr const char* type_names[] = {"uint8", "uint16", "float32"};
constexpr nb::dlpack::dtype types[] = {nb::dtype<uint8_t>(), nb::dtype<uint16_t>(),
                                       nb::dtype<float>()};

// Raises a failure, and passes a warning on.
int checked(int status) {
    const char* const message = clearframe_message();
    if (status < 0)
        PyErr_SetString(status == CLEARFRAME_REFUSED         ? PyExc_ValueError
                        : status == CLEARFRAME_OUT_OF_MEMORY ? PyExc_MemoryError
                                                             : PyExc_RuntimeError,
                        message);
    constexpr int users_frame = 4;
    if (status < 0 || (*message && PyErr_WarnEx(PyExc_UserWarning, message, users_frame) < 0))
        throw nb::python_error();
    return status;
}

int type_of(nb::dlpack::dtype type, const std::string& role) {
    if (type == nb::dtype<bool>() && role == "mask")
        return CLEARFRAME_UINT8;
    if (const auto* found = std::ranges::find(types, type); found != std::end(types))
        return static_cast<int>(found - types);
    constexpr const char* kinds[] = {"int", "uint", "float", "opaque", "bfloat", "complex", "bool"};
    const std::string name = type.code < std::size(kinds) ? kinds[type.code] : "float";
    throw nb::type_error(("The " + role + " holds " + name + std::to_string(type.bits) +
                          ". Convert it to uint8, uint16 or float32 (1.0 is white).")
                             .c_str());
}

nb::ndarray<nb::ro> imported(nb::handle source, const std::string& role, bool writable) {
    nb::ndarray<nb::ro> array;
    nb::ndarray<> target;
    if (writable ? nb::try_cast(source, target, false) : nb::try_cast(source, array, false))
        return writable ? nb::ndarray<nb::ro>(target) : array;
    throw nb::type_error(("The " + role + " is not " + (writable ? "a writable" : "an") +
                          " array of uint8, uint16 or float32 in this machine's byte order.")
                             .c_str());
}

// An array as a row of images.
struct Images {
    Images(nb::handle source, const std::string& role, const std::string& layout, bool writable)
        : array(imported(source, role, writable)) {
        const size_t rank = array.ndim();
        axes = rank == 2                   ? "hw"
               : rank + 1 == layout.size() ? layout.substr(1)
               : rank == layout.size()     ? layout
                                           : "";
        first.channels = axes.empty() ? 0 : extent('c');
        if (first.channels != 1 && first.channels != 3 && first.channels != 4)
            refuse_shape(role, layout);
        first.width = extent('w');
        first.height = extent('h');
        first.type = type_of(array.dtype(), role);
        for (int c = 0; c < first.channels; c++)
            first.channel[c] = {static_cast<char*>(const_cast<void*>(array.data())) +
                                    c * stride('c'),
                                stride('w'), stride('h')};
    }

    int extent(char axis) const {
        const size_t at = axes.find(axis);
        return at == std::string::npos
                   ? 1
                   : static_cast<int>(std::min<size_t>(array.shape(at), INT_MAX));
    }
    ptrdiff_t stride(char axis) const {
        const size_t at = axes.find(axis);
        return (at == std::string::npos ? 1 : array.stride(at)) * (array.dtype().bits / 8);
    }

    // One image stands for all of a batch.
    clearframe_image at(int index) const {
        clearframe_image image = first;
        for (int c = 0; c < image.channels && extent('n') > 1; c++)
            image.channel[c].data = static_cast<char*>(image.channel[c].data) + index * stride('n');
        return image;
    }

    [[noreturn]] void refuse_shape(const std::string& role, const std::string& layout) const {
        std::string shape;
        for (size_t i = 0; i < array.ndim(); i++)
            shape += (i > 0 ? ", " : "") + std::to_string(array.shape(i));
        const char* const advice =
            layout == "nhwc"   ? "H x W, H x W x C or N x H x W x C, with 1, 3 or 4 channels. For "
                                 "channels first, add layout='chw'."
            : layout == "nchw" ? "H x W, C x H x W or N x C x H x W, with 1, 3 or 4 channels."
                               : "slices x H x W.";
        throw nb::value_error(
            ("The " + role + " has the shape (" + shape + "). Give " + advice).c_str());
    }

    nb::ndarray<nb::ro> array;
    std::string axes;
    clearframe_image first{};
};

// Four arrays are the planes of one field.
clearframe_image output_at(const std::vector<Images*>& outputs, const clearframe_image& like,
                           int index) {
    clearframe_image image = outputs.at(0)->at(index);
    for (size_t c = 1; c < std::min<size_t>(outputs.size(), 4); c++)
        image.channel[image.channels++] = outputs[c]->at(index).channel[0];
    image.bits = image.type == CLEARFRAME_UINT16 ? like.bits : 0;
    image.transfer = like.transfer;
    return image;
}

class Filter {
public:
    Filter(const char* name, int device) : device_(device) {
        checked(clearframe_open(name, device, &filter_));
    }
    Filter(const Filter&) = delete;
    Filter& operator=(const Filter&) = delete;
    ~Filter() { clearframe_close(filter_); }

    void set(const char* name, const std::optional<std::string>& value) {
        checked(
            alone([&] { return clearframe_set(filter_, name, value ? value->c_str() : nullptr); }));
    }

    nb::tuple describe_output(const Images& input, std::string layout, bool is_field) {
        checked(alone([&] {
            clearframe_image first = input.first;
            // An empty batch has no memory.
            for (int c = 0; c < first.channels && input.extent('n') == 0; c++)
                first.channel[c].data = &first;
            return clearframe_describe_output(filter_, &first, &output_);
        }));
        // Gray from colour has no axis of channels, unless they come first or it is a batch.
        std::string axes = input.axes;
        if (is_field) {
            std::erase(axes, 'c');
            layout = "nhw";
        } else if (output_.channels > 1 && axes.find('c') == std::string::npos) {
            layout = layout == "nhw" ? "nhwc" : layout;
            axes = layout.substr(axes[0] == 'n' ? 0 : 1);
        } else if (output_.channels == 1 && input.first.channels > 1 && axes == "hwc") {
            axes = "hw";
        }
        nb::list shape;
        for (const char axis : axes)
            shape.append(axis == 'n'   ? input.extent('n')
                         : axis == 'h' ? output_.height
                         : axis == 'w' ? output_.width
                                       : output_.channels);
        return nb::make_tuple(shape, type_names[output_.type], layout);
    }

    int run(const std::vector<Images*>& inputs, const std::vector<Images*>& outputs,
            uintptr_t stream, bool each_alone) {
        int written = 0;
        const int status = alone([&] {
            std::vector<clearframe_image> images(inputs.size());
            for (int index = 0; index < inputs.at(0)->extent('n'); index++) {
                std::ranges::transform(inputs, images.begin(),
                                       [&](const Images* input) { return input->at(index); });
                const clearframe_image output = output_at(outputs, output_, written);
                if (each_alone)
                    clearframe_reset(filter_);
                const int result = clearframe_run(filter_, images.data(), int(images.size()),
                                                  &output, reinterpret_cast<void*>(stream));
                if (result < 0)
                    return result;
                written += result == CLEARFRAME_OK ? 1 : 0;
            }
            return 0;
        });
        checked(status);
        return written;
    }

    bool drain(const std::vector<Images*>& outputs, int index, uintptr_t stream) {
        if (index < 0 || index >= outputs.at(0)->extent('n'))
            return false;
        return checked(alone([&] {
                   const clearframe_image output = output_at(outputs, output_, index);
                   return clearframe_drain(filter_, &output, reinterpret_cast<void*>(stream));
               })) == CLEARFRAME_OK;
    }

    void reset() {
        alone([&] { clearframe_reset(filter_); });
    }

    nb::dict statistics() {
        const auto found = alone([&] {
            std::vector<std::pair<const char*, double>> all;
            for (double value = 0;
                 const char* name = clearframe_statistic_at(filter_, int(all.size()), &value);)
                all.emplace_back(name, value);
            return all;
        });
        nb::dict named;
        for (const auto& [name, value] : found)
            named[name] = value;
        return named;
    }

    // The array keeps the filter alive, and also `sources`, which queued kernels will read.
    nb::ndarray<nb::array_api> allocate(const std::vector<size_t>& shape, const std::string& type,
                                        nb::handle sources) {
        struct Loan {
            nb::object owners;
            Filter* filter;
            void* memory;
        };
        const auto dtype = types[std::ranges::find(type_names, type) - type_names];
        size_t bytes = dtype.bits / 8;
        for (const size_t extent : shape)
            bytes *= std::max<size_t>(extent, 1);
        void* memory = nullptr;
        checked(alone([&] { return clearframe_allocate(filter_, bytes, &memory); }));
        const nb::capsule owner(
            new Loan{nb::make_tuple(nb::find(this), sources), this, memory},
            [](void* pointer) noexcept {
                const auto* loan = static_cast<Loan*>(pointer);
                loan->filter->alone([&] { clearframe_free(loan->filter->filter_, loan->memory); });
                delete loan;
            });
        return {memory, shape.size(), shape.data(), owner, nullptr, dtype, nb::device::cuda::value,
                device_};
    }

    // Between an array on the host and one that allocate has made, either way.
    void transfer(const nb::ndarray<nb::ro, nb::c_contig>& from,
                  const nb::ndarray<nb::c_contig>& to) {
        const auto copy =
            to.device_type() == nb::device::cuda::value ? clearframe_upload : clearframe_download;
        const size_t bytes = std::min(from.nbytes(), to.nbytes());
        checked(alone([&] { return copy(filter_, from.data(), to.data(), bytes); }));
    }

    void order_after(uintptr_t stream) {
        checked(alone(
            [&] { return clearframe_order_after(filter_, reinterpret_cast<void*>(stream)); }));
    }

private:
    // Other Python threads run meanwhile, but none of them in this filter.
    template <class Work>
    auto alone(const Work& work) -> decltype(work()) {
        const nb::gil_scoped_release others_may_run;
        const std::lock_guard lock(mutex_);
        return work();
    }

    std::mutex mutex_;
    clearframe_filter* filter_ = nullptr;
    int device_;
    clearframe_image output_{}; // as last described
};

} // namespace

NB_MODULE(_native, module) {
    // A thread's cached filters may outlive the interpreter.
    nb::set_leak_warnings(false);

    module.def("version", clearframe_version);
    module.def("options", [](const char* name) {
        nb::dict help;
        for (int i = 0; clearframe_option_at(name, i).name; i++)
            help[clearframe_option_at(name, i).name] = clearframe_option_at(name, i).help;
        return help;
    });

    nb::class_<Images>(module, "Images")
        .def(nb::init<nb::handle, const std::string&, const std::string&, bool>())
        .def_ro("axes", &Images::axes)
        .def_prop_ro("count", [](const Images& images) { return images.extent('n'); })
        .def("tag", [](Images& images, int bits, int transfer) {
            images.first.bits = bits;
            images.first.transfer = transfer;
        });

    nb::class_<Filter>(module, "Filter")
        .def(nb::init<const char*, int>())
        .def("set", &Filter::set, "name"_a, "value"_a.none())
        .def("describe_output", &Filter::describe_output)
        .def("run", &Filter::run)
        .def("drain", &Filter::drain)
        .def("reset", &Filter::reset)
        .def("statistics", &Filter::statistics)
        .def("allocate", &Filter::allocate, "shape"_a, "type"_a, "sources"_a.none())
        .def("transfer", &Filter::transfer)
        .def("order_after", &Filter::order_after);
}
