#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>
#include <vrecon/core/device.hpp>
#include <vrecon/core/image.hpp>

namespace vrecon {

/// An array of plain values that lies on the CPU or on a GPU, and owns its memory. Copies are deep.
///
/// Indexing and iterating throw an Error if the values are on a GPU. Use download() or read(), which work on either
/// device.
template <class T>
class Buffer {
 public:
  Buffer() = default;

  /// The values are unspecified.
  Buffer(Device device, std::int64_t size)
      : device_(device), size_(size), capacity_(size), data_(static_cast<T*>(allocate(device, size * sizeof(T)))) {}

  Buffer(Device device, std::int64_t size, const T& value) : Buffer(device, size) { fill(0, value); }

  /// Copies values from the CPU.
  Buffer(Device device, std::span<const T> values) : Buffer(device, std::ssize(values)) {
    copy(device_, data_, Device::kCpu, values.data(), values.size_bytes());
  }

  Buffer(const Buffer& other) : Buffer(other.to(other.device_)) {}
  Buffer(Buffer&& other) noexcept { swap(other); }

  /// Also adopts the device of `other`.
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { release(device_, data_); }

  void swap(Buffer& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(data_, other.data_);
  }

  Device device() const { return device_; }
  std::int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  /// @{
  /// Returns a pointer into the device's memory, for kernels that are launched on that device. It is null for a buffer
  /// that was made empty.
  T* data() { return data_; }
  const T* data() const { return data_; }
  /// @}

  /// @{
  /// Gives access to the values from the CPU. Throws an Error if they are on a GPU.
  T* begin() { return on_host(); }
  T* end() { return on_host() + size_; }
  T& operator[](std::int64_t i) { return on_host()[i]; }
  const T* begin() const { return on_host(); }
  const T* end() const { return on_host() + size_; }
  const T& operator[](std::int64_t i) const { return on_host()[i]; }
  /// @}

  Buffer to(Device device) const {
    Buffer moved(device, size_);
    copy(device, moved.data_, device_, data_, size_ * sizeof(T));
    return moved;
  }

  /// Returns a copy of all values on the CPU.
  std::vector<T> download() const {
    if (device_ != Device::kCuda) return {data_, data_ + size_};
    std::vector<T> values(size_);
    copy(Device::kCpu, values.data(), device_, data_, size_ * sizeof(T));
    return values;
  }

  /// Returns one value. On a GPU this waits for all earlier launches.
  T read(std::int64_t i) const {
    T value;
    copy(Device::kCpu, &value, device_, data_ + i, sizeof(T));
    return value;
  }

  /// Changes the size, keeping the old values and setting the new ones to `value`. Pointers from data() may go stale.
  void resize(std::int64_t size, const T& value) {
    if (size > capacity_) {
      Buffer larger(device_, std::max(size, capacity_ + capacity_ / 2));
      copy(device_, larger.data_, device_, data_, size_ * sizeof(T));
      larger.size_ = size_;
      swap(larger);
    }
    const std::int64_t first_new = std::min(size, size_);
    size_ = size;
    fill(first_new, value);
  }

 private:
  T* on_host() const {
    if (device_ == Device::kCuda) refuse_host_access();
    return data_;
  }

  /// Sets the values from `first` to the end.
  void fill(std::int64_t first, const T& value) {
    if (first == size_) return;
    if (device_ == Device::kCuda) return cuda::fill(data_ + first, &value, sizeof(T), size_ - first);
    std::fill(data_ + first, data_ + size_, value);
  }

  Device device_ = Device::kCpu;
  std::int64_t size_ = 0, capacity_ = 0;
  T* data_ = nullptr;
};

/// An image that lies on the CPU or on a GPU, and owns its pixels.
template <class T>
struct DeviceImage {
  int width = 0;
  int height = 0;
  Buffer<T> pixels;  ///< Row after row from the top.

  DeviceImage() = default;

  /// The pixels are unspecified.
  DeviceImage(Device device, int columns, int rows) : width(columns), height(rows), pixels(device, area()) {}

  DeviceImage(Device device, int columns, int rows, const T& value)
      : width(columns), height(rows), pixels(device, area(), value) {}

  DeviceImage(Device device, const Image<T>& image)
      : width(image.width), height(image.height), pixels(device, image.pixels) {}

  Device device() const { return pixels.device(); }
  std::int64_t area() const { return std::int64_t{width} * height; }
  bool empty() const { return pixels.empty(); }
  bool contains(int x, int y) const { return view().contains(x, y); }

  /// Throws an Error if the image is on a GPU.
  T& operator()(int x, int y) { return pixels[std::int64_t{y} * width + x]; }

  const T& operator()(int x, int y) const { return pixels[std::int64_t{y} * width + x]; }

  /// Returns a view through which kernels on the image's device can read it.
  ImageView<const T> view() const { return {pixels.data(), width, height}; }

  /// Returns a view through which kernels on the image's device can write it.
  ImageView<T> span() { return {pixels.data(), width, height}; }

  DeviceImage to(Device device) const {
    DeviceImage moved;
    moved.width = width;
    moved.height = height;
    moved.pixels = pixels.to(device);
    return moved;
  }

  Image<T> download() const {
    Image<T> image;
    image.width = width;
    image.height = height;
    image.pixels = pixels.download();
    return image;
  }
};

/// Lets kernels on a device read an Image, copying it only if the device is a GPU. The image must outlive this object.
template <class T>
class DeviceImageRef {
 public:
  DeviceImageRef(Device device, const Image<T>& image) : image_(&image) {
    if (device == Device::kCuda) copy_ = {device, image};
  }

  ImageView<const T> view() const { return copy_.device() == Device::kCuda ? copy_.view() : image_->view(); }

 private:
  const Image<T>* image_;
  DeviceImage<T> copy_;
};

}  // namespace vrecon
