// Where the transforms of overlap-save find their samples, and leave their results.
#pragma once

#include <algorithm>

#include "kernels/operations/common/signal.hpp"
#include "kernels/operations/common/tiles.hpp"
#include "kernels/operations/common/walk.hpp"

namespace cudachunk::kernels {

/// A batch of transforms, each of one channel of one block.
///
/// A NaN or an infinity would spread over its whole block. So it is read as 0 and marked, and
/// Spoiling then makes NaN of the outputs that reach it. For that a block is cut into stretches as
/// long as the filter. An output reaches the end of one and the start of the next, so it is enough
/// to know the first and the last mark of each.
struct Blocks {
  /// Every `stride`th of the transform's inputs, from `place` on.
  template <int Count>
  [[nodiscard]] CUDACHUNK_FOLDED std::array<Pair, Count> read(std::size_t transform, int place,
                                                              int stride) const {
    const Divisor::Division at = channels.divide(first + transform);
    const std::int64_t start = oldest + static_cast<std::int64_t>(at.quotient) * advance;
    std::array<Pair, Count> x{};
    in.visit<Pair>(at.remainder, [&](auto sample) {
      CUDACHUNK_UNROLL
      for (int k = 0; k < Count; ++k) {
        const int n = place + k * stride;
        x[k] = sample(n < inputs ? start + n : Signal::kNowhere);
      }
    });
    Pair zeros{};
    CUDACHUNK_UNROLL
    for (int k = 0; k < Count; ++k) add_product(zeros, x[k], 0.0F);
    if (zeros.real + zeros.imaginary == 0) return x;
    CUDACHUNK_UNROLL
    for (int k = 0; k < Count; ++k) x[k] = finite(x[k], transform, place + k * stride);
    return x;
  }

  /// The same for its results, of which it keeps those that are outputs.
  template <int Count>
  CUDACHUNK_FOLDED void write(std::size_t transform, int place, int stride,
                              const std::array<Pair, Count>& x) const {
    const Outputs own = outputs_of(transform);
    const auto last = static_cast<unsigned>((own.count - 1) * decimation);
    CUDACHUNK_UNROLL
    for (int k = 0; k < Count; ++k) {
      const auto n = static_cast<unsigned>(place + k * stride - (length - 1));
      if (n > last) continue;
      const unsigned output = decimation == 1 ? n : n / static_cast<unsigned>(decimation);
      if (output * decimation == n) out.put(own.first + output * channels.value(), x[k]);
    }
  }

  struct Outputs {
    std::size_t first;  ///< Among the samples of `out`.
    int count;
  };

  [[nodiscard]] CUDACHUNK_FOLDED Outputs outputs_of(std::size_t transform) const {
    const Divisor::Division at = channels.divide(first + transform);
    const std::size_t before = at.quotient * outputs;
    return {before * channels.value() + at.remainder,
            static_cast<int>(std::min(outputs, all_outputs - before))};
  }

  /// Each transform has a number that says whether it has any marks. Then come two for each
  /// stretch: the inputs from its first mark on, and those up to its last. All are 0 beforehand.
  [[nodiscard]] CUDACHUNK_SHARED std::size_t marks_per_transform() const {
    return 1 + 2 * static_cast<std::size_t>((inputs - 1) / length + 1);
  }

  [[nodiscard]] __attribute__((noinline)) CUDACHUNK_SHARED Pair finite(Pair x,
                                                                       std::size_t transform,
                                                                       int place) const {
    if (std::isfinite(x.real) && std::isfinite(x.imaginary)) return x;
    int* own = marks + transform * marks_per_transform();
    raise(own[0], 1);
    raise(own[1 + 2 * (place / length)], inputs - place);
    raise(own[2 + 2 * (place / length)], place + 1);
    return {};
  }

  CUDACHUNK_FOLDED static void raise(int& number, int least) {
#ifdef __CUDA_ARCH__
    atomicMax(&number, least);
#else
    number = std::max(number, least);
#endif
  }

  Signal in;
  Divisor channels;
  std::int64_t oldest = 0;   ///< The item at which the chunk's first block starts.
  std::int64_t advance = 0;  ///< From there to the next.
  int inputs = 1;            ///< Of a block. Zeros follow them, though later items may be there.
  int length = 1;            ///< Of the filter.
  int decimation = 1;
  std::size_t outputs = 1;      ///< Of a block.
  std::size_t all_outputs = 0;  ///< Of the chunk.
  Floats out;
  std::size_t first = 0;  ///< The batch's first transform, among the chunk's.
  int* marks = nullptr;
};

/// One tile is one transform. It clears the marks again, which spares each batch a call.
struct Spoiling {
  static constexpr int kThreads = 256;
  using Shared = Nothing;
  using Local = Nothing;

  template <class Threads>
  CUDACHUNK_FOLDED void operator()(std::size_t tile, Shared&, Threads& threads) const {
    int* marks = blocks.marks + tile * blocks.marks_per_transform();
    if (marks[0] == 0) return;
    const Blocks::Outputs own = blocks.outputs_of(tile);
    threads.each([&](int thread, Local&) {
      for (int output = thread; output < own.count; output += kThreads) {
        const int oldest = output * blocks.decimation;
        const int newest = oldest + blocks.length - 1;
        if (marks[2 + 2 * (oldest / blocks.length)] > oldest ||
            marks[1 + 2 * (newest / blocks.length)] >= blocks.inputs - newest)
          blocks.out.put(own.first + output * blocks.channels.value(), {NAN, NAN});
      }
    });
    threads.each([&](int thread, Local&) {
      for (std::size_t n = thread; n < blocks.marks_per_transform(); n += kThreads) marks[n] = 0;
    });
  }

  Blocks blocks;
};

}  // namespace cudachunk::kernels
