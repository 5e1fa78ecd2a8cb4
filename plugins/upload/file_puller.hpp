#pragma once

#include <atomic>
#include <functional>

#include "kernels/runtime/device.hpp"
#include "plugins/core/owned.hpp"

namespace cudachunk {

/// Drives a file source in pull mode. Left to itself, filesrc reads 4 KiB at a time; pulled, it
/// reads whole chunks straight into pinned memory. This class then does the rest of a source's
/// job: the streaming thread, stream-start, segments, seeks and EOS. Other sources keep pushing.
class FilePuller : Immovable {
 public:
  /// The element's side. The functions do not throw.
  struct Client {
    std::function<BufferPtr()> allocate;
    std::function<GstFlowReturn(BufferPtr)> chain;
    std::function<bool(EventPtr)> event;
  };

  /// Takes over the activation of `sink_pad`.
  FilePuller(GstPad* sink_pad, GstPad* src_pad, Client client);

  [[nodiscard]] bool pulling() const noexcept { return pulling_; }

  /// Answers the queries that a pulled source cannot. Any thread.
  [[nodiscard]] bool answer(GstQuery* query) const;

  /// Handles a seek from downstream, while pulling. Any thread.
  bool seek(GstEvent* event);

 private:
  void activate(bool active);
  void start_task();
  void pull();
  GstFlowReturn fill(GstBuffer* buffer) const;
  void open_segment();
  void end(GstFlowReturn flow);
  void send(GstEvent* event, guint32 seqnum) const;

  GstPad* sink_pad_;
  GstPad* src_pad_;
  Client client_;
  std::atomic<bool> pulling_{false};
  std::atomic<guint64> position_{0};

  // Under the sink pad's stream lock.
  GstSegment segment_{};
  guint32 seqnum_ = GST_SEQNUM_INVALID;
  bool started_ = false;
  bool segment_open_ = false;
};

}  // namespace cudachunk
