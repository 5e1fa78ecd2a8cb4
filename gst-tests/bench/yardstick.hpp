#pragma once

#include <array>

#include "gst-tests/bench/measure.hpp"

struct CUevent_st;

namespace cudachunk::bench {

/// The hardware's ceilings and hand-written loops, in plain CUDA with none of the plugin's code.
/// Each call is one run, and figures are GB/s of input.
class Yardstick : Immovable {
 public:
  enum class Loop : std::uint8_t {
    kArray,     ///< Walks a large pinned array.
    kRing,      ///< Recycles four pinned blocks, as a pool does, and so may stay in cache.
    kTouchAll,  ///< The ring, writing every input byte and reading every output byte.
  };

  enum class Wait : std::uint8_t { kSpin, kSleep };

  Yardstick();
  ~Yardstick();

  /// 1 GiB up and 1 GiB down at the same time.
  double both_ways();
  /// 1 GiB up.
  double one_way();
  /// 1 GiB from the heap to pinned memory.
  double memcpy_on(int threads);
  /// The same while the link is busy in both directions, as it is when we stage.
  double memcpy_beside_link(int threads);
  /// With the link idle, on the best of 4, 8 and 16 threads: a median, which is measured once.
  double best_memcpy();
  /// 1 GiB from a file to pinned memory.
  double read_on(int threads, int file);
  /// 1 GiB from pinned memory to a new file.
  double write_on(int threads, int file);
  /// Upload, double and download on three streams, four chunks deep, with spinning waits.
  double three_streams(std::size_t chunk, Loop loop);
  /// One chunk through the same three streams. The wait for it spins, or sleeps in the driver.
  void round_trip(std::size_t chunk, Wait wait);
  /// An untimed run of that loop, with every byte checked.
  void verify(std::size_t chunk, Loop loop);

 private:
  static constexpr std::size_t kDepth = 4;
  using Events = std::array<CUevent_st*, kDepth>;

  void enqueue(std::size_t slot, std::size_t at, std::size_t chunk, CUevent_st* done);

  std::uint8_t* pinned_in_ = nullptr;
  std::uint8_t* pinned_out_ = nullptr;
  std::uint8_t* device_in_ = nullptr;
  std::uint8_t* device_out_ = nullptr;
  CUstream_st* up_ = nullptr;
  CUstream_st* compute_ = nullptr;
  CUstream_st* down_ = nullptr;
  Events uploaded_{};
  Events computed_{};
  Events downloaded_{};
  CUevent_st* sleeping_ = nullptr;
  std::uint64_t checksum_ = 0;
  double best_memcpy_ = 0;
};

/// Doubles float32 values, four to a thread. Returns the cudaError_t.
int launch_doubling(const std::uint8_t* in, std::uint8_t* out, std::size_t bytes,
                    CUstream_st* stream);

}  // namespace cudachunk::bench
