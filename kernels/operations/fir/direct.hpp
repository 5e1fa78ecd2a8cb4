// Filters as sums of products. The order of a sum never depends on where its output lies in a
// chunk, and no tap is padding, which would carry a NaN beyond the filter's reach.
#pragma once

#include <algorithm>

#include "kernels/operations/common/signal.hpp"
#include "kernels/operations/common/tiles.hpp"
#include "kernels/operations/common/walk.hpp"

namespace cudachunk::kernels {

/// Output m is the sum of `taps[k] * x[(m * down + offset - k) / up]`, where that is a whole place.
struct Upfirdn {
  Signal in;
  std::int64_t start = 0;  ///< The item of `in` that is x[0].
  Divisor channels;
  Divisor up;
  std::int64_t down = 1;
  std::int64_t offset = 0;
  const float* taps = nullptr;
  std::size_t tap_stride = 0;  ///< 0 if the channels share their taps.
  int length = 1;
  void* out = nullptr;
  std::size_t count = 0;  ///< Of outputs, each with all channels.
};

/// Each type is float or Pair.
template <class Sample, class Tap>
using Product = std::conditional_t<std::is_same_v<Sample, float>, Tap, Pair>;

/// For an `up` of 1 and a small `down`. A tile is consecutive outputs of one channel, and each
/// thread has a run of them, so that a sample in a register meets many taps. Every `down`th tap
/// meets every `down`th sample, so each such phase is a filter without decimation.
template <class Sample, class Tap>
struct SlidingSums {
  using Result = Product<Sample, Tap>;
  static constexpr int kThreads = 128;
  static constexpr int kRun = 11;  // Odd, so that the threads read different banks.
  static constexpr int kOutputs = kThreads * kRun;
  static constexpr int kLoads = kRun + 2;
  static constexpr int kTaps = (kLoads - kRun) * kThreads / kRun * kRun;  // At a time.

  struct Shared {
    std::array<Sample, kLoads * kThreads> samples;
    std::array<Tap, kTaps> taps;
    std::array<Result, kOutputs> sums;
  };
  using Local = std::array<Result, kRun>;

  template <class Threads>
  CUDACHUNK_FOLDED void operator()(std::size_t tile, Shared& shared, Threads& threads) const {
    const Divisor::Division place = job.channels.divide(tile);
    const std::size_t channel = place.remainder;
    const std::size_t first = place.quotient * kOutputs;
    const int outputs = static_cast<int>(std::min(job.count - first, std::size_t{kOutputs}));
    const auto down = static_cast<int>(job.down);
    const std::int64_t newest = job.start + static_cast<std::int64_t>(first) * down + job.offset;
    for (int phase = 0; phase < down; ++phase) {
      for (int tap = job.length - 1 - phase; tap >= 0; tap -= kTaps * down) {
        const int taps = std::min(tap / down + 1, int{kTaps});
        threads.each([&](int thread, Local&) {
          load(shared, thread, channel, newest - tap, outputs + taps - 1, tap, taps);
        });
        threads.each([&](int thread, Local& sums) {
          if (thread * kRun < outputs) add(sums, &shared.samples[thread * kRun], shared, taps);
        });
      }
    }
    threads.each([&](int thread, Local& sums) {
      CUDACHUNK_UNROLL
      for (int n = 0; n < kRun; ++n) shared.sums[thread * kRun + n] = sums[n];
    });
    threads.each([&](int thread, Local&) {
      for (int n = thread; n < outputs; n += kThreads)
        static_cast<Result*>(job.out)[(first + n) * job.channels.value() + channel] =
            shared.sums[n];
    });
  }

