#include "plugins/elements/videosrc/frame_choice.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/user_error.hpp"

namespace cudachunk {
namespace {

// Matroska keeps whole milliseconds, so a frame may seem to lie just before its place.
constexpr double kTolerance = 0.00099;

}  // namespace

GstClockTime FrameChoice::earliest() const {
  return static_cast<GstClockTime>(std::max(rule_.start - kTolerance, 0.0) * GST_SECOND);
}

FrameChoice::Verdict FrameChoice::judge(GstClockTime time) {
  if (rule_.start != 0 || rule_.stop >= 0 || rule_.fps != 0) {
    if (!GST_CLOCK_TIME_IS_VALID(time))
      throw InputError{"Its frames have no times, which start, stop and fps need."};
    const double seconds = static_cast<double>(time) / GST_SECOND + kTolerance;
    if (rule_.stop >= 0 && seconds >= rule_.stop) return Verdict::kStop;
    const double ticks = (seconds - rule_.start) * rule_.fps;
    if (seconds < rule_.start || ticks < next_tick_) return Verdict::kLeave;
    if (rule_.fps != 0) next_tick_ = std::floor(ticks) + 1;
  }
  return candidates_++ % rule_.every == 0 ? Verdict::kTake : Verdict::kLeave;
}

}  // namespace cudachunk
