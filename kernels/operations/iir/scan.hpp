// A recursive filter as a parallel scan.
//
// The samples form groups, those form groups again, and so on. Going up, each group is run from a
// state of zero, which gives what it adds to the state. Going down, each is run from its true
// state, which the level above has found. The groups lie at fixed places of the run, and one that a
// chunk leaves unfinished is carried on in the next. So the cuts do not show, and nothing waits.
//
// The samples are run in float64. The levels above multiply by powers of the filter's matrix, whose
// terms cancel badly where poles lie close together, and so they need twice that precision.
#pragma once

#include <algorithm>

#include "kernels/operations/common/signal.hpp"
#include "kernels/operations/common/tiles.hpp"
#include "kernels/operations/common/walk.hpp"
#include "kernels/operations/iir/cascade.hpp"

namespace cudachunk::kernels {

/// One pass over the elements that a chunk has at one level. A lane is a channel, or one part of
/// it. Groups count from the chunk's first, and arrays of states are [element][lane][state].
struct Sweep {
  /// The elements of one group of one lane, counted from the chunk's first.
  struct Run {
    std::size_t group;
    std::size_t lane;
    std::uint64_t first;
    std::uint64_t end;
    bool completes;
  };

  [[nodiscard]] CUDACHUNK_SHARED std::size_t runs() const {
    return (((begun + count - 1) >> group_bits) + 1) * lanes.value();
  }

  [[nodiscard]] CUDACHUNK_FOLDED Run run_of(std::size_t index) const {
    const Divisor::Division at = lanes.divide(index);
    const std::uint64_t end = ((at.quotient + 1) << group_bits) - begun;
    return {at.quotient, at.remainder, at.quotient == 0 ? 0 : (at.quotient << group_bits) - begun,
            std::min(end, count), end <= count};
  }

  [[nodiscard]] CUDACHUNK_FOLDED std::size_t place_of(std::size_t element, const Run& run,
                                                      int state) const {
    return (element * lanes.value() + run.lane) * states + state;
  }

  [[nodiscard]] CUDACHUNK_FOLDED DoubleDouble state_before(const Run& run, int state) const {
    if (run.group == 0) return carried[place_of(0, run, state)];
    return goes_up ? DoubleDouble{} : above[place_of(run.group - 1, run, state)];
  }

  CUDACHUNK_FOLDED void set_state_after(const Run& run, int state, DoubleDouble value) const {
    if (run.completes) {
      DoubleDouble& own = above[place_of(run.group, run, state)];
      if (goes_up) own = value;
      value = goes_up ? DoubleDouble{} : own;  // What the next group starts from.
    }
    if (run.end == count) to_carry[place_of(0, run, state)] = value;
  }

  Divisor lanes;
  int states = 1;
  int group_bits = 0;
  std::uint64_t begun = 0;  ///< Elements of the first group that earlier chunks had.
  std::uint64_t count = 0;
  bool goes_up = false;
  /// For each group that is completed: what it adds, which the level above replaces with the true
  /// state after it.
  DoubleDouble* above = nullptr;
  const DoubleDouble* carried = nullptr;
  DoubleDouble* to_carry = nullptr;
};

/// The lowest level, whose elements are samples. Each thread has one run.
template <int Parts>
struct SampleScan {
  static constexpr int kThreads = 64;
  static constexpr int kBatch = 8;  // Samples whose loads are in flight together.
  using Shared = Nothing;
  using Local = Nothing;
  using Value = Cascade::Value<double, Parts>;

  template <class Threads>
  CUDACHUNK_FOLDED void operator()(std::size_t tile, Shared&, Threads& threads) const {
    threads.each([&](int thread, Local&) {
      const std::size_t index = tile * kThreads + thread;
      if (index < sweep.runs()) scan(sweep.run_of(index));
    });
  }

  CUDACHUNK_FOLDED void scan(const Sweep::Run& run) const {
    std::array<Value, kMostStates / Parts> state;
    for (int k = 0; k < sweep.states; ++k)
      state[k / Parts][k % Parts] = sweep.state_before(run, k).high;
    for (std::uint64_t first = run.first; first < run.end; first += kBatch) {
      std::array<Pair, kBatch> samples{};
      in.visit<Pair>(run.lane >> split_bits, [&](auto read) {
        CUDACHUNK_UNROLL
        for (int k = 0; k < kBatch; ++k) samples[k] = read(static_cast<std::int64_t>(first) + k);
      });
      for (std::uint64_t item = first; item < std::min(first + kBatch, run.end); ++item)
        take(samples[item - first], state.data(), item, run.lane);
    }
    for (int k = 0; k < sweep.states; ++k)
      sweep.set_state_after(run, k, {state[k / Parts][k % Parts], 0});
  }

