#include "plugins/core/device_stage.hpp"

#include "plugins/core/device_choice.hpp"
#include "plugins/core/metadata.hpp"

namespace cudachunk {
namespace {

BlockView device_view(GstBuffer* buffer, guint index) {
  BlockView view = view_of(gst_buffer_peek_memory(buffer, index), Space::kDevice);
  if (!view.block) {
    throw FormatError{"The input is not in device memory. Put cudaupload before this element."};
  }
  return view;
}

// Only an application that appends chunks to each other makes such buffers, so this is slow.
BufferPtr join_memories(GstBuffer* buffer) {
  const std::size_t size = gst_buffer_get_size(buffer);
  const Placement placement = device_view(buffer, 0).block->placement();
  auto joined = std::make_shared<Block>(placement, Space::kDevice, size);
  std::byte* to = joined->data();
  for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i) {
    const BlockView part = device_view(buffer, i);
    part.block->log()->wait(Access::kRead);
    placement.device->copy_now(to, part.data(), part.size);
    to += part.size;
  }
  return with_memory(buffer, wrap_block(Space::kDevice, std::move(joined), size));
}

}  // namespace

DeviceStage::DeviceStage(GstElement* element, Task task, Space output)
    : Stage{element, task}, output_{output} {}

void DeviceStage::stop() noexcept {
  negotiated_ = false;
  takes_frames_ = false;
  pool_.reset();
  inlet_.reset();
  frames_gpu_ = -1;
  frames_placement_ = {};
}

std::shared_ptr<Device> DeviceStage::open_device() { return open_gpu(0); }

std::shared_ptr<Device> DeviceStage::open_gpu(int index) const {
  // Naming the first GPU would rule out the host back end, which a build without CUDA needs.
  return choose_device(element(), default_backend(), index > 0 ? index : -1);
}

CapsPtr DeviceStage::set_caps(GstCaps* caps) {
  format_ = parse_format(caps);
  negotiated_ = true;
  takes_frames_ = is_in(caps, kCudaFeature);
  return choose_output(caps);
}

bool DeviceStage::propose_allocation(GstQuery* query) {
  nvcodec::declare_needs(query, kDefaultDepth);
  return true;
}

GstFlowReturn DeviceStage::chain(BufferPtr buffer) {
  const std::size_t size = gst_buffer_get_size(buffer.get());
  if (size == 0) return pass(metadata_of(buffer.get()));
  if (takes_frames_) return take_frame(std::move(buffer));
  if (gst_buffer_n_memory(buffer.get()) > 1) buffer = join_memories(buffer.get());
  const BlockView input = device_view(buffer.get(), 0);
  if (!negotiated_) return GST_FLOW_NOT_NEGOTIATED;

  const std::size_t unit = unit_bytes(format_);
  if (is_framed(format_) ? size != unit : size % unit != 0) {
    throw FormatError{"A device buffer of " + std::to_string(size) + " bytes does not fit its " +
                      "caps: one " + unit_name(format_) + " has " + std::to_string(unit) + "."};
  }
  const Placement& placement = input.block->placement();
  const auto current = follow(placement);
  if (!current->wait_until(placement.depth - 1, interrupt())) return GST_FLOW_FLUSHING;
  return process(*current, std::move(buffer), {input});
}

GstFlowReturn DeviceStage::take_frame(BufferPtr buffer) {
  if (const int gpu = nvcodec::Inlet::gpu_of(buffer.get()); gpu != frames_gpu_) {
    frames_placement_ = {open_gpu(gpu), kDefaultDepth};
    frames_gpu_ = gpu;
    inlet_.emplace();
  }
  const auto current = follow(frames_placement_);
  if (!current->wait_until(frames_placement_.depth - 1, interrupt())) return GST_FLOW_FLUSHING;
  const auto& video = std::get<GstVideoInfo>(format_);
  const nvcodec::Frame frame = inlet_->borrow(buffer.get(), video, frames_placement_);
  return process(*current, std::move(buffer), {{frame.block, 0, video.size}, &frame});
}

std::shared_ptr<Lane> DeviceStage::follow(const Placement& placement) {
  auto current = lane();
  if (!current || current->device() != placement.device) {
    current =
        open_lane(placement.device, output_ == Space::kDevice ? Engine::kCompute : Engine::kCopy);
    prepare(*current);
  }
  if (!pool_ || pool_->placement() != placement)
    pool_ = std::make_unique<BlockPool>(placement, output_);
  return current;
}

}  // namespace cudachunk
