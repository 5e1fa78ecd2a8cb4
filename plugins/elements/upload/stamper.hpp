// The timestamps, offsets, flags and metas of chunks that are cut from a run of buffers.
#pragma once

#include <cstdint>
#include <span>

#include "plugins/format/format.hpp"

namespace cudachunk {

/// Bytes `begin` to `end` of a buffer of `size` bytes, which starts at `position` in the stream.
struct Extent {
  GstBuffer* buffer;
  std::uint64_t position;
  std::size_t size;
  std::size_t begin;
  std::size_t end;
};

/// Works out the times and offsets of chunks. Audio has an exact time for every frame; other
/// streams have times only where their buffers start and end.
class Stamper {
 public:
  explicit Stamper(const Format& format);

  /// Whether `next` may share a chunk with the buffer of `last`.
  [[nodiscard]] bool continues(const Extent& last, GstBuffer* next) const;

  /// A buffer without memory for the chunk that consists of `extents`.
  [[nodiscard]] BufferPtr stamp(std::span<const Extent> extents) const;

  /// How many bytes of buffers like this one are worth merging.
  [[nodiscard]] std::size_t worth_merging(GstBuffer* buffer) const;

  /// Whether bytes before and after a DISCONT are unrelated, so that no unit may straddle it.
  [[nodiscard]] bool breaks_at_discont() const noexcept { return rate_ != 0; }

 private:
  [[nodiscard]] std::uint64_t units_before(const Extent& extent, std::size_t at) const;
  [[nodiscard]] GstClockTime time_at(const Extent& extent, std::size_t at,
                                     GstClockTime start) const;
  [[nodiscard]] std::uint64_t offset_at(const Extent& extent, std::size_t at) const;
  [[nodiscard]] GstClockTime duration_of(std::span<const Extent> extents, GstClockTime pts) const;

  std::size_t unit_;
  int rate_ = 0;           // Of audio.
  bool has_rate_ = false;  // Of tensors too, whose missing times the Timer fills in.
};

}  // namespace cudachunk
