#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plugins/core/device_stage.hpp"
#include "plugins/core/nvcodec/outlet.hpp"
#include "plugins/core/position.hpp"

namespace cudachunk {

/// A stage that computes each unit of its output from one unit of its input.
/// A subclass supplies the launch; ordering, pooling and metadata are done here.
class Transform : public DeviceStage {
 protected:
  /// The launch writes every sample. It leaves the padding between rows of video alone.
  struct Chunk {
    const Operand& in;
    const Operand& out;  ///< The same memory as `in`, when the stage works in place.
    std::span<const Operand> companions;
    std::size_t units;
    std::uint64_t first;  ///< The number of the first unit in the whole stream.
  };

  /// What else the work on an input chunk involves.
  struct Needs {
    std::vector<Operand> companions;   ///< Further chunks to read.
    std::optional<std::size_t> units;  ///< If fewer than the input has.
    bool apart = false;                ///< The output must not overwrite the input.
  };

  /// For both pads: all media in our memory, and video in nvcodec's too.
  [[nodiscard]] static CapsPtr device_caps(const VideoFilter& filter);

  explicit Transform(GstElement* element, Task task = Task::kNone)
      : DeviceStage{element, task, Space::kDevice} {}

  /// The output's caps, in any device memory, once format() is the input's.
  [[nodiscard]] virtual CapsPtr output_for(GstCaps* caps) { return CapsPtr{gst_caps_ref(caps)}; }
  [[nodiscard]] virtual Needs needs() { return {}; }
  /// Enqueues the work for one chunk. Controlled properties have their values for its time.
  virtual void launch(Stream& stream, const Chunk& chunk) = 0;

  void stop() noexcept override;
  CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const override;
  bool stream_event(EventPtr event) override;

  [[nodiscard]] const Format& output_format() const noexcept { return output_format_; }

 private:
  CapsPtr negotiate(GstCaps* caps) final;
  void discard() final { position_.note_flush(); }
  void reconsider() noexcept final;
  GstFlowReturn process(Lane& lane, BufferPtr buffer, const Operand& input) final;
  void compute(Lane& lane, const Chunk& chunk);
  BufferPtr buffer_for(const Operand& output, BufferPtr input, bool in_place);

  Format output_format_;
  bool retypes_ = false;     // The output's caps differ in more than their memory.
  bool same_places_ = true;  // Each output sample fits where its input lies.
  Position position_;
  std::optional<nvcodec::Outlet> outlet_;  // While the output is memory:CUDAMemory.
};

}  // namespace cudachunk
