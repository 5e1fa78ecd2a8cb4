#pragma once

#include <memory>
#include <span>

#include "kernels/formats/npy/array.hpp"
#include "kernels/runtime/block_pool.hpp"

namespace cudachunk::kernels {

/// Device memory that only one stream uses, so that it needs no log.
class Workspace {
 public:
  Workspace() = default;
  explicit Workspace(std::shared_ptr<Device> device) : device_{std::move(device)} {}

  /// Room for `count` values. Growing loses the contents, and waits for the stream.
  template <class T>
  [[nodiscard]] T* reserve(Stream& stream, std::size_t count) {
    return reinterpret_cast<T*>(reserve_bytes(stream, count * sizeof(T)));
  }

  [[nodiscard]] std::size_t capacity() const noexcept { return block_ ? block_->capacity() : 0; }

  /// Holds the values. For set-up, as is the next: they wait.
  template <class T>
  [[nodiscard]] const T* fill(Stream& stream, const std::vector<T>& values) {
    T* to = reserve<T>(stream, values.size());
    const auto bytes = std::as_bytes(std::span{values});
    device_->copy_now(reinterpret_cast<std::byte*>(to), bytes.data(), bytes.size());
    return to;
  }
  /// Holds finite coefficients, times `gain`, as floats of `parts` each.
  [[nodiscard]] const float* fill(Stream& stream, const npy::Array& array, int parts, float gain);

 private:
  std::byte* reserve_bytes(Stream& stream, std::size_t bytes);

  std::shared_ptr<Device> device_;
  std::unique_ptr<Block> block_;
};

/// @throws UserError, which names the array, unless `bytes` for each of its samples fit the device.
void check_fits(const npy::Array& array, std::size_t bytes, const Device& device);

}  // namespace cudachunk::kernels
