#pragma once

#include <span>

#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

/// Enqueues their packed copy. Unless the items are packed, the samples are whole ones of them.
void pack_samples(Stream& stream, const Items& items, Interval samples, std::uint8_t* to);

/// Stands between the items of one pad and an operation that wants them packed and aligned. It
/// copies only what is not so already: padded video, planar audio, and pieces of several chunks.
class Packer {
 public:
  Packer() = default;
  Packer(const std::shared_ptr<Device>& device, Layout packed)
      : packed_{std::move(packed)}, space_{device} {}

  [[nodiscard]] const Layout& layout() const noexcept { return packed_; }

  /// Those items of the samples in `stretches`. They last until the next call.
  [[nodiscard]] Items pack(Stream& stream, std::span<const Stretch> stretches, Interval items);

  /// Where to write what unpack() then puts into `output`.
  [[nodiscard]] Items room_for(Stream& stream, const Items& output);
  void unpack(Stream& stream, const Items& packed, const Items& output) const;

 private:
  [[nodiscard]] Items items_at(std::uint8_t* data, std::size_t count) const;

  Layout packed_;
  Workspace space_;
};

}  // namespace cudachunk::kernels
