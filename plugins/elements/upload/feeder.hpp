#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "plugins/elements/upload/gatherer.hpp"
#include "plugins/elements/upload/intake.hpp"
#include "plugins/elements/upload/uploader.hpp"

namespace cudachunk {

/// Decides when cudaupload's input leaves as a chunk.
///
/// The streaming thread sends full chunks, and any data that finds the pipeline idle. A second
/// thread calls run_task_once(): when no further input comes, it sends what is left waiting and
/// gives input buffers back. An interrupted call returns GST_FLOW_FLUSHING.
class Feeder : Immovable {
 public:
  using Push = std::function<GstFlowReturn(BufferPtr)>;

  /// Calls to `push` come from both threads, one at a time and in stream order.
  Feeder(UploadSettings settings, std::shared_ptr<Lane> lane, const Interrupt& interrupt,
         Push push);

  /// The longest that data of this format is held back.
  [[nodiscard]] Clock::duration delay(const Format& format) const;
  [[nodiscard]] const Placement& placement() const noexcept { return placement_; }
  [[nodiscard]] const Track& track() const noexcept { return lane_->track(); }
  [[nodiscard]] GstAllocator* allocator() const noexcept { return uploader_.allocator(); }

  // For the streaming thread.

  /// Leaves the sending to the second thread, for a source that can go on to its next large buffer
  /// at once. With small buffers, sharing them between two processors would cost more than it
  /// saves.
  void send_aside() noexcept { sends_aside_ = true; }
  /// Call it before the first buffer, and otherwise after drain(). Video goes to `frame_writer`, if
  /// any.
  void set_intake(const Intake& intake, std::shared_ptr<foreign::FrameWriter> frame_writer);
  GstFlowReturn feed(BufferPtr buffer);
  /// Sends all whole units.
  GstFlowReturn drain();
  /// Empty, or the part of a unit that drain() left behind: "3 stray bytes, less than one ...".
  [[nodiscard]] std::string stray_bytes();
  /// @throws FormatError, starting with `when`, if there are any.
  void refuse_stray_bytes(const char* when);
  void discard();

  /// One round of the second thread's work. It sleeps while there is none.
  void run_task_once();
  /// Ends that sleep, after the interrupt was raised.
  void wake();

 private:
  [[nodiscard]] Gatherer new_gatherer() const;
  void start_afresh();  // Needs both locks.
  GstFlowReturn gather(BufferPtr buffer);

  // These need send_mutex_.
  GstFlowReturn send_chunks();
  GstFlowReturn send_all();
  GstFlowReturn send(Cut cut);
  GstFlowReturn send_staged();
  GstFlowReturn upload(std::unique_ptr<Uploader::Staged> staged);

  // These need mutex_.
  [[nodiscard]] bool idle() const;
  [[nodiscard]] std::optional<Clock::time_point> deadline() const;
  [[nodiscard]] bool overdue() const;
  [[nodiscard]] bool busy(Clock::time_point now) const;
  void wake_task();

  const UploadSettings settings_;
  const std::chrono::nanoseconds max_delay_;
  const std::shared_ptr<Lane> lane_;
  const Placement placement_;
  const Interrupt& interrupt_;
  const Push push_;
  bool sends_aside_ = false;

  // Held from taking a cut until it has been pushed, which keeps the two threads' chunks in order.
  // Taken before mutex_. It guards the next four; the streaming thread reads the intake without
  // it.
  std::mutex send_mutex_;
  Uploader uploader_{placement_};
  Intake intake_;
  std::unique_ptr<Uploader::Staged> staged_;  // Being copied while the streaming thread goes on.
  std::exception_ptr failure_;  // A chunk was lost, so the other thread must not send the next.

  std::mutex mutex_;  // Guards all below; never held while pushing.
  std::condition_variable changed_;
  Gatherer gatherer_;
  std::optional<Clock::time_point> staged_deadline_;
  std::shared_ptr<AccessLog> last_sent_;
  Clock::time_point last_sent_at_;
  Clock::time_point sleep_end_;  // Of the second thread, while it sleeps.
  bool sending_ = false;
  bool handed_over_ = false;    // A full chunk waits for the second thread.
  bool task_has_work_ = false;  // The second thread has something to watch.
};

}  // namespace cudachunk
