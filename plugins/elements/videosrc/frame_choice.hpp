#pragma once

#include <gst/gst.h>

#include <cstdint>

namespace cudachunk {

/// Picks frames of one file by their times, which are in seconds.
class FrameChoice {
 public:
  struct Rule {
    double start = 0;
    double stop = -1;  ///< Negative for none.
    int every = 1;
    double fps = 0;  ///< Unless 0, the first frame at or after each such tick from the start.
  };
  enum class Verdict : std::uint8_t { kTake, kLeave, kStop };

  explicit FrameChoice(const Rule& rule) : rule_{rule} {}

  /// No frame before this is taken.
  [[nodiscard]] GstClockTime earliest() const;
  /// Takes each frame's time in turn.
  /// @throws InputError if the rule needs a time, and the frame has none.
  [[nodiscard]] Verdict judge(GstClockTime time);

 private:
  Rule rule_;
  std::uint64_t candidates_ = 0;
  double next_tick_ = 0;
};

}  // namespace cudachunk
