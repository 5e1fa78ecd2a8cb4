#pragma once

#include "kernels/runtime/host/copy_threads.hpp"
#include "plugins/python/shapes.hpp"
#include "plugins/python/windows.hpp"
#include "plugins/stage/device_stage.hpp"
#include "plugins/stage/element_type.hpp"
#include "plugins/stage/places.hpp"
#include "plugins/stream/frame_records.hpp"
#include "plugins/stream/stream_clock.hpp"
#include "plugins/stream/waiting_gaps.hpp"

namespace cudachunk::python {

struct FunctionSettings : Grouping {
  static Properties<FunctionSettings> properties();
};

/// The stage of a Python function. Only the package registers it, and serves its calls.
///
/// It is no ComputeStage, because nothing is known of its output before the first result: neither
/// the caps nor how many items there are. So events wait for that result.
///
/// function.cpp has negotiation, shards and events, and function_chunks.cpp a chunk's path. All
/// members but the calls belong to the streaming thread.
class Function final : public DeviceStage, public Configurable<FunctionSettings> {
 public:
  static constexpr ElementInfo kInfo{"GstCudaChunkFunction", "CUDA chunk function",
                                     "Filter/Hardware", "Gives each chunk to a Python function"};
  [[nodiscard]] static CapsPtr sink_caps();
  [[nodiscard]] static CapsPtr src_caps() { return sink_caps(); }

  explicit Function(GstElement* element) : DeviceStage{element, Task::kNone, Space::kDevice} {}

  [[nodiscard]] Calls& calls() noexcept { return *calls_; }

  Demand demand_of(GstPad* pad, const Outline& input) override;

 private:
  // Its items count from the first that it takes.
  struct Run {
    Windows windows;
    Interval wanted;         // The others are only neighbours, which a shard has read for that.
    std::uint64_t done = 0;  // The next call's own items start here.
    bool discont = true;
    WaitingGaps gaps;
    WaitingRecords records;
  };

  struct Output {
    bool is_announced = false;  // Not before the first result of its input's caps.
    ResultKind kind;
    Format format;
    Layout layout;
  };

  // function.cpp
  void start() override;
  void stop() noexcept override;
  void wake() noexcept override { calls_->wake(); }
  [[nodiscard]] StreamLife stream_life() const override { return StreamLife::kProcess; }
  CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const override;
  CapsPtr preferred_caps() const override;
  CapsPtr set_caps(GstCaps* caps) override;
  bool stream_event(EventPtr event) override;
  bool leave_device() override;
  void end_early() override { end_run(); }
  void discard() override;
  void start_run();
  void end_run();
  void find_places();
  [[nodiscard]] Interval demand_behind(GstCaps* caps, const Places& places) const;
  void announce(const ResultKind& kind);
  void send_shard();
  void send_converted(EventPtr event);
  void check_count(std::uint64_t count, const Group& group) const;

  // function_chunks.cpp
  GstFlowReturn pass(BufferPtr /*buffer*/) override { return GST_FLOW_OK; }
  GstFlowReturn process(Lane& lane, BufferPtr buffer, const Operand& chunk) override;
  GstFlowReturn make_calls(Lane& lane, bool at_end, BufferPtr metas);
  [[nodiscard]] BufferPtr describe(Interval items, BufferPtr metas);
  GstFlowReturn call(Lane& lane, const Group& group, GstBuffer* metadata);
  GstFlowReturn give(Lane& lane, GstMemory* result, Interval items, GstBuffer* metadata,
                     bool keeps_count);
  GstFlowReturn push_result(Lane& lane, BufferPtr buffer, MemoryPtr memory);

  std::shared_ptr<Calls> calls_ = std::make_shared<Calls>();
  Grouping grouping_;
  std::optional<CopyThreads::Pause> pause_;
  CapsPtr caps_;  // Of the input.
  Layout item_;
  std::pair<std::uint64_t, CapsPtr> given_caps_;  // Of the latest call, after its count.
  bool is_loaded_ = false;
  StreamClock clock_;
  Run run_;
  Output output_;
  std::vector<EventPtr> waiting_;
  std::uint64_t given_ = 0;
  std::optional<Shard> shard_;
  Places places_;
  bool shard_is_due_ = false;
  bool gives_own_share_ = true;  // No later stage has asked the shard for other items.
};

}  // namespace cudachunk::python
