#pragma once

#include "kernels/operations/tensor/converter.hpp"
#include "kernels/runtime/lane.hpp"
#include "plugins/memory/device_input.hpp"
#include "plugins/stream/frame_records.hpp"

namespace cudachunk {

/// Tensors that are gathered in one block: a batch, or a clip.
struct Gathered {
  BlockPtr block;
  Layout tensor;  ///< Of one frame.
  std::vector<FrameRecord> records;
  GstClockTime start = GST_CLOCK_TIME_NONE;  ///< The running time of its first frame.
};

/// What the batcher knows of one input.
class Source : Immovable {
 public:
  Source(GstElement* element, unsigned index) : index_{index}, input_{element} {}

  /// Takes each serialised event.
  void note(GstEvent* event);
  /// The next frame does not continue a clip.
  void drop_clip() noexcept { clip_ = {}; }

 private:
  friend class Batcher;

  unsigned index_;
  DeviceInput input_;
  std::unique_ptr<kernels::FrameConverter> converter_;  // Null until the caps have had a frame.
  GstSegment segment_{};
  std::uint64_t frames_ = 0;
  Gathered clip_;
  bool has_given_clip_ = false;  // In this stream.
};

/// Makes batches of several sources' frames, on a stream of its own. One thread at a time.
class Batcher : Immovable {
 public:
  /// Takes a batch, and its caps.
  using Send = std::function<GstFlowReturn(BufferPtr, GstCaps*)>;

  /// `clip` is the frames of an item, or 0 for items that are frames.
  Batcher(GstElement* element, kernels::TensorOptions options, std::size_t batch, std::size_t clip,
          const Interrupt& interrupt, Send send);
  ~Batcher();

  /// Enqueues the frame's kernel, and sends the batch if that fills it.
  GstFlowReturn add(Source& source, BufferPtr frame);
  [[nodiscard]] bool has_open_batch() const noexcept { return batch_.block != nullptr; }
  /// Counts the batches that have been opened.
  [[nodiscard]] std::uint64_t opened() const noexcept { return opened_; }
  /// Sends the open batch, if there is one, though it is short.
  GstFlowReturn send();
  void discard() noexcept;
  /// Waits until every frame has been read. False if interrupted.
  [[nodiscard]] bool finish();

 private:
  [[nodiscard]] std::size_t frames_in_item() const { return std::max<std::size_t>(clip_, 1); }
  void follow(const Placement& placement);
  [[nodiscard]] BlockPtr acquire(BlockPool& pool, std::size_t frames, const Layout& tensor) const;
  GstFlowReturn open_batch(const Layout& tensor, GstClockTime start);
  void convert(Source& source, Operand frame, const FrameRecord& record, Gathered& to);
  void append_clip(Source& source);

  GstElement* element_;
  kernels::TensorOptions options_;
  std::size_t size_;
  std::size_t clip_;
  const Interrupt& interrupt_;
  Send send_;

  std::shared_ptr<Lane> lane_;  // Null until the first frame, as are the pools.
  std::unique_ptr<BlockPool> batches_;
  std::unique_ptr<BlockPool> clips_;
  std::unique_ptr<BlockPool> copies_;  // Of frames in another CUDA context.
  Gathered batch_;
  std::uint64_t opened_ = 0;
  GstClockTime latest_start_ = 0;
};

}  // namespace cudachunk
