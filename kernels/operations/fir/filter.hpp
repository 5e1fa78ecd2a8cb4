// The two ways to apply taps.
#pragma once

#include "kernels/operations/fir/taps.hpp"
#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

/// Taps on a device, times a gain. It gives float32, or complex64 if they or the input are complex.
class Filter : Immovable {
 public:
  virtual ~Filter() = default;
  /// The chunk has outputs.
  virtual void run(Stream& stream, const Chunk& chunk) = 0;
};

/// As scipy.signal.upfirdn, but every output is `offset` of the upsampled places later.
struct Resampling {
  [[nodiscard]] Cadence cadence(std::size_t length) const;

  std::size_t up = 1;
  std::size_t down = 1;
  std::size_t offset = 0;  ///< Less than the filter's length.
};

[[nodiscard]] std::unique_ptr<Filter> make_direct_filter(const Setup& setup, const Taps& taps,
                                                         float gain, Resampling resampling);

/// Overlap-save: a transform of `size` gives the outputs of one group of `cadence`.
struct Blocking {
  /// The most efficient in which no output waits for more than `most_wait` later items.
  [[nodiscard]] static Blocking of(std::size_t length, std::size_t decimation,
                                   std::uint64_t most_wait = kEndless);

  std::size_t size;
  Cadence cadence;
};

[[nodiscard]] std::unique_ptr<Filter> make_fft_filter(const Setup& setup, const Taps& taps,
                                                      float gain, Blocking blocking);

}  // namespace cudachunk::kernels