  CUDACHUNK_FOLDED void take(Pair sample, Value* state, std::uint64_t item,
                             std::size_t lane) const {
    Value x{(lane & split_bits) != 0 ? sample.imaginary : sample.real};
    if constexpr (Parts == 2) x[1] = sample.imaginary;
    const Value y = cascade.step<double, Parts>(x, state);
    if (sweep.goes_up || item - skipped >= outputs) return;
    for (int part = 0; part < Parts; ++part) {
      out[((item - skipped) * sweep.lanes.value() + lane) * Parts + part] =
          static_cast<float>(y[part] * gain);
    }
  }

  Sweep sweep;
  Cascade cascade;
  Signal in;
  int split_bits = 0;  ///< 1 if the parts of complex samples are lanes of their own.
  double gain = 1;
  std::uint64_t skipped = 0;  ///< Items before the first whose output is wanted.
  std::uint64_t outputs = 0;
  float* out = nullptr;
};

/// Any other level. Each run has a thread for each state.
struct StateScan {
  static constexpr int kThreads = kMostStates;
  static constexpr int kBatch = 8;  // Elements whose loads are in flight together.
  using Shared = std::array<std::array<DoubleDouble, kThreads>, 2>;  // Before and after, in turns.

  struct Local {
    Sweep::Run run;  // Without elements, for a spare thread.
    int row;
    DoubleDouble state;
    std::array<DoubleDouble, kBatch> added;
  };

  [[nodiscard]] CUDACHUNK_SHARED int runs_per_tile() const { return kThreads / sweep.states; }

  template <class Threads>
  CUDACHUNK_FOLDED void operator()(std::size_t tile, Shared& shared, Threads& threads) const {
    threads.each([&](int thread, Local& own) {
      const std::size_t index = tile * runs_per_tile() + thread / sweep.states;
      if (thread / sweep.states >= runs_per_tile() || index >= sweep.runs()) return;
      own.run = sweep.run_of(index);
      own.row = thread % sweep.states;
      shared[0][thread] = own.state = sweep.state_before(own.run, own.row);
    });
    const std::uint64_t longest = std::min(sweep.count, std::uint64_t{1} << sweep.group_bits);
    for (std::uint64_t done = 0; done < longest; done += kBatch) {
      threads.each([&](int, Local& own) { load(own, own.run.first + done); });
      CUDACHUNK_UNROLL
      for (int k = 0; k < kBatch; ++k) {
        threads.each([&](int thread, Local& own) {
          const std::uint64_t element = own.run.first + done + k;
          if (element >= own.run.end) return;
          own.state = advanced(&shared[k % 2][thread - own.row], own.row, own.added[k]);
          shared[(k + 1) % 2][thread] = own.state;
          if (!sweep.goes_up) elements[sweep.place_of(element, own.run, own.row)] = own.state;
        });
      }
    }
    threads.each([&](int, Local& own) {
      if (own.run.end != 0) sweep.set_state_after(own.run, own.row, own.state);
    });
  }

  CUDACHUNK_FOLDED void load(Local& own, std::uint64_t first) const {
    CUDACHUNK_UNROLL
    for (int k = 0; k < kBatch; ++k) {
      if (first + k < own.run.end)
        own.added[k] = elements[sweep.place_of(first + k, own.run, own.row)];
    }
  }

  [[nodiscard]] CUDACHUNK_FOLDED DoubleDouble advanced(const DoubleDouble* before, int row,
                                                       DoubleDouble sum) const {
    for (int column = 0; column < sweep.states; ++column)
      add_product(sum, matrix[column * sweep.states + row], before[column]);
    return normalised(sum);
  }

  Sweep sweep;
  const DoubleDouble* matrix = nullptr;  ///< What one element does to the state, by columns.
  DoubleDouble* elements = nullptr;      ///< The `above` of the level below.
};

}  // namespace cudachunk::kernels
