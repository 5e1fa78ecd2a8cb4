// The meta that tells where each frame of a buffer came from, and how it was placed. Copies of the
// buffer keep it.
#pragma once

#include <gst/cudachunk/cudachunk.h>

#include <deque>
#include <span>
#include <vector>

#include "kernels/operations/interval.hpp"
#include "kernels/picture.hpp"

namespace cudachunk {

using FrameRecord = GstCudaChunkFrame;

void add_frame_records(GstBuffer* buffer, std::vector<FrameRecord> records);

/// Empty without the meta.
[[nodiscard]] std::span<const FrameRecord> frame_records(GstBuffer* buffer);

/// That of a video frame which becomes a tensor. It keeps the source and the number that it has
/// been given upstream, if any.
[[nodiscard]] FrameRecord record_of(GstBuffer* frame, unsigned source, std::uint64_t number,
                                    const Fitting& fitting);

/// The records of a run's items, until the batches of their results leave.
class WaitingRecords {
 public:
  /// `records` are those of `count` items from `first` on; a clip has several.
  void add(std::uint64_t first, std::size_t count, std::span<const FrameRecord> records);
  /// Those of the `taken` among a buffer's `count` items, if each has as many.
  void add(std::uint64_t first, GstBuffer* buffer, std::size_t count, kernels::Interval taken);
  /// Empty unless each of these items has some. Earlier items are forgotten.
  [[nodiscard]] std::vector<FrameRecord> take(std::uint64_t first, std::size_t count);

 private:
  std::deque<std::pair<std::uint64_t, FrameRecord>> records_;  // Each after its item's number.
};

}  // namespace cudachunk
