#include "plugins/core/intake.hpp"

#include "plugins/core/device_choice.hpp"
#include "plugins/core/error.hpp"

namespace cudachunk {

std::shared_ptr<Device> open_gpu(GstElement* element, int index) {
  // Naming the first GPU would rule out the host back end, which a build without CUDA needs.
  return choose_device(element, default_backend(), index > 0 ? index : -1);
}

void Intake::set_caps(GstCaps* caps) {
  format_ = parse_format(caps);
  negotiated_ = true;
  takes_frames_ = is_in(caps, kCudaFeature);
}

Operand Intake::take(BufferPtr& buffer) {
  if (takes_frames_) return take_frame(buffer.get());
  if (gst_buffer_n_memory(buffer.get()) > 1) buffer = join_memories(buffer.get());
  const BlockView view = device_view(buffer.get(), 0);
  const std::size_t unit = unit_bytes(format_);
  if (negotiated_ && (is_framed(format_) ? view.size != unit : view.size % unit != 0)) {
    throw FormatError{"A device buffer of " + std::to_string(view.size) +
                      " bytes does not fit its " + "caps: one " + unit_name(format_) + " has " +
                      std::to_string(unit) + "."};
  }
  return {view, &format_};
}

Operand Intake::take_frame(GstBuffer* buffer) {
  if (const int gpu = nvcodec::Inlet::gpu_of(buffer); !inlet_ || gpu != frames_gpu_) {
    frames_placement_ = {open_gpu(element_, gpu), kDefaultDepth};
    frames_gpu_ = gpu;
    inlet_.emplace();
  }
  const auto& video = std::get<GstVideoInfo>(format_);
  const nvcodec::Frame frame = inlet_->borrow(buffer, video, frames_placement_);
  return {{frame.block, 0, video.size}, &format_, frame};
}

}  // namespace cudachunk
