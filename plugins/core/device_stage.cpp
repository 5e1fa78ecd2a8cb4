#include "plugins/core/device_stage.hpp"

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
  pool_.reset();
}

CapsPtr DeviceStage::set_caps(GstCaps* caps) {
  format_ = parse_format(caps);
  negotiated_ = true;
  return choose_output(caps);
}

GstFlowReturn DeviceStage::chain(BufferPtr buffer) {
  const std::size_t size = gst_buffer_get_size(buffer.get());
  if (size == 0) return pass(metadata_of(buffer.get()));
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
  return process(*current, std::move(buffer), input);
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
