// Views of a stream's items in device memory. Kernels take them by value.
#pragma once

#include "kernels/encoding.hpp"

namespace cudachunk {
struct Layout;
}

namespace cudachunk::kernels {

/// Consecutive items. Each sample of an item is one of its `channels`, in row-major order; the
/// samples of video are found through the planes of `layout` instead.
struct Items {
  [[nodiscard]] CUDACHUNK_SHARED std::uint8_t* at(std::size_t item, std::size_t channel) const {
    return data + item * item_stride + channel * channel_stride;
  }

  /// `part` is 0, or 1 for the imaginary one, which real samples have as 0.
  template <class T>
  [[nodiscard]] CUDACHUNK_SHARED T value(std::size_t item, std::size_t channel, int part) const {
    return part < encoding.parts ? decode<T>(encoding, at(item, channel) + part * encoding.bytes)
                                 : 0;
  }

  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data);
  }

  [[nodiscard]] Items slice(std::size_t first, std::size_t length) const {
    Items part = *this;
    part.data = at(first, 0);
    part.count = length;
    return part;
  }

  /// Whether they lie in order and without gaps, from a multiple of `alignment` on.
  [[nodiscard]] bool is_dense(std::size_t alignment) const {
    const std::size_t sample = encoding.sample_bytes();
    return item_stride == channels * sample && (channels == 1 || channel_stride == sample) &&
           reinterpret_cast<std::uintptr_t>(data) % alignment == 0;
  }

  /// Whether a library can read them as they lie: as such floats.
  [[nodiscard]] bool is_plain(std::size_t alignment) const {
    return encoding.kind == Encoding::Kind::kFloat && encoding.bytes == 4 && !encoding.big_endian &&
           is_dense(alignment);
  }

  std::uint8_t* data = nullptr;
  Encoding encoding;
  std::size_t count = 0;
  std::size_t channels = 1;
  std::size_t item_stride = 0;  ///< In bytes, as is the next.
  std::size_t channel_stride = 0;
  const Layout* layout = nullptr;  ///< Of one item. Only the host may follow it, while enqueuing.
};

/// A chunk's items, and before them those that the stage has held from earlier chunks. An item's
/// number counts from the chunk's first, so the held ones have negative numbers.
struct Window : Items {
  /// Null outside both.
  [[nodiscard]] CUDACHUNK_SHARED const std::uint8_t* find(std::int64_t item,
                                                          std::size_t channel) const {
    const auto number = static_cast<std::size_t>(item);
    if (item >= 0) return number < count ? at(number, channel) : nullptr;
    const auto age = static_cast<std::size_t>(-item);
    if (age > held_count) return nullptr;
    return held + ((held_count - age) * channels + channel) * encoding.sample_bytes();
  }

  /// As value(), and 0 before the start of a run and after its end.
  [[nodiscard]] CUDACHUNK_SHARED float padded(std::int64_t item, std::size_t channel,
                                              int part) const {
    const std::uint8_t* sample = part < encoding.parts ? find(item, channel) : nullptr;
    return sample != nullptr ? decode<float>(encoding, sample + part * encoding.bytes) : 0;
  }

  [[nodiscard]] Items held_items() const {
    const std::size_t sample = encoding.sample_bytes();
    return {held, encoding, held_count, channels, channels * sample, sample, layout};
  }

  /// Of a tensor: the same samples, each an item of its own.
  [[nodiscard]] Window flattened() const {
    const std::size_t sample = encoding.sample_bytes();
    return {{data, encoding, count * channels, 1, sample, sample}, held, held_count * channels};
  }

  std::uint8_t* held = nullptr;  ///< Dense, and in the same encoding.
  std::size_t held_count = 0;
};

}  // namespace cudachunk::kernels
