#include "gst-tests/support/data.hpp"

#include <algorithm>
#include <atomic>
#include <random>
#include <stdexcept>

namespace cudachunk::test {

Bytes random_bytes(std::size_t size) {
  static std::atomic<std::uint64_t> seed{1};
  return random_bytes(size, seed++);
}

Bytes random_bytes(std::size_t size, std::uint64_t seed) {
  std::mt19937_64 random{seed};
  Bytes bytes(size + sizeof(std::uint64_t));
  for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
    const std::uint64_t word = random();
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  bytes.resize(size);
  return bytes;
}

Bytes random_floats(std::size_t count) {
  Bytes bytes = random_bytes(count * sizeof(float));
  for (std::size_t top = 3; top < bytes.size(); top += sizeof(float)) {
    bytes[top] = static_cast<std::uint8_t>((bytes[top] & 0x87) | 0x40);  // From 2 to 2^17.
  }
  return bytes;
}

BufferPtr buffer_of(ByteView bytes) {
  return BufferPtr{bytes.empty() ? gst_buffer_new()
                                 : gst_buffer_new_memdup(bytes.data(), bytes.size())};
}

BufferPtr buffer_over(ByteView bytes) {
  return BufferPtr{gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY,
                                               const_cast<std::uint8_t*>(bytes.data()),
                                               bytes.size(), 0, bytes.size(), nullptr, nullptr)};
}

Bytes bytes_of(GstBuffer* buffer) {
  const Mapped mapped{buffer};
  return {mapped.bytes().begin(), mapped.bytes().end()};
}

Bytes bytes_of(const std::vector<BufferPtr>& buffers) {
  Bytes all;
  for (const BufferPtr& buffer : buffers) {
    const Mapped mapped{buffer.get()};
    all.insert(all.end(), mapped.bytes().begin(), mapped.bytes().end());
  }
  return all;
}

std::vector<std::size_t> sizes_of(const std::vector<BufferPtr>& buffers) {
  std::vector<std::size_t> sizes(buffers.size());
  std::ranges::transform(buffers, sizes.begin(),
                         [](const BufferPtr& buffer) { return gst_buffer_get_size(buffer.get()); });
  return sizes;
}

std::function<void(GstBuffer*)> append_to(Bytes& bytes) {
  return [&bytes](GstBuffer* buffer) {
    const Mapped mapped{buffer};
    bytes.insert(bytes.end(), mapped.bytes().begin(), mapped.bytes().end());
  };
}

Mapped::Mapped(GstBuffer* buffer, GstMapFlags flags) : buffer_{buffer} {
  if (!gst_buffer_map(buffer, &map_, flags)) throw std::runtime_error{"Cannot map a buffer"};
}

}  // namespace cudachunk::test
