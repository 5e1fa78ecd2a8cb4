#include "plugins/stage/device_stage.hpp"

#include "plugins/stream/metadata.hpp"

namespace cudachunk {

DeviceStage::DeviceStage(GstElement* element, Task task, Space output)
    : Stage{element, task}, output_{output}, input_{std::make_unique<DeviceInput>(element)} {}

void DeviceStage::stop() noexcept {
  pool_.reset();
  placement_ = {};
  input_ = std::make_unique<DeviceInput>(element());
}

std::shared_ptr<Device> DeviceStage::open_device() { return open_gpu(element(), 0); }

bool DeviceStage::propose_allocation(GstQuery* query) {
  foreign::declare_needs(query, kDefaultDepth);
  return true;
}

GstFlowReturn DeviceStage::chain(BufferPtr buffer) {
  if (gst_buffer_get_size(buffer.get()) == 0) return pass(metadata_of(buffer.get()));
  const Operand input = input_->take(buffer);
  if (!input_->negotiated()) return GST_FLOW_NOT_NEGOTIATED;

  placement_ = input.block->placement();
  auto current = lane();
  if (!current || current->device() != placement_.device) {
    if (current && !leave_device()) return GST_FLOW_FLUSHING;
    current =
        open_lane(placement_.device, output_ == Space::kDevice ? Engine::kCompute : Engine::kCopy);
  }
  if (!pool_ || pool_->placement().device != placement_.device)
    pool_ = std::make_unique<BlockPool>(placement_, output_);
  if (!current->wait_until(placement_.depth - 1, interrupt())) return GST_FLOW_FLUSHING;
  return process(*current, std::move(buffer), input);
}

}  // namespace cudachunk
