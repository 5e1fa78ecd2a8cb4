#pragma once

#include <memory>
#include <optional>

#include "plugins/core/format.hpp"
#include "plugins/core/nvcodec/inlet.hpp"
#include "plugins/core/stage.hpp"

namespace cudachunk {

/// A chunk on the device. If it is one of nvcodec's frames, `size` is that of the default layout.
struct Operand : BlockView {
  const nvcodec::Frame* frame = nullptr;
};

/// A stage whose input is on the device. It runs wherever its input lies.
class DeviceStage : public Stage {
 protected:
  /// The stage's own blocks come from `output`.
  DeviceStage(GstElement* element, Task task, Space output);

  /// Called with each new stream, before its first chunk: the place to load kernels.
  virtual void prepare(Lane& /*lane*/) {}
  /// Takes one chunk of whole units, once `lane` has room for it. `input` covers all of `buffer`.
  virtual GstFlowReturn process(Lane& lane, BufferPtr buffer, const Operand& input) = 0;
  /// Takes a buffer without bytes, which may still carry flags and metas.
  virtual GstFlowReturn pass(BufferPtr buffer) { return push(std::move(buffer)); }

  void stop() noexcept override;
  std::shared_ptr<Device> open_device() override;
  CapsPtr set_caps(GstCaps* caps) override;
  bool propose_allocation(GstQuery* query) override;
  GstFlowReturn chain(BufferPtr buffer) override;

  [[nodiscard]] std::shared_ptr<Device> open_gpu(int index) const;

  /// These two are valid in process().
  [[nodiscard]] const Format& format() const noexcept { return format_; }
  [[nodiscard]] BlockPool& pool() const noexcept { return *pool_; }

 private:
  GstFlowReturn take_frame(BufferPtr buffer);
  std::shared_ptr<Lane> follow(const Placement& placement);

  Space output_;
  Format format_;
  bool negotiated_ = false;
  std::unique_ptr<BlockPool> pool_;

  bool takes_frames_ = false;  // The input is memory:CUDAMemory.
  std::optional<nvcodec::Inlet> inlet_;
  int frames_gpu_ = -1;
  Placement frames_placement_;  // No upload has chosen one for nvcodec's frames.
};

}  // namespace cudachunk
