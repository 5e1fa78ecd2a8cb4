// Convolution through transforms of our own. Unlike a library's, they read the input where it lies,
// and multiply between the last forward stage and the first inverse one. That leaves one pass over
// memory up to a size of 4096, three up to 2^18, and five up to 2^24.
#pragma once

#include "kernels/operations/fir/blocks.hpp"
#include "kernels/operations/fir/butterflies.hpp"

namespace cudachunk::kernels {

/// The size of the transforms that a tile does whole.
inline constexpr int kInnerSize = 4096;

enum class Pass : std::uint8_t { kFromInput, kForward, kInverse, kToOutput };

/// A stage of transforms that are larger than that. They lie one after another in `work`.
template <int Radix, Pass Kind>
struct OuterStage {
  static constexpr int kThreads = 128;
  using Shared = Nothing;
  using Local = Nothing;

  template <class Threads>
  CUDACHUNK_FOLDED void operator()(std::size_t tile, Shared&, Threads& threads) const {
    const auto tiles = static_cast<unsigned>(split.span / kThreads);  // Of one transform.
    const unsigned transform = static_cast<unsigned>(tile) / tiles;
    threads.each([&](int thread, Local&) {
      const int place = static_cast<int>(tile - transform * tiles) * kThreads + thread;
      Pair* own = work + std::size_t{transform} * Radix * split.span + place;
      std::array<Pair, Radix> x{};
      if constexpr (Kind == Pass::kFromInput) {
        x = blocks.read<Radix>(transform, place, split.span);
      } else {
        CUDACHUNK_UNROLL
        for (int k = 0; k < Radix; ++k) x[k] = own[k * split.span];
      }
      split.apply<Radix, Kind == Pass::kInverse || Kind == Pass::kToOutput>(x, place);
      if constexpr (Kind == Pass::kToOutput) {
        blocks.write<Radix>(transform, place, split.span, x);
      } else {
        CUDACHUNK_UNROLL
        for (int k = 0; k < Radix; ++k) own[k * split.span] = x[k];
      }
    });
  }

  Blocks blocks;
  Split split;
  Pair* work = nullptr;
};

enum class Task : std::uint8_t {
  kWhole,     ///< From the input to the output.
  kBetween,   ///< In `work`, between outer stages.
  kResponse,  ///< Only forward, in `work`: from the taps to what the others multiply by.
};

/// Three stages forward, the product, and three back, on kInnerSize values in shared memory.
template <Task Kind>
struct InnerStages {
  static constexpr int kRadix = 16;
  static constexpr int kThreads = kInnerSize / kRadix;
  // With a gap after every kRadix values, so that each stage's threads use different banks.
  using Shared = std::array<Pair, kInnerSize + kThreads>;
  using Local = Nothing;
  using Values = std::array<Pair, kRadix>;

  template <class Threads>
  CUDACHUNK_FOLDED void operator()(std::size_t tile, Shared& shared, Threads& threads) const {
    threads.each([&](int thread, Local&) {
      Values x{};
      if constexpr (Kind == Task::kWhole) {
        x = blocks.read<kRadix>(tile, thread, kThreads);
      } else {
        x = get<kThreads>(work + tile * kInnerSize + thread);
      }
      first.apply<kRadix, false>(x, thread);
      put<kThreads + kRadix>(&shared[thread + thread / kRadix], x);
    });
    threads.each([&](int thread, Local&) { middle_stage<false>(shared, thread); });
    threads.each(
        [&](int thread, Local&) { multiply(tile, &shared[thread * (kRadix + 1)], thread); });
    if constexpr (Kind != Task::kResponse) {
      threads.each([&](int thread, Local&) { middle_stage<true>(shared, thread); });
      threads.each([&](int thread, Local&) {
        Values x = get<kThreads + kRadix>(&shared[thread + thread / kRadix]);
        first.apply<kRadix, true>(x, thread);
        if constexpr (Kind == Task::kWhole) {
          blocks.write<kRadix>(tile, thread, kThreads, x);
        } else {
          put<kThreads>(work + tile * kInnerSize + thread, x);
        }
      });
    }
  }

  template <bool Inverse>
  CUDACHUNK_FOLDED void middle_stage(Shared& shared, int thread) const {
    Pair* own = &shared[thread / kRadix * (kThreads + kRadix) + thread % kRadix];
    Values x = get<kRadix + 1>(own);
    second.apply<kRadix, Inverse>(x, thread % kRadix);
    put<kRadix + 1>(own, x);
  }

  CUDACHUNK_FOLDED void multiply(std::size_t tile, Pair* own, int thread) const {
    Values x = get<1>(own);
    transform<kRadix, false>(x.data());
    if constexpr (Kind == Task::kResponse) {
      put<kThreads>(work + tile * kInnerSize + thread, x);
    } else {
      const std::size_t part = responses.divide((blocks.first << tile_bits) + tile).remainder;
      const Values factors = get<kThreads>(response + part * kInnerSize + thread);
      CUDACHUNK_UNROLL
      for (int k = 0; k < kRadix; ++k) x[k] = x[k] * factors[k];
      transform<kRadix, true>(x.data());
      put<1>(own, x);
    }
  }

  template <int Stride>
  CUDACHUNK_FOLDED static Values get(const Pair* from) {
    Values x{};
    CUDACHUNK_UNROLL
    for (int k = 0; k < kRadix; ++k) x[k] = from[k * Stride];
    return x;
  }

  template <int Stride>
  CUDACHUNK_FOLDED static void put(Pair* to, const Values& x) {
    CUDACHUNK_UNROLL
    for (int k = 0; k < kRadix; ++k) to[k * Stride] = x[k];
  }

  Blocks blocks;
  Split first;
  Split second;
  Pair* work = nullptr;
  const Pair* response = nullptr;
  int tile_bits = 0;  ///< A whole transform has 2 to this power of tiles.
  Divisor responses;  ///< The tiles of `response`, which has a transform for each row of taps.
};

}  // namespace cudachunk::kernels
