#include <numbers>

#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/fir/filter.hpp"
#include "kernels/operations/fir/overlap_save.hpp"

namespace cudachunk::kernels {
namespace {

constexpr std::size_t kMostBatchValues = std::size_t{1} << 24;
constexpr int kInnerRadix = InnerStages<Task::kWhole>::kRadix;

// A Split, and the memory of its roots.
struct Roots {
  Roots(const Setup& setup, std::size_t radix, std::size_t span) : space{setup.device} {
    std::vector<Pair> roots;
    for (std::size_t bin = 1; bin < radix; bin *= 2) {
      for (std::size_t place = 0; place < span; ++place) {
        const double turns = static_cast<double>(bin * place) / static_cast<double>(radix * span);
        const std::complex<float> root{std::polar(1.0, -2 * std::numbers::pi * turns)};
        roots.push_back({root.real(), root.imag()});
      }
    }
    split = {roots.empty() ? nullptr : space.fill(setup.stream, roots), static_cast<int>(span)};
  }

  Workspace space;
  Split split;
};

// The size is `radix_`, times kMostRadix if that is needed, times kInnerSize.
class FftFilter final : public Filter {
 public:
  FftFilter(const Setup& setup, const Taps& taps, float gain, Blocking blocking)
      : size_{blocking.size},
        has_second_stage_{size_ / kInnerSize > kMostRadix},
        radix_{size_ / kInnerSize / (has_second_stage_ ? kMostRadix : 1)},
        outermost_{setup, radix_, size_ / radix_},
        outer_{setup, has_second_stage_ ? kMostRadix : 1U, kInnerSize},
        inner_{setup, kInnerRadix, kInnerSize / kInnerRadix},
        innermost_{setup, kInnerRadix, kInnerRadix},
        responses_{taps.rows() * size_ / kInnerSize},
        response_space_{setup.device},
        work_space_{setup.device},
        mark_space_{setup.device} {
    transform_taps(setup, taps, gain);
    const Cadence& cadence = blocking.cadence;
    blocks_ = {.channels = Divisor{setup.input.samples()},
               .advance = static_cast<std::int64_t>(cadence.in),
               .inputs = static_cast<int>(cadence.history + cadence.span()),
               .length = static_cast<int>(taps.length()),
               .decimation = static_cast<int>(cadence.in / cadence.out),
               .outputs = cadence.out};
    convolve(setup.stream, 0, nullptr);  // This only loads the kernels.
  }

  void run(Stream& stream, const Chunk& chunk) override {
    blocks_.in = Signal{chunk.in};
    blocks_.oldest = chunk.start - (blocks_.length - 1);
    blocks_.all_outputs = chunk.out.count;
    blocks_.out = {chunk.out.as<float>(), chunk.out.encoding.parts};
    const std::size_t all = parts_of(chunk.out.count, blocks_.outputs) * chunk.in.channels;
    const std::size_t batch = std::min(all, kMostBatchValues / size_);
    const std::size_t cleared = mark_space_.capacity();
    blocks_.marks = mark_space_.reserve<int>(stream, batch * blocks_.marks_per_transform());
    if (mark_space_.capacity() != cleared)
      stream.zero(reinterpret_cast<std::byte*>(blocks_.marks), mark_space_.capacity());
    Pair* work = radix_ == 1 ? nullptr : work_space_.reserve<Pair>(stream, batch * size_);
    for (blocks_.first = 0; blocks_.first < all; blocks_.first += batch)
      convolve(stream, std::min(batch, all - blocks_.first), work);
  }

