#pragma once

#include <cstdint>
#include <vector>

#include "plugins/core/format.hpp"

namespace cudachunk {

/// A buffer as one strided array.
struct Description {
  SampleType type = SampleType::kUint8;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;  ///< In bytes.
  std::size_t offset = 0;             ///< Of the first sample.
};

/// What fixed caps say of a buffer, with the layout of its metas. Empty for media that are not raw.
[[nodiscard]] std::optional<Format> format_of(const GstCaps* caps, GstBuffer* buffer);

/// Data that is no such array, as subsampled video or 24-bit audio, is described as bytes.
/// @throws FormatError if `size` bytes do not fit the format.
[[nodiscard]] Description describe(const std::optional<Format>& format, GstBuffer* buffer,
                                   std::size_t size);

}  // namespace cudachunk
