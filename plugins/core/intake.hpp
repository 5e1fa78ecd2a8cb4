#pragma once

#include <optional>

#include "plugins/core/format.hpp"
#include "plugins/core/nvcodec/inlet.hpp"

namespace cudachunk {

/// A chunk on the device. If it is one of nvcodec's frames, `size` is that of the default layout.
struct Operand : BlockView {
  /// Where the planes of video lie; null for other media.
  [[nodiscard]] const GstVideoInfo* layout() const noexcept {
    return frame ? &frame->layout : std::get_if<GstVideoInfo>(format);
  }

  const Format* format = nullptr;
  std::optional<nvcodec::Frame> frame;
};

/// The GPU with this index, for a stage that no upload has chosen a device for.
[[nodiscard]] std::shared_ptr<Device> open_gpu(GstElement* element, int index);

/// Finds the chunks in one input's buffers, in our memory or in nvcodec's. One thread at a time.
class Intake : Immovable {
 public:
  explicit Intake(GstElement* element) : element_{element} {}

  void set_caps(GstCaps* caps);
  [[nodiscard]] bool negotiated() const noexcept { return negotiated_; }
  [[nodiscard]] const Format& format() const noexcept { return format_; }

  /// All of a buffer that is not empty. A buffer of several memories is replaced.
  /// @throws FormatError unless it is device memory and fits the caps, if there are any.
  [[nodiscard]] Operand take(BufferPtr& buffer);

 private:
  Operand take_frame(GstBuffer* buffer);

  GstElement* element_;
  Format format_;
  bool negotiated_ = false;
  bool takes_frames_ = false;  // The input is memory:CUDAMemory.
  std::optional<nvcodec::Inlet> inlet_;
  int frames_gpu_ = -1;
  Placement frames_placement_;
};

}  // namespace cudachunk
