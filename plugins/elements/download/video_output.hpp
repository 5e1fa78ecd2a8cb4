#pragma once

#include <functional>
#include <optional>

#include "plugins/format/format.hpp"

namespace cudachunk {

/// Makes video frames of tensors that are images, for elements that take nothing else.
class VideoOutput {
 public:
  /// The video in system memory that such tensors on the device can become, or the other way round.
  [[nodiscard]] static CapsPtr across(GstPadDirection direction, GstCaps* caps);

  /// `options` is what across() gave for `input`, which downstream narrows down.
  VideoOutput(GstPad* src_pad, const TensorFormat& input, GstCaps* options);

  [[nodiscard]] CapsPtr caps() const;

  /// Takes every serialised event. Video needs a segment of time, so one of bytes becomes that.
  [[nodiscard]] EventPtr note(EventPtr event);
  /// Goes on from where an earlier format left off.
  void follow(const VideoOutput& earlier) { next_ = earlier.next_; }
  /// A copy that can split the next buffer, of this size, on another thread.
  [[nodiscard]] VideoOutput advance(std::size_t bytes);

  /// Pushes each of the buffer's images, until one is not taken.
  GstFlowReturn split(GstBuffer* images, const std::function<GstFlowReturn(BufferPtr)>& push) const;

 private:
  [[nodiscard]] GstClockTime time_of(std::uint64_t frame) const;
  [[nodiscard]] BufferPtr frame_of(GstBuffer* images, std::size_t offset) const;

  GstVideoInfo video_{};
  std::size_t image_bytes_ = 1;
  std::uint64_t next_ = 0;  // The number of the next frame, for those that have no time.
};

}  // namespace cudachunk
