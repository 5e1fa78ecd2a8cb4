// Making and reading test data.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <vector>

#include "plugins/gobject/owned.hpp"

namespace cudachunk::test {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = kKiB * kKiB;

/// Every call gives other data, so that stale memory cannot pass for a result.
[[nodiscard]] Bytes random_bytes(std::size_t size);
[[nodiscard]] Bytes random_bytes(std::size_t size, std::uint64_t seed);
/// Finite float32 values.
[[nodiscard]] Bytes random_floats(std::size_t count);

template <class T>
[[nodiscard]] Bytes bytes_of(const std::vector<T>& values) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(values.data());
  return {first, first + values.size() * sizeof(T)};
}

template <class T>
[[nodiscard]] std::vector<T> values_of(ByteView bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

[[nodiscard]] BufferPtr buffer_of(ByteView bytes);
/// A buffer over `bytes`, which must outlive it.
[[nodiscard]] BufferPtr buffer_over(ByteView bytes);
[[nodiscard]] Bytes bytes_of(GstBuffer* buffer);
[[nodiscard]] Bytes bytes_of(const std::vector<BufferPtr>& buffers);
[[nodiscard]] std::vector<std::size_t> sizes_of(const std::vector<BufferPtr>& buffers);

/// A sink's handler that collects all bytes.
[[nodiscard]] std::function<void(GstBuffer*)> append_to(Bytes& bytes);

/// A buffer's bytes, without a copy.
class Mapped {
 public:
  explicit Mapped(GstBuffer* buffer, GstMapFlags flags = GST_MAP_READ);
  Mapped(const Mapped&) = delete;
  Mapped& operator=(const Mapped&) = delete;
  ~Mapped() { gst_buffer_unmap(buffer_, &map_); }

  [[nodiscard]] std::span<std::uint8_t> bytes() const { return {map_.data, map_.size}; }

 private:
  GstBuffer* buffer_;
  GstMapInfo map_{};
};

}  // namespace cudachunk::test
