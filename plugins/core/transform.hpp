#pragma once

#include "plugins/core/device_stage.hpp"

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
  };

  explicit Transform(GstElement* element) : DeviceStage{element, Task::kNone, Space::kDevice} {}

  /// Enqueues the work for one chunk. Controlled properties have their values for its time.
  virtual void launch(Stream& stream, const Chunk& chunk) = 0;

  CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const override;

 private:
  GstFlowReturn process(Lane& lane, BufferPtr buffer, const BlockView& input) final;
  void sync_controlled_properties(GstClockTime timestamp);
};

}  // namespace cudachunk
