#pragma once

#include <gst/gst.h>

#include <atomic>
#include <memory>
#include <mutex>

#include "kernels/runtime/interrupt.hpp"
#include "kernels/runtime/lane.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/gobject/log.hpp"
#include "plugins/gobject/owned.hpp"
#include "plugins/memory/foreign.hpp"
#include "plugins/stage/refusal.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {

/// The items of a shard's whole that a pad needs.
struct Demand {
  Interval items;
  bool is_exact = false;  ///< What lies behind the pad could not leave further ones out.
};

/// An element with one source pad and a stream of its own. It has the pad "sink", or else merges
/// its request pads into one stream of calls to take().
///
/// This class owns the pads and the C boundary, negotiation, flushing, failure and statistics.
/// The virtual functions may throw: the stage then posts the error, refuses further data, and
/// drops the EOS that sources send after a flow error. Flushing and EOS are return values.
class Stage : Immovable {
 public:
  virtual ~Stage() = default;

  [[nodiscard]] static Stage& of(GstElement* element) noexcept;

  /// READY to PAUSED, before the pads become active. Posts an error if it fails.
  [[nodiscard]] bool open() noexcept;
  /// PAUSED to READY, after the pads have become inactive; also after a failed start.
  void close() noexcept;

  [[nodiscard]] StructurePtr stats() noexcept;
  [[nodiscard]] Progress& progress() const noexcept { return *progress_; }

  // These three look ahead, from any thread and in any state. See shard_planning.hpp.

  /// What the stage and all after it need of a stream that would come to `pad`.
  [[nodiscard]] virtual Demand demand_of(GstPad* /*pad*/, const Outline& input) {
    return {input.shard.share()};
  }
  /// What it will give; empty if nobody can tell.
  [[nodiscard]] virtual std::optional<Outline> outline() { return std::nullopt; }
  /// Whether its settings make it wait for later items, though its kind need not.
  [[nodiscard]] virtual bool looks_ahead() const { return false; }

 protected:
  /// Whether the stage has a task on its source pad, which calls iterate().
  enum class Task : std::uint8_t { kNone, kOwn };

  Stage(GstElement* element, Task task);

  /// Adds the pad to the element, with this class's C boundary behind it.
  void add_pad(GstPad* pad);
  /// What comes to a pad. Only a stage with several inputs overrides them.
  virtual GstFlowReturn receive(GstPad* /*pad*/, BufferPtr buffer) {
    return take(std::move(buffer));
  }
  virtual bool receive(GstPad* pad, EventPtr event);
  /// The input, from one thread at a time but for flushes and other unserialised events.
  GstFlowReturn take(BufferPtr buffer);
  bool take(EventPtr event);

  // Called while no data flows.
  virtual void start() {}
  virtual void stop() noexcept {}

  /// The caps that the other pad can have when the pad of `direction` has `caps`. It may depend on
  /// nothing else but the properties. Any thread.
  [[nodiscard]] virtual CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const = 0;
  /// What upstream should make if it can; null for no preference. Any thread.
  [[nodiscard]] virtual CapsPtr preferred_caps() const { return nullptr; }
  /// The device that the stage would choose by itself, to offer to foreign elements. Any thread and
  /// state.
  [[nodiscard]] virtual std::shared_ptr<Device> open_device() = 0;
  /// Answers a query from either side, or passes it on. Any thread.
  virtual bool query(GstPad* pad, GstQuery* query);

  // Called on the streaming thread, in stream order.

  /// Takes on new input caps, and returns the output's. Null leaves it to the stage to send those.
  [[nodiscard]] virtual CapsPtr set_caps(GstCaps* caps) = 0;
  virtual GstFlowReturn chain(BufferPtr buffer) = 0;
  /// Handles a serialised event, and ends by passing it to send_event().
  virtual bool stream_event(EventPtr event);
  /// Sends an event on, behind the data before it.
  virtual bool send_event(EventPtr event) { return push_event(std::move(event)); }
  /// Blocks until everything taken so far has been pushed. Called before serialised queries.
  virtual GstFlowReturn drain() { return GST_FLOW_OK; }
  virtual bool propose_allocation(GstQuery* query) = 0;
  /// No more input will follow, because an error does. Pushes what the stage still holds.
  virtual void end_early() {}
  /// All work has ended well, and EOS is about to leave.
  virtual void before_eos() {}
  /// Forgets the data of a flushed stream. Work in flight goes on and is retired later.
  virtual void discard() {}

