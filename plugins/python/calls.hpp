// How a stage calls a Python function.
//
// The function runs on a thread of Python's own, never on GStreamer's. So it keeps its thread-local
// state from call to call, a pipeline can stop while it is still at work, and the interpreter's end
// never unwinds a streaming thread.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <span>

#include "kernels/layout.hpp"
#include "kernels/runtime/interrupt.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk::python {

struct Call {
  BufferPtr buffer;
  CapsPtr caps;
  int gpu = -1;                   ///< Negative on the host back end.
  CUstream_st* stream = nullptr;  ///< For all of the function's work.
};

/// A dense array that a function has returned.
struct Result {
  SampleType type = SampleType::kFloat32;
  Shape shape;
  std::span<std::byte> bytes;
  bool on_host = false;  ///< Otherwise it is on the call's GPU, and ordered on its stream.
  /// Nothing else refers to its memory, so the function cannot write to it again.
  bool is_given_away = false;
  std::shared_ptr<const void> owner;
};

struct Answer {
  std::optional<Result> result;  ///< Empty if the function drops its items, or has failed.
  bool failed = false;
};

/// One stage and one Python thread take turns.
class Calls : Immovable, public std::enable_shared_from_this<Calls> {
 public:
  /// For the stage. Empty if `interrupt` is raised first, and wake() is called after that.
  [[nodiscard]] std::optional<Answer> call(Call call, const Interrupt& interrupt);
  void wake();

  /// For the Python thread, which answers each. Empty after close().
  [[nodiscard]] std::optional<Call> next();
  void answer(Answer answer);

  /// The owner of a result. Its `release` takes the GIL, and on any other thread would make the
  /// function wait for that, so it is left to release_unused() until close().
  [[nodiscard]] std::shared_ptr<const void> make_owner(const void* data,
                                                       std::function<void()> release);
  void release_unused();

  /// Any thread.
  void close();

 private:
  template <class Condition>
  void wait(std::unique_lock<std::mutex>& lock, Condition condition);
  void notify();

  std::mutex mutex_;  // Guards all below; the atomic is also read without it.
  std::condition_variable changed_;
  std::atomic<std::uint64_t> changes_{0};
  std::optional<Call> call_;
  std::optional<Answer> answer_;
  std::vector<std::function<void()>> unused_;
  bool is_awaited_ = false;  // The stage still waits for the call that was taken last.
  bool closed_ = false;
};

}  // namespace cudachunk::python
