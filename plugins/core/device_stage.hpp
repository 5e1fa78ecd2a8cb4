#pragma once

#include <memory>

#include "plugins/core/intake.hpp"
#include "plugins/core/stage.hpp"

namespace cudachunk {

/// A stage whose input is on the device. It runs wherever its input lies.
class DeviceStage : public Stage {
 protected:
  /// The stage's own blocks come from `output`.
  DeviceStage(GstElement* element, Task task, Space output);

  /// Called before the first chunk on a new stream or with new caps: the place to load kernels.
  virtual void prepare(Lane& /*lane*/) {}
  /// Takes one chunk of whole units, once `lane` has room for it. `input` covers all of `buffer`.
  virtual GstFlowReturn process(Lane& lane, BufferPtr buffer, const Operand& input) = 0;
  /// Takes a buffer without bytes, which may still carry flags and metas.
  virtual GstFlowReturn pass(BufferPtr buffer) { return push(std::move(buffer)); }

  void stop() noexcept override;
  std::shared_ptr<Device> open_device() override;
  CapsPtr set_caps(GstCaps* caps) final;
  bool propose_allocation(GstQuery* query) override;
  GstFlowReturn chain(BufferPtr buffer) override;

  /// What set_caps() returns, once format() is the input's.
  [[nodiscard]] virtual CapsPtr negotiate(GstCaps* caps) = 0;

  /// These two are valid in process().
  [[nodiscard]] const Format& format() const noexcept { return intake_->format(); }
  [[nodiscard]] BlockPool& pool() const noexcept { return *pool_; }

  /// The operand where kernels can read it: a frame in another CUDA context is copied to a block.
  [[nodiscard]] Operand reachable(Lane& lane, const Operand& operand);

 private:
  std::shared_ptr<Lane> follow(const Placement& placement);

  Space output_;
  std::unique_ptr<Intake> intake_;
  bool prepared_ = false;
  std::unique_ptr<BlockPool> pool_;
};

}  // namespace cudachunk