 private:
  // The rows of taps are blocks of one signal. They are finite, and so need no marks.
  void transform_taps(const Setup& setup, const Taps& taps, float gain) {
    check_fits(taps.array(), parts_of(size_, taps.length()) * sizeof(Pair), *setup.device);
    Workspace tap_space{setup.device};
    const float* values =
        tap_space.fill(setup.stream, taps.array(), taps.parts(), gain / static_cast<float>(size_));
    Window rows{{.data = reinterpret_cast<std::uint8_t*>(const_cast<float*>(values)),
                 .encoding = {.parts = taps.parts()},
                 .count = taps.array().count()}};
    blocks_ = {.in = Signal{rows.flattened()},
               .advance = static_cast<std::int64_t>(taps.length()),
               .inputs = static_cast<int>(taps.length())};
    response_ = response_space_.reserve<Pair>(setup.stream, taps.rows() * size_);
    split(setup.stream, taps.rows(), response_);
    run_inner<Task::kResponse>(setup.stream, taps.rows(), response_);
    setup.stream.finish();
  }

  void convolve(Stream& stream, std::size_t count, Pair* work) const {
    if (radix_ == 1) {
      run_inner<Task::kWhole>(stream, count, work);
    } else {
      split(stream, count, work);
      run_inner<Task::kBetween>(stream, count, work);
      if (has_second_stage_) run_outer<kMostRadix, Pass::kInverse>(stream, count, outer_, work);
      run_outermost<2, Pass::kToOutput>(stream, count, work);
    }
    for_each_tile(stream, count, Spoiling{blocks_});
  }

  void split(Stream& stream, std::size_t count, Pair* work) const {
    run_outermost<1, Pass::kFromInput>(stream, count, work);
    if (has_second_stage_) run_outer<kMostRadix, Pass::kForward>(stream, count, outer_, work);
  }

  // Tries each radix from the given one up.
  template <int Radix, Pass Kind>
  void run_outermost(Stream& stream, std::size_t count, Pair* work) const {
    if (radix_ == std::size_t{Radix})
      return run_outer<Radix, Kind>(stream, count, outermost_, work);
    if constexpr (Radix < kMostRadix) run_outermost<2 * Radix, Kind>(stream, count, work);
  }

  template <int Radix, Pass Kind>
  void run_outer(Stream& stream, std::size_t count, const Roots& roots, Pair* work) const {
    using Job = OuterStage<Radix, Kind>;
    for_each_tile(stream, count * size_ / Radix / Job::kThreads, Job{blocks_, roots.split, work});
  }

  template <Task Kind>
  void run_inner(Stream& stream, std::size_t count, Pair* work) const {
    for_each_tile(stream, count * size_ / kInnerSize,
                  InnerStages<Kind>{blocks_, inner_.split, innermost_.split, work, response_,
                                    std::countr_zero(size_ / kInnerSize), responses_});
  }

  std::size_t size_;
  bool has_second_stage_;
  std::size_t radix_;
  Roots outermost_;
  Roots outer_;
  Roots inner_;
  Roots innermost_;
  Divisor responses_;
  Workspace response_space_;
  Pair* response_ = nullptr;
  Workspace work_space_;
  Workspace mark_space_;
  Blocks blocks_;
};

}  // namespace

// The overlap is a quarter at most, or half where that keeps to a single pass.
Blocking Blocking::of(std::size_t length, std::size_t decimation, std::uint64_t most_wait) {
  const std::size_t history = length - 1;
  const std::size_t usual = 2 * history <= kInnerSize ? kInnerSize : std::bit_ceil(4 * history);
  const std::size_t wait = std::min(usual - length, most_wait) / decimation * decimation;
  const std::size_t outputs = wait / decimation + 1;
  return {.size = std::max<std::size_t>(std::bit_ceil(length + wait), kInnerSize),
          .cadence = {.in = outputs * decimation,
                      .out = outputs,
                      .history = history,
                      .lookahead = 1 - static_cast<std::int64_t>(decimation)}};
}

std::unique_ptr<Filter> make_fft_filter(const Setup& setup, const Taps& taps, float gain,
                                        Blocking blocking) {
  return std::make_unique<FftFilter>(setup, taps, gain, blocking);
}

}  // namespace cudachunk::kernels
