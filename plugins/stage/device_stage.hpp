#pragma once

#include <memory>

#include "plugins/memory/device_input.hpp"
#include "plugins/stage/stage.hpp"

namespace cudachunk {

/// A pad that is not linked may be by the next push.
[[nodiscard]] inline bool flows_on(GstFlowReturn flow) {
  return flow == GST_FLOW_OK || flow == GST_FLOW_NOT_LINKED;
}

/// A stage whose input is on the device. It runs wherever its input lies.
class DeviceStage : public Stage {
 protected:
  /// The stage's own blocks come from `output`.
  DeviceStage(GstElement* element, Task task, Space output);

  /// Takes one chunk of whole items, once `lane` has room for it. `input` covers all of `buffer`.
  virtual GstFlowReturn process(Lane& lane, BufferPtr buffer, const Operand& input) = 0;
  /// Takes a buffer without bytes, which may still carry flags and metas.
  virtual GstFlowReturn pass(BufferPtr buffer) = 0;
  /// The lane and the pool are about to be replaced, for input on another device. False if
  /// interrupted.
  [[nodiscard]] virtual bool leave_device() { return true; }

  void stop() noexcept override;
  std::shared_ptr<Device> open_device() override;
  bool propose_allocation(GstQuery* query) override;
  GstFlowReturn chain(BufferPtr buffer) override;

  /// A subclass gives it the caps.
  [[nodiscard]] DeviceInput& input() const noexcept { return *input_; }

  /// These three are valid from the first process() on. The first two are for the latest chunk.
  [[nodiscard]] const Placement& placement() const noexcept { return placement_; }
  [[nodiscard]] BlockPtr acquire(std::size_t bytes) { return pool_->acquire(bytes, placement_); }
  [[nodiscard]] BlockPool& pool() const noexcept { return *pool_; }

 private:
  Space output_;
  std::unique_ptr<DeviceInput> input_;
  Placement placement_;
  std::unique_ptr<BlockPool> pool_;  // One serves all the uploads that feed the stage in turn.
};

}  // namespace cudachunk
