#include <bit>

#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/fir/direct.hpp"
#include "kernels/operations/fir/filter.hpp"

namespace cudachunk::kernels {
namespace {

// Beyond these, a chunk has too few outputs in each channel to fill a GPU with tiles.
constexpr std::size_t kMostSlidingDown = 16;
constexpr std::size_t kMostSlidingChannels = 256;

// Neighbouring threads should read neighbouring samples: those of many channels, or else of many
// taps.
int lane_bits_of(std::size_t products, std::size_t channels) {
  constexpr std::size_t kProductsPerLane = 16;
  if (channels >= 32) return 0;
  return static_cast<int>(
             std::bit_width(std::clamp<std::size_t>(products / kProductsPerLane, 1, 256))) -
         1;
}

// The two kernels add in different orders, so the choice must not depend on a chunk.
template <class Sample, class Tap>
class DirectFilter final : public Filter {
 public:
  DirectFilter(const Setup& setup, const Taps& taps, float gain, Resampling resampling)
      : tap_space_{setup.device},
        job_{.channels = Divisor{setup.input.samples()},
             .up = Divisor{resampling.up},
             .down = static_cast<std::int64_t>(resampling.down),
             .offset = static_cast<std::int64_t>(resampling.offset),
             .taps = tap_space_.fill(setup.stream, taps.array(), taps.parts(), gain),
             .tap_stride = taps.stride(),
             .length = static_cast<int>(taps.length())},
        slides_{resampling.up == 1 && resampling.down <= kMostSlidingDown &&
                setup.input.samples() <= kMostSlidingChannels},
        lane_bits_{lane_bits_of(taps.length() / resampling.up, setup.input.samples())} {
    launch(setup.stream);  // Without any outputs, which only loads the kernel.
  }

  void run(Stream& stream, const Chunk& chunk) override {
    job_.in = Signal{chunk.in};
    job_.start = chunk.start;
    job_.out = chunk.out.data;
    job_.count = chunk.out.count;
    launch(stream);
  }

 private:
  using Sliding = SlidingSums<Sample, Tap>;
  using Sharing = SharedSums<Sample, Tap>;

  void launch(Stream& stream) const {
    const std::size_t channels = job_.channels.value();
    if (slides_) {
      for_each_tile(stream, parts_of(job_.count, Sliding::kOutputs) * channels, Sliding{job_});
    } else {
      for_each_tile(stream, parts_of(job_.count * channels << lane_bits_, Sharing::kThreads),
                    Sharing{job_, lane_bits_});
    }
  }

  Workspace tap_space_;
  Upfirdn job_;
  bool slides_;
  int lane_bits_;
};

template <class Sample>
std::unique_ptr<Filter> make_for(const Setup& setup, const Taps& taps, float gain,
                                 Resampling resampling) {
  if (taps.parts() == 2)
    return std::make_unique<DirectFilter<Sample, Pair>>(setup, taps, gain, resampling);
  return std::make_unique<DirectFilter<Sample, float>>(setup, taps, gain, resampling);
}

}  // namespace

Cadence Resampling::cadence(std::size_t length) const {
  const std::size_t span = ((up - 1) * down + offset) / up + 1;
  return {.in = down,
          .out = up,
          .history = (length - 1 - offset) / up,
          .lookahead = static_cast<std::int64_t>(span - down)};
}

std::unique_ptr<Filter> make_direct_filter(const Setup& setup, const Taps& taps, float gain,
                                           Resampling resampling) {
  return (setup.input.is_complex() ? make_for<Pair> : make_for<float>)(setup, taps, gain,
                                                                       resampling);
}

}  // namespace cudachunk::kernels
