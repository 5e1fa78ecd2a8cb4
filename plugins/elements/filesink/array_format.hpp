#pragma once

#include <string>
#include <vector>

#include "kernels/formats/npy/header.hpp"
#include "plugins/format/format.hpp"

namespace cudachunk {

/// A stream as one NumPy array, whose first axis counts the items.
class ArrayFormat {
 public:
  /// A batch of frames adds its frames as items, so that a short last one fits.
  /// @throws FormatError, with the remedy, for what NumPy has no array for.
  ArrayFormat(const GstCaps* caps, bool batches);

  /// The audio and video that it takes, and all tensors, in any memory.
  [[nodiscard]] static CapsPtr caps();

  /// @throws FormatError unless data of `other` can follow ours.
  void check_followed_by(const ArrayFormat& other) const;

  [[nodiscard]] SampleType type() const noexcept { return type_; }
  [[nodiscard]] const Shape& item() const noexcept { return item_; }
  [[nodiscard]] std::size_t item_bytes() const;
  [[nodiscard]] std::string item_name() const { return unit_name(format_); }

  /// That of a .npy file, for the whole items in `bytes` of data. Its length is always the same.
  [[nodiscard]] std::string header(std::uint64_t bytes) const;

  /// Whether the buffers are video, whose rows pack() must first put together.
  [[nodiscard]] bool needs_packing() const noexcept {
    return std::holds_alternative<GstVideoInfo>(format_);
  }
  [[nodiscard]] std::vector<std::byte> pack(GstBuffer* frame) const;

 private:
  Format format_;
  SampleType type_;
  Shape item_;
};

}  // namespace cudachunk