  // Of one phase: `samples` from item `oldest` on, and `taps` from number `tap` back.
  CUDACHUNK_FOLDED void load(Shared& shared, int thread, std::size_t channel, std::int64_t oldest,
                             int samples, int tap, int taps) const {
    std::array<Sample, kLoads> values{};
    job.in.visit<Sample>(channel, [&](auto read) {
      CUDACHUNK_UNROLL
      for (int k = 0; k < kLoads; ++k) {
        const int n = k * kThreads + thread;
        values[k] = read(n < samples ? oldest + n * job.down : Signal::kNowhere);
      }
    });
    const Tap* own = reinterpret_cast<const Tap*>(job.taps) + channel * job.tap_stride;
    for (int n = thread; n < taps; n += kThreads) shared.taps[n] = own[tap - n * job.down];
    CUDACHUNK_UNROLL
    for (int k = 0; k < kLoads; ++k) shared.samples[k * kThreads + thread] = values[k];
  }

  CUDACHUNK_FOLDED static void add(Local& sums, const Sample* x, const Shared& shared, int taps) {
    // A ring, in which each tap replaces the oldest sample. It is back at its start after kRun.
    std::array<Sample, kRun> ring{};
    CUDACHUNK_UNROLL
    for (int n = 0; n < kRun - 1; ++n) ring[n] = x[n];
    const auto apply = [&](int first, int count) {
      CUDACHUNK_UNROLL
      for (int k = 0; k < kRun; ++k) {
        if (k >= count) return;
        ring[(k + kRun - 1) % kRun] = x[first + k + kRun - 1];
        const Tap tap = shared.taps[first + k];
        CUDACHUNK_UNROLL
        for (int n = 0; n < kRun; ++n) add_product(sums[n], ring[(k + n) % kRun], tap);
      }
    };
    int first = 0;
    for (; first + kRun <= taps; first += kRun) apply(first, kRun);
    apply(first, taps - first);
  }

  Upfirdn job;
};

/// For any other. Each sample of the output has `1 << lane_bits` threads, which share its taps.
template <class Sample, class Tap>
struct SharedSums {
  using Result = Product<Sample, Tap>;
  static constexpr int kThreads = 256;
  using Shared = std::array<Result, kThreads>;
  using Local = Nothing;

  template <class Threads>
  CUDACHUNK_FOLDED void operator()(std::size_t tile, Shared& sums, Threads& threads) const {
    const int lanes = 1 << lane_bits;
    const std::size_t samples = job.count * job.channels.value();
    const auto sample_of = [&](int thread) { return (tile * kThreads + thread) >> lane_bits; };
    threads.each([&](int thread, Local&) {
      sums[thread] =
          sample_of(thread) < samples ? sum_of(sample_of(thread), thread & (lanes - 1)) : Result{};
    });
    for (int half = lanes / 2; half != 0; half /= 2) {
      threads.each([&](int thread, Local&) {
        if ((thread & (lanes - 1)) < half) sums[thread] = sums[thread] + sums[thread + half];
      });
    }
    threads.each([&](int thread, Local&) {
      if ((thread & (lanes - 1)) == 0 && sample_of(thread) < samples)
        static_cast<Result*>(job.out)[sample_of(thread)] = sums[thread];
    });
  }

  [[nodiscard]] CUDACHUNK_FOLDED Result sum_of(std::size_t sample, int lane) const {
    const Divisor::Division place = job.channels.divide(sample);
    const Divisor::Division newest = job.up.divide(place.quotient * job.down + job.offset);
    const Tap* own = reinterpret_cast<const Tap*>(job.taps) + place.remainder * job.tap_stride;
    const auto up = static_cast<int>(job.up.value());
    Result sum{};
    job.in.visit<Sample>(place.remainder, [&](auto read) {
      std::int64_t item = job.start + static_cast<std::int64_t>(newest.quotient) - lane;
      for (int tap = static_cast<int>(newest.remainder) + lane * up; tap < job.length;
           tap += up << lane_bits, item -= 1 << lane_bits)
        add_product(sum, read(item), own[tap]);
    });
    return sum;
  }

  Upfirdn job;
  int lane_bits = 0;
};

}  // namespace cudachunk::kernels
