#pragma once

#include <atomic>
#include <memory>

#include "kernels/series/series.hpp"
#include "plugins/core/device_stage.hpp"
#include "plugins/core/item.hpp"
#include "plugins/core/item_clock.hpp"

namespace cudachunk {

/// A stage whose outputs may need several input items, from any number of chunks.
///
/// It works in runs. A flush, a new segment or stream, and other caps each start one, as if
/// nothing had come before. A subclass supplies the operation; the counting, the cutting of large
/// outputs, times, segments and shards are done here.
class SeriesStage : public DeviceStage {
 public:
  [[nodiscard]] static CapsPtr sink_caps();
  [[nodiscard]] static CapsPtr src_caps();

 protected:
  struct Plan {
    kernels::Cadence cadence;
    SampleType type;
    std::vector<std::size_t> shape;  ///< Of one output item.
  };

  explicit SeriesStage(GstElement* element) : DeviceStage{element, Task::kNone, Space::kDevice} {}

  /// For input with such items, once format() is its own. Mono audio has items without a shape.
  [[nodiscard]] virtual Plan plan_for(const Item& input) = 0;
  /// The operation of the latest plan.
  [[nodiscard]] virtual std::unique_ptr<kernels::SeriesOperation> make_operation(
      const std::shared_ptr<Device>& device, Stream& stream) = 0;
  /// By how much the rate falls if audio stays audio; 0 if it becomes a tensor. Any thread.
  [[nodiscard]] virtual int audio_step() const { return 0; }
  /// A run of `items` ends. Returns whether the operation's finish() makes one more output.
  virtual bool has_last_output(std::uint64_t /*items*/) { return false; }

  void stop() noexcept override;

  [[nodiscard]] static std::vector<std::size_t> shape_of(const Item& item) {
    return item.shape.value_or(std::vector<std::size_t>{});
  }

 private:
  CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const final;
  CapsPtr negotiate(GstCaps* caps) final;
  void prepare(Lane& lane) final;
  GstFlowReturn process(Lane& lane, BufferPtr buffer, const Operand& input) final;
  bool stream_event(EventPtr event) final;
  bool query(GstPad* pad, GstQuery* query) final;
  void discard() final;

  [[nodiscard]] EventPtr follow(EventPtr event) const;
  GstFlowReturn push_output(BufferPtr metadata, BlockPtr block, std::size_t outputs,
                            std::uint64_t end);
  void end_run();

  CapsPtr input_caps_;
  CapsPtr output_caps_;
  kernels::Series layout_;  // Of one input item.
  kernels::Cadence cadence_;
  std::size_t output_bytes_ = 1;
  int rate_ = 0;
  std::atomic<GstClockTime> latency_{0};
  std::unique_ptr<kernels::SeriesOperation> operation_;
  const Lane* lane_of_operation_ = nullptr;

  // The run.
  std::uint64_t taken_ = 0;
  std::uint64_t given_ = 0;
  bool discont_ = true;
  ItemClock clock_;
};

}  // namespace cudachunk
