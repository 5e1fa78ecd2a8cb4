#pragma once

#include "kernels/runtime/device.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// While it lives, a filesrc that is linked to `sink_pad` and was left at its default of 4 KiB
/// reads whole chunks, which it puts straight into pinned memory.
///
/// Pull mode would give the same speed, but takes seeks, flushes and probes away from filesrc.
class LargeReads : Immovable {
 public:
  LargeReads(GstPad* sink_pad, std::size_t chunk_bytes);
  ~LargeReads();

  [[nodiscard]] bool has_source() const noexcept { return source_ != nullptr; }

 private:
  ObjectPtr<GstElement> source_;
  guint blocksize_ = 0;
};

}  // namespace cudachunk
