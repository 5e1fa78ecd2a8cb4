#pragma once

#include <memory>

#include "plugins/core/format.hpp"
#include "plugins/core/stage.hpp"

namespace cudachunk {

/// A stage whose input is on the device. It runs wherever its input lies.
class DeviceStage : public Stage {
 protected:
  /// The stage's own blocks come from `output`.
  DeviceStage(GstElement* element, Task task, Space output);

  /// Called with each new stream, before its first chunk: the place to load kernels.
  virtual void prepare(Lane& /*lane*/) {}
  /// Takes one chunk of whole units, once `lane` has room for it. `input` covers all of `buffer`.
  virtual GstFlowReturn process(Lane& lane, BufferPtr buffer, const BlockView& input) = 0;
  /// Takes a buffer without bytes, which may still carry flags and metas.
  virtual GstFlowReturn pass(BufferPtr buffer) { return push(std::move(buffer)); }

  void stop() noexcept override;
  CapsPtr set_caps(GstCaps* caps) override;

  /// These two are valid in process().
  [[nodiscard]] const Format& format() const noexcept { return format_; }
  [[nodiscard]] BlockPool& pool() const noexcept { return *pool_; }

 private:
  GstFlowReturn chain(BufferPtr buffer) final;
  std::shared_ptr<Lane> follow(const Placement& placement);

  Space output_;
  Format format_;
  bool negotiated_ = false;
  std::unique_ptr<BlockPool> pool_;
};

}  // namespace cudachunk
