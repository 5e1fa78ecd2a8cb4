#pragma once

#include <optional>

#include "plugins/core/device_stage.hpp"
#include "plugins/core/nvcodec/outlet.hpp"

namespace cudachunk {

/// A stage that computes each chunk from the same chunk of its input, keeping size and caps.
/// A subclass supplies the launch; ordering, pooling and metadata are done here.
class Transform : public DeviceStage {
 protected:
  /// `out` is `in` when the stage is the memory's only user.
  struct Chunk {
    const std::byte* in;
    std::byte* out;
    std::size_t bytes;
    /// Of video, whose planes may lie differently on the two sides. The launch writes every
    /// pixel, and leaves padding alone.
    const GstVideoInfo* in_layout;
    const GstVideoInfo* out_layout;
  };

  /// For both pads: all media in our memory, and video in nvcodec's too.
  [[nodiscard]] static CapsPtr device_caps(const VideoFilter& filter);

  explicit Transform(GstElement* element) : DeviceStage{element, Task::kNone, Space::kDevice} {}

  /// Enqueues the work for one chunk. Controlled properties have their values for its time.
  virtual void launch(Stream& stream, const Chunk& chunk) = 0;

  void stop() noexcept override;
  CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const override;
  CapsPtr set_caps(GstCaps* caps) override;

 private:
  void reconsider() noexcept final;
  GstFlowReturn process(Lane& lane, BufferPtr buffer, const Operand& input) final;
  void compute(Lane& lane, const Operand& input, const Operand& output);
  void sync_controlled_properties(GstClockTime timestamp);

  std::optional<nvcodec::Outlet> outlet_;  // While the output is memory:CUDAMemory.
};

}  // namespace cudachunk
