#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/operations/common/held_items.hpp"
#include "kernels/operations/operation.hpp"
#include "plugins/stage/device_stage.hpp"
#include "plugins/stream/stream_clock.hpp"
#include "plugins/stream/waiting_gaps.hpp"

namespace cudachunk {

/// Drives an Operation. From its plan the stage derives everything that is not arithmetic.
///
/// It works in runs. A flush, a new segment or stream, and other caps each start one, as if
/// nothing had come before. All members belong to the streaming thread.
///
/// compute_stage.cpp has negotiation, runs and events, and compute_chunks.cpp a chunk's path.
class ComputeStage : public DeviceStage {
 protected:
  /// What further inputs add to the next chunk.
  struct Others {
    std::vector<Operand> operands;  ///< All that the stretches lie in.
    std::vector<std::vector<kernels::Stretch>> stretches;
    std::optional<std::size_t> items;  ///< If they cover fewer than the chunk has.
  };

  ComputeStage(GstElement* element, Task task) : DeviceStage{element, task, Space::kDevice} {}

  /// Called at each start.
  [[nodiscard]] virtual std::unique_ptr<kernels::Operation> make_operation() = 0;
  /// For a stage with several inputs: plans for all of them, and finds their part of a chunk.
  [[nodiscard]] virtual kernels::Plan make_plan(const Layout& input) {
    return operation_->plan(input);
  }
  [[nodiscard]] virtual Others others(Lane& /*lane*/) { return {}; }

  void start() override { operation_ = make_operation(); }
  void stop() noexcept override;
  bool stream_event(EventPtr event) override;

  /// Makes the next caps event plan again, though its caps may be the same.
  void invalidate_plan() noexcept { planned_ = false; }
  /// The chunk where kernels can read it: a frame in another CUDA context is copied to a block.
  [[nodiscard]] Operand reachable(Lane& lane, const Operand& chunk, const DeviceInput& from);

 private:
  struct Output {
    CapsPtr caps;  // In no particular device memory.
    Format format;
    std::shared_ptr<const Layout> layout;  // Of one item, also in a batch.
    bool same_format = false;
    bool may_overwrite_input = false;
    std::size_t announced_batch = 0;  // A short batch has caps of its own.
  };

  // Outputs that have been enqueued, and not yet pushed. Only a batch outlasts its chunk.
  struct Unsent {
    BlockPtr block;
    BufferPtr metadata;
    std::size_t count = 0;
  };

  struct Run {
    std::uint64_t taken = 0;  // Items in.
    std::uint64_t given = 0;  // Items out, the unsent ones included.
    bool discont = false;     // An input since the last output was flagged so.
    Unsent unsent;
    WaitingGaps gaps;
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
  [[nodiscard]] EventPtr convert_places(EventPtr event) const;

  // compute_chunks.cpp
  GstFlowReturn process(Lane& lane, BufferPtr buffer, const Operand& chunk) final;
  GstFlowReturn pass(BufferPtr buffer) final;
  GstFlowReturn transform(Lane& lane, BufferPtr buffer, const Operand& in, kernels::Chunk chunk,
                          const Others& more);
  GstFlowReturn regroup(Lane& lane, BufferPtr buffer, const Operand& in, kernels::Chunk chunk);
  [[nodiscard]] BufferPtr buffer_like(GstBuffer* input, MemoryPtr memory) const;
  [[nodiscard]] Operand reserve(std::size_t outputs);
  void describe_unsent(GstBuffer* input, bool whole);
  void submit(Lane& lane, kernels::Chunk chunk, const Operand& in, const Operand& out,
              const Others& more);
  GstFlowReturn finish_groups(std::size_t outputs);
  GstFlowReturn push_unsent(std::uint64_t end);
  void announce_batch(std::size_t count);

  std::unique_ptr<kernels::Operation> operation_;
  kernels::Plan plan_;
  bool planned_ = false;
  const Device* prepared_on_ = nullptr;
  Output output_;
  StreamClock clock_;
  kernels::HeldItems held_;
  Run run_;
};

}  // namespace cudachunk
