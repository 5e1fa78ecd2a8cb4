#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/operations/common/held_items.hpp"
#include "kernels/operations/common/packer.hpp"
#include "kernels/operations/operation.hpp"
#include "plugins/stage/device_stage.hpp"
#include "plugins/stage/places.hpp"
#include "plugins/stream/frame_records.hpp"
#include "plugins/stream/stream_clock.hpp"
#include "plugins/stream/waiting_gaps.hpp"

namespace cudachunk {

/// Drives an Operation. From its plan the stage derives everything that is not arithmetic.
///
/// It works in runs. A flush, a new segment or stream, and other caps each start one, as if
/// nothing had come before. All members but the planner belong to the streaming thread.
///
/// compute_stage.cpp has negotiation, runs and events, compute_chunks.cpp a chunk's path,
/// compute_selection.cpp its end for a plan that selects, and compute_shards.cpp the stage's part
/// in planning shards.
class ComputeStage : public DeviceStage {
 public:
  Demand demand_of(GstPad* pad, const Outline& input) override;
  std::optional<Outline> outline() override;

 protected:
  /// What further inputs add to the next chunk.
  struct Others {
    std::vector<Operand> operands;  ///< All that the stretches lie in.
    std::vector<std::vector<kernels::Stretch>> stretches;
    std::optional<std::size_t> items;  ///< If they cover fewer than the chunk has.
  };

  ComputeStage(GstElement* element, Task task) : DeviceStage{element, task, Space::kDevice} {}

  /// Called at each start, and once more from any thread to plan shards.
  [[nodiscard]] virtual std::unique_ptr<kernels::Operation> make_operation() = 0;
  /// For a stage with several inputs: plans for all of them, and finds their part of a chunk.
  [[nodiscard]] virtual kernels::Plan make_plan(kernels::Operation& operation,
                                                const Layout& input) {
    return operation.plan(input);
  }
  /// The same before the inputs have come. Any thread.
  [[nodiscard]] virtual kernels::Plan plan_ahead(kernels::Operation& operation,
                                                 const Layout& input) {
    return operation.plan(input);
  }
  [[nodiscard]] virtual Others others(Lane& /*lane*/) { return {}; }

  void start() override { operation_ = make_operation(); }
  void stop() noexcept override;
  bool stream_event(EventPtr event) override;

  [[nodiscard]] std::optional<Outline> outline_after(const Outline& input);
  /// Makes the next caps event plan again, though its caps may be the same.
  void invalidate_plan() noexcept { planned_ = false; }

 private:
  struct Output {
    /// What a plan makes of an input. It completes the plan's `batch`.
    [[nodiscard]] static Output of(GstCaps* input, kernels::Plan& plan);

    CapsPtr caps;  // In no particular device memory.
    Format format;
    std::shared_ptr<const Layout> layout;  // Of one item, also in a batch.
    bool same_format = false;
    bool may_overwrite_input = false;
    std::size_t announced_batch = 0;  // A short batch has caps of its own.
  };

  // Outputs that have been enqueued, and not yet pushed. Only a batch outlasts its chunk.
  struct Unsent {
    BlockPtr block;  // Null if the buffer already has their memory.
    BufferPtr metadata;
    std::size_t count = 0;
    std::vector<BlockPtr> further;  // For the plan's further outputs.
  };

  struct Run {
    std::uint64_t first = 0;  // The number of its first item in the stream.
    std::uint64_t taken = 0;  // Items in.
    std::uint64_t given = 0;  // Items out, the unsent ones included.
    Interval wanted;          // Those outside count as given, but are not made.
    std::uint64_t selected =
        0;                 // If the plan selects, `given` counts candidates, and this outputs.
    bool discont = false;  // An input since the last output was flagged so.
    Unsent unsent;
    WaitingGaps gaps;
    WaitingRecords records;
  };

  // What an operation gets of one input, and keeps of it.
  struct Feed {
    kernels::Packer packer;
    kernels::HeldItems held;
  };

  // Some items of a chunk, and of the further inputs beside it.
  struct Part {
    const Operand& in;
    const Others& more;
    Interval items;
    std::uint64_t first;  // The number of the first of them in the stream.
  };

  struct Forecast {
    Places places;
    Outline output;
    bool keeps_buffers;
    bool selects;
  };

  // compute_stage.cpp
  CapsPtr set_caps(GstCaps* caps) final;
  GstFlowReturn drain() final;
  void end_early() final { end_run(); }
  void before_eos() final { operation_->review(); }
  void discard() final;
  void plan_for(GstCaps* caps);
  void check_taken(GstCaps* caps, bool suggest_type) const;
  void prepare(Lane& lane);
  void end_run();
  void start_run();
  void warn_of_tail() const;
  [[nodiscard]] const Layout& item_layout() const;

  // compute_shards.cpp
  [[nodiscard]] std::optional<Forecast> forecast(const Outline& input);
  void find_places();
  void check_shard() const;
  [[nodiscard]] EventPtr convert_places(EventPtr event);

  // compute_chunks.cpp
  GstFlowReturn process(Lane& lane, BufferPtr buffer, const Operand& chunk) final;
  GstFlowReturn pass(BufferPtr buffer) final;
  GstFlowReturn transform(Lane& lane, BufferPtr buffer, const Part& all);
  GstFlowReturn regroup(Lane& lane, BufferPtr buffer, const Part& all);
  GstFlowReturn give(Lane& lane, GstBuffer* buffer, const Part& part, bool whole);
  void remember_records(GstBuffer* buffer, const Part& all, Interval own);
  [[nodiscard]] BufferPtr buffer_like(GstBuffer* input, MemoryPtr memory) const;
  [[nodiscard]] std::size_t room_for_outputs(std::size_t input_bytes) const;
  [[nodiscard]] bool can_pass_on(const Part& part, bool whole) const;
  [[nodiscard]] Operand reserve(std::size_t outputs);
  void describe_unsent(GstBuffer* input, std::size_t outputs, bool whole);
  void submit(Lane& lane, const Part& part, const Operand& out, std::size_t candidates = 0);
  void enqueue(Stream& stream, const Part& part, kernels::Chunk chunk);
  void finish_groups(std::uint64_t end);
  GstFlowReturn push_unsent();
  void send_due_gaps();
  void announce_batch(std::size_t count);

  // compute_selection.cpp
  GstFlowReturn give_selected(Lane& lane, const Part& part, std::size_t candidates);

  std::unique_ptr<kernels::Operation> operation_;
  kernels::Plan plan_;
  bool planned_ = false;
  const Device* prepared_on_ = nullptr;
  Output output_;
  StreamClock clock_;
  Shard shard_;
  Places places_;
  std::vector<Feed> feeds_;
  kernels::Packer output_packer_;
  Run run_;

  // Shards are planned with a second operation, because the first may be at work.
  std::mutex planner_mutex_;  // Guards the next.
  std::unique_ptr<kernels::Operation> planner_;
};

}  // namespace cudachunk