  /// Hands what leaves to the source pad. Only a stage with further ones overrides them. Events
  /// that are not serialised come on any thread.
  virtual GstFlowReturn push_to_pads(BufferPtr buffer) {
    return gst_pad_push(src_pad_, buffer.release());
  }
  virtual bool push_to_pads(EventPtr event) {
    return gst_pad_push_event(src_pad_, event.release()) != FALSE;
  }

  /// Whether the time that a push takes is a consumer's, rather than that of further stages.
  [[nodiscard]] virtual bool is_last() const;

  [[nodiscard]] virtual StreamLife stream_life() const { return StreamLife::kOwner; }

  /// One step of the task. It may block, provided that it watches interrupt() or wake() ends it.
  virtual void iterate() {}
  /// Wakes the stage's own condition variables, after interrupt() was raised. Any thread.
  virtual void wake() noexcept {}

  [[nodiscard]] GstElement* element() const noexcept { return element_; }
  [[nodiscard]] GstPad* sink_pad() const noexcept { return sink_pad_; }
  [[nodiscard]] GstPad* src_pad() const noexcept { return src_pad_; }

  /// Raised while the stage flushes or stops, and after it has failed. A call whose wait is cut
  /// short returns GST_FLOW_FLUSHING.
  [[nodiscard]] const Interrupt& interrupt() const noexcept { return interrupt_; }

  [[nodiscard]] bool failed() const noexcept { return failed_; }

  /// The first of `options` that downstream takes, else the first.
  [[nodiscard]] CapsPtr choose_output(const CapsPtr& options) const;

  /// Leaves a serialised query to downstream, behind the data before it.
  bool forward(GstQuery* query);

  /// The longest that the stage holds data back. The pipeline is told when it changes.
  void set_latency(GstClockTime latency);

  /// Null unless the output is in foreign memory. For the streaming thread.
  [[nodiscard]] const std::shared_ptr<foreign::FrameWriter>& frame_writer() const noexcept {
    return frame_writer_;
  }
  void set_writes_frames(bool writes);

  /// Null until open_lane(). Any thread.
  [[nodiscard]] std::shared_ptr<Lane> lane() const;
  /// Gives the stage a stream on `device`, after ending the work on its earlier one.
  std::shared_ptr<Lane> open_lane(const std::shared_ptr<Device>& device, Engine engine);

  /// Pushes, and remembers the result for upstream: the push may be on another thread than theirs.
  GstFlowReturn push(BufferPtr buffer);
  /// Pushes at once. EOS first waits for the stage's work, and is dropped after a failure.
  bool push_event(EventPtr event);

 private:
  /// Every call from C enters through here: exceptions must not unwind GStreamer's frames.
  template <std::invocable Body>
  auto guarded(std::invoke_result_t<Body> on_failure, Body body) noexcept {
    const LogScope scope{element_};
    try {
      return body();
    } catch (...) {
      fail();
      return on_failure;
    }
  }

  static Stage& of(GstObject* parent) noexcept { return of(GST_ELEMENT_CAST(parent)); }

  void follow_downstream();
  template <std::invocable Body>
  auto in_order(std::invoke_result_t<Body> on_flush, Body body);
  void forget(GstFlowReturn flow);
  bool may_end();
  void fail() noexcept;
  void halt() noexcept;
  void resume();
  bool activate(bool active);
  void run_task() noexcept;

  GstElement* element_;
  GstPad* sink_pad_;
  GstPad* src_pad_;
  Task task_;
  std::shared_ptr<Progress> progress_;
  std::atomic<GstClockTime> latency_{0};

  Refusal refusal_;

  Interrupt interrupt_;
  std::recursive_mutex failure_mutex_;  // Held while posting; a bus handler may call back.
  std::atomic<bool> failed_{false};
  std::atomic<GstFlowReturn> flow_{GST_FLOW_OK};  // Of the latest push.
  std::atomic<bool> flow_reported_{false};        // Upstream has been told of a bad one.
  bool caps_refused_ = false;                     // The streaming thread's own, as are the next.
  CapsPtr input_caps_;
  CapsPtr video_output_;  // Null for other media.
  std::shared_ptr<foreign::FrameWriter> frame_writer_;

  std::mutex activation_mutex_;  // Keeps a flush from restarting the task of a stopping stage.
  bool active_ = false;

  mutable std::mutex lane_mutex_;  // Guards the next two.
  std::shared_ptr<Lane> lane_;
  Stats closed_stats_;
};

}  // namespace cudachunk
