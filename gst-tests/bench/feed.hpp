#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <string>

#include "gst-tests/bench/measure.hpp"
#include "gst-tests/support/pipeline.hpp"
#include "gst-tests/support/source.hpp"

namespace cudachunk::bench {

/// The long names, which are ours whatever else is installed.
inline constexpr const char* kMainJob = "cudachunkupload ! cudachunkscale ! cudachunkdownload";

enum class From : std::uint8_t {
  kPool,  ///< The pool or allocator that the chain proposes, as a GstBaseSrc uses.
  kHeap,  ///< Ordinary memory, as an application has.
};

[[nodiscard]] const char* to_string(From from);
/// RGBA caps for a frame of 4 or 32 MiB.
[[nodiscard]] std::string rgba_caps(std::size_t bytes);

/// Times any chain of elements from outside, so that ours and stock's share one clock.
/// The sink maps every buffer, so no download can be skipped.
class Feed : Immovable {
 public:
  struct Spec {
    From from;
    std::size_t buffer_bytes;
    std::string chain = kMainJob;
    std::string caps = "application/octet-stream";
    /// The source writes and the sink reads every byte. Otherwise pooled buffers are filled once.
    bool touch_all = false;
    std::size_t pass_bytes = std::min(2 * kGiB, buffer_bytes * 65536);
  };

  explicit Feed(Spec spec);
  ~Feed();

  /// Pushes `pass_bytes` and waits for all of them. Returns GB/s.
  double pass();
  [[nodiscard]] Trial trial() {
    return [this] { return pass(); };
  }

  /// Pushes until `end`, waits for all of it, and returns the bytes.
  std::size_t push_until(Clock::time_point end);
  /// Pushes one buffer and sleeps until it has come out. Nothing drains it. Returns when the sink
  /// had it.
  Clock::time_point round_trip();

  /// An untimed pass that compares every byte with the input doubled `times` over.
  void verify(int times = 1);

  /// An untimed pass of `buffers`, which hashes every byte that comes out.
  [[nodiscard]] std::size_t fingerprint(std::size_t buffers);

  [[nodiscard]] Pipeline& pipeline() { return pipeline_; }

 private:
  std::size_t push(const std::function<bool(std::size_t)>& more, bool rewrite);
  void push_one(std::size_t index, bool rewrite);
  void consume(GstBuffer* buffer);

  Spec spec_;
  Pipeline pipeline_;
  Source source_{pipeline_["first"]};
  std::set<GstMemory*> filled_;
  GstClockTime time_ = 0;
  // The sink's thread has these during a pass.
  std::size_t bytes_out_ = 0;
  std::uint64_t checksum_ = 0;
  std::optional<std::size_t> hash_;
  ByteView expected_;
  std::string wrong_;

  std::mutex mutex_;
  std::condition_variable came_out_;
  std::optional<Clock::time_point> out_at_;
};

/// Reads every byte.
[[nodiscard]] std::uint64_t checksum(ByteView bytes);

}  // namespace cudachunk::bench
