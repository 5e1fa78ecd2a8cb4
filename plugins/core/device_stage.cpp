#include "plugins/core/device_stage.hpp"

#include "plugins/core/metadata.hpp"

namespace cudachunk {

DeviceStage::DeviceStage(GstElement* element, Task task, Space output)
    : Stage{element, task}, output_{output}, intake_{std::make_unique<Intake>(element)} {}

void DeviceStage::stop() noexcept {
  pool_.reset();
  intake_ = std::make_unique<Intake>(element());
}

std::shared_ptr<Device> DeviceStage::open_device() { return open_gpu(element(), 0); }

CapsPtr DeviceStage::set_caps(GstCaps* caps) {
  intake_->set_caps(caps);
  prepared_ = false;
  return negotiate(caps);
}

bool DeviceStage::propose_allocation(GstQuery* query) {
  nvcodec::declare_needs(query, kDefaultDepth);
  return true;
}

GstFlowReturn DeviceStage::chain(BufferPtr buffer) {
  if (gst_buffer_get_size(buffer.get()) == 0) return pass(metadata_of(buffer.get()));
  const Operand input = intake_->take(buffer);
  if (!intake_->negotiated()) return GST_FLOW_NOT_NEGOTIATED;

  const Placement& placement = input.block->placement();
  const auto current = follow(placement);
  if (!current->wait_until(placement.depth - 1, interrupt())) return GST_FLOW_FLUSHING;
  return process(*current, std::move(buffer), input);
}

Operand DeviceStage::reachable(Lane& lane, const Operand& operand) {
  if (!operand.frame || operand.frame->shared) return operand;
  const auto& video = std::get<GstVideoInfo>(*operand.format);
  return {{nvcodec::copy_to_block(lane, *operand.frame, video, pool(), 0), 0, video.size},
          operand.format};
}

std::shared_ptr<Lane> DeviceStage::follow(const Placement& placement) {
  auto current = lane();
  if (!current || current->device() != placement.device) {
    current =
        open_lane(placement.device, output_ == Space::kDevice ? Engine::kCompute : Engine::kCopy);
    prepared_ = false;
  }
  if (!prepared_) prepare(*current);
  prepared_ = true;
  if (!pool_ || pool_->placement() != placement)
    pool_ = std::make_unique<BlockPool>(placement, output_);
  return current;
}

}  // namespace cudachunk
