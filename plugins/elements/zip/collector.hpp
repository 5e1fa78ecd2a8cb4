#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "kernels/runtime/interrupt.hpp"
#include "plugins/elements/zip/lining_up.hpp"

namespace cudachunk {

/// Lines several streams up by sample. Each pad's thread adds, and one thread takes.
///
/// The lead, which has the lowest number, gives the events and the cuts: a step is one of its
/// buffers, with the samples that go with it from each of the others. Counts are in the lead's
/// samples unless they say otherwise.
class Collector : Immovable {
 public:
  /// Samples of another input, counted as its own.
  struct Piece {
    BufferPtr buffer;
    std::size_t offset;
    std::size_t count;
  };

  /// An event or a buffer of the lead's. The vectors have an entry for each other input.
  struct Step {
    EventPtr event;
    std::vector<CapsPtr> caps;  ///< With a caps event, as are the next, which start with the lead.
    std::vector<Side> sides;
    std::string surplus;  ///< With EOS: if the lengths differ, how.
    std::string error;    ///< With EOS: why the stream cannot go on.
    BufferPtr buffer;
    std::size_t samples = 0;  ///< Fewer than the buffer has, if another input ends in it.
    std::vector<std::vector<Piece>> pieces;
  };

  // Any thread.

  /// Empty if the number is taken or the stream runs. Without a number, it picks the lowest.
  [[nodiscard]] std::optional<unsigned> reserve(std::optional<unsigned> number);
  /// While the stream runs, this ends the input.
  void remove(unsigned number);
  [[nodiscard]] std::vector<unsigned> numbers() const;

  /// Of an input's latest caps; 0 without any.
  [[nodiscard]] std::size_t sample_bytes(unsigned number) const;

  /// An input that cannot be made to wait ends the stream once it is `most_bytes` ahead.
  void start(std::size_t most_bytes);
  void stop();
  /// Turns an input's data away, or lets it in again after dropping what was waiting.
  void set_flushing(unsigned number, bool flushing);
  [[nodiscard]] bool any_flushing() const;
  /// After a flush downstream, which needs a segment again even if the lead took no part.
  void resume();
  /// What add() returns from now on. Any but NOT_LINKED also drops all data.
  void set_flow(GstFlowReturn flow);
  void wake();

  // The input's own thread.

  /// Blocks while the input is a few buffers ahead, unless that would starve another.
  GstFlowReturn add(unsigned number, BufferPtr buffer);
  void add(unsigned number, EventPtr event);
  /// Blocks until all of the input's samples have left that can leave without more of them; false
  /// after a flush or a failure. If it is `failing`, no more will come, and the stream ends there.
  [[nodiscard]] bool drain(unsigned number, bool failing);

  /// Blocks until there is a step; empty if interrupted. The next call says that it is done.
  [[nodiscard]] std::optional<Step> take(const Interrupt& interrupt);

 private:
  struct Entry {
    [[nodiscard]] std::size_t left_for(const Side& lead) const;

    BufferPtr buffer;
    EventPtr event;
    std::shared_ptr<const Side> side;  // With a buffer.
    std::size_t samples = 0;           // Its own, as is the next.
    std::size_t taken = 0;
  };

  struct Input {
    [[nodiscard]] std::size_t buffers() const;
    [[nodiscard]] std::size_t samples_for(const Side& lead) const;
    [[nodiscard]] std::size_t bytes() const;
    /// No samples will follow those that wait.
    void fail(std::string cause);
    /// Fails there if the caps change within the samples that go with the lead's buffer.
    void require_same_caps(const Entry& head, unsigned number);
    void drop_buffers();
    [[nodiscard]] std::vector<Piece> cut(std::size_t count, const Side& lead);

    std::deque<Entry> queue;
    CapsPtr arriving_caps;
    std::shared_ptr<const Side> arriving;
    CapsPtr caps;  // Of the queue's head.
    EventPtr end;
    std::string error;       // Why it ended early.
    std::thread::id feeder;  // The streaming thread upstream, which sent the segment.
    guint32 stream = 0;  // The number of its stream-start event, which the branches of a tee share.
    bool has_stalled = false;  // Its thread has had to wait for long.
    bool failing = false;      // Its own error will say why it ends.
    bool flushing = true;
    bool removed = false;
  };

  // These need the mutex.
  [[nodiscard]] static std::shared_ptr<const Side> next_side(const Input& input);
  [[nodiscard]] bool refuses() const {
    return flow_ != GST_FLOW_OK && flow_ != GST_FLOW_NOT_LINKED;
  }
  [[nodiscard]] auto others();
  [[nodiscard]] bool holds_up(const Input& input) const;
  void check_ahead(const Input& input, unsigned number);
  [[nodiscard]] std::optional<Step> next_step();
  [[nodiscard]] std::optional<Step> caps_step();
  [[nodiscard]] std::optional<Step> buffer_step();
  [[nodiscard]] std::optional<Step> end_step();
  [[nodiscard]] std::optional<Step> finish(EventPtr end, std::string surplus);
  [[nodiscard]] std::optional<Step> unequal(unsigned longer, unsigned shorter);

  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  std::map<unsigned, Input> inputs_;
  std::size_t most_bytes_ = 0;
  std::string overflow_;  // The error, once an input is further ahead than that.
  bool running_ = false;
  bool stepping_ = false;
  bool ended_ = false;
  bool caps_changed_ = false;  // Since the last step that had them.
  std::uint64_t common_ = 0;   // Samples taken.
  EventPtr segment_;           // The latest that left, unless the lead was flushed since.
  GstFlowReturn flow_ = GST_FLOW_OK;
};

/// What expressions call the input with this number.
[[nodiscard]] std::string name_of_input(unsigned number);

}  // namespace cudachunk
