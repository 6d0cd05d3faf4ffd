// SPDX-License-Identifier: LGPL-2.1-or-later
// What the CPU and a GPU have in common, as places where an algorithm runs: memory and a log.
#pragma once

#include "filters/core/image.h"
#include "filters/core/status.h"

namespace cf {

class Processor {
public:
    explicit Processor(Log log) : log_(log) {}
    Processor(const Processor&) = delete;
    Processor& operator=(const Processor&) = delete;

    const Log& log() const { return log_; }

    // Between images of one format and size.
    virtual int copy(const Image& from, const Image& to) = 0;
    virtual int clear(const Image& image) = 0;
    // From host memory, which may be reused at once.
    virtual int upload(const void* from, void* to, size_t bytes) = 0;
    // To host memory. It waits for the work before it.
    virtual int download(const void* from, void* to, size_t bytes) = 0;
    virtual int wait() = 0;

    // Where both images have one.
    int copy_alpha_plane(const Image& from, const Image& to) {
        if (!from.format.owns_plane(alpha_component) || !to.format.owns_plane(alpha_component))
            return 0;
        return copy(component_image(from, alpha_component), component_image(to, alpha_component));
    }

protected:
    ~Processor() = default;

private:
    template <class T>
    friend class Buffer;

    virtual int allocate(size_t bytes, void*& memory) = 0;
    virtual int release(void* memory) = 0;

    Log log_;
};

// Uninitialised memory of one processor, which must outlive it and be idle when it is destroyed.
template <class T>
class Buffer {
public:
    Buffer() = default;
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer() {
        if (memory_)
            owner_->release(memory_);
    }

    // Keeps the contents unless it has to grow. A failure to grow changes nothing.
    int reserve(Processor& on, size_t count) {
        if (count <= capacity_)
            return 0;
        void* larger = nullptr;
        CF_TRY(on.allocate(count * sizeof(T), larger));
        void* const smaller = memory_;
        owner_ = &on;
        memory_ = larger;
        capacity_ = count;
        if (!smaller)
            return 0;
        const int idle = on.wait();
        return min(idle, on.release(smaller));
    }

    T* data() const { return static_cast<T*>(memory_); }
    Plane<T> plane(int stride) const { return {data(), stride}; }

private:
    Processor* owner_ = nullptr;
    void* memory_ = nullptr;
    size_t capacity_ = 0;
};

// An image in a processor's own memory, with the rows that kernels need.
class OwnedImage {
public:
    int reserve(Processor& on, Size size, const Format& format) {
        constexpr int alignment = 64;
        Image image{
            .width = align_up(size.width, gpu_row_pixels), .height = size.height, .format = format};
        size_t starts[4] = {};
        size_t bytes = 0;
        for (int c = 0; c < 4; c++) {
            const bool owns = format.owns_plane(c);
            starts[c] = owns ? bytes : starts[c - 1];
            image.pitch[c] = owns ? align_up(row_bytes(image, c), alignment) : image.pitch[c - 1];
            bytes += owns ? area(image.pitch[c], image.component_height(c)) : 0;
        }
        CF_TRY(memory_.reserve(on, bytes));
        for (int c = 0; c < 4; c++)
            image.data[c] = memory_.data() + starts[c];
        image.width = size.width;
        image_ = image;
        return 0;
    }

    const Image& image() const { return image_; }

private:
    Buffer<uint8_t> memory_;
    Image image_{};
};

} // namespace cf
