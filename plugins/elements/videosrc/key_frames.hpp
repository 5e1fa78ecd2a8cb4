#pragma once

#include <set>
#include <vector>

#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// Keeps from the decoder what lies before the last key frame up to some time. Unlike a seek, it
/// counts those frames, so the later ones have their numbers whatever the frame rate does.
class KeyFrameSearch {
 public:
  /// With 0, nothing is skipped.
  explicit KeyFrameSearch(GstClockTime earliest) : earliest_{earliest}, is_over_{earliest == 0} {}

  /// Takes the caps, before the frames.
  void set_caps(const GstCaps* caps);
  /// Takes each encoded frame, and returns those to decode now. `time` is its stream time.
  [[nodiscard]] std::vector<BufferPtr> add(BufferPtr frame, GstClockTime time);
  /// Skips no more, and returns what it held.
  [[nodiscard]] std::vector<BufferPtr> end();
  [[nodiscard]] bool holds_frames() const noexcept { return !held_.empty(); }

  /// The frames before this time have been counted, though a few may still come out of the decoder.
  [[nodiscard]] GstClockTime counted_until() const noexcept { return key_time_; }
  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }

 private:
  GstClockTime earliest_;
  bool is_over_;
  bool has_codec_data_ = false;
  bool needs_header_ = false;  // Decoding can start only where the stream repeats its parameters.
  GstClockTime key_time_ = 0;
  std::uint64_t count_ = 0;
  std::vector<BufferPtr> held_;       // From that key frame on.
  std::set<GstClockTime> uncounted_;  // The times of those that are shown.
};

}  // namespace cudachunk
