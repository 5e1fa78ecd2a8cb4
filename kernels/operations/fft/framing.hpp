#pragma once

#include "kernels/operations/common/signal.hpp"
#include "kernels/operations/common/walk.hpp"

namespace cudachunk::kernels {

[[nodiscard]] CUDACHUNK_SHARED inline std::size_t rolled(std::size_t k, std::size_t roll,
                                                         std::size_t length) {
  return k + roll < length ? k + roll : k + roll - length;
}

/// Where the inputs of transforms lie. They are laid out as [frame][channel][sample].
struct Frames {
  /// Of one such sample.
  struct Place {
    std::size_t frame;
    std::size_t channel;
    std::size_t k;
  };

  Frames() = default;
  Frames(const Window& window, std::int64_t start, std::size_t spacing)
      : from{window}, channels{window.channels}, first{start}, hop{spacing} {}

  [[nodiscard]] CUDACHUNK_FOLDED Place place_of(std::size_t index, const Divisor& length) const {
    const Divisor::Division in_row = length.divide(index);
    const Divisor::Division row = channels.divide(in_row.quotient);
    return {row.quotient, row.remainder, in_row.remainder};
  }

  /// The item that is the frame's nth.
  [[nodiscard]] CUDACHUNK_FOLDED std::int64_t item_of(std::size_t frame, std::size_t n) const {
    const std::int64_t item = first + static_cast<std::int64_t>(frame * hop + n);
    const std::int64_t inside = item < low ? 2 * low - item : item;
    return item > high ? 2 * high - item : inside;
  }

  Signal from;
  Divisor channels;
  std::int64_t first = 0;  ///< The item at which the first frame starts.
  std::size_t hop = 1;
  /// Items beyond these two are mirrored in them.
  std::int64_t low = -Signal::kNowhere / 4;
  std::int64_t high = Signal::kNowhere / 4;
};

/// Gathers the frames, weighted. One index is one sample.
struct Framing {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const Frames::Place at = frames.place_of(index, length);
    const bool mirrored = real_size != 0 && 2 * at.k > real_size;
    const std::size_t n = mirrored ? real_size - at.k : rolled(at.k, roll, length.value());
    Pair x{};
    frames.from.visit<Pair>(at.channel, [&](auto read) { x = read(frames.item_of(at.frame, n)); });
    x = x * weights[at.k];
    if (real_size != 0 && (at.k == 0 || 2 * at.k == real_size)) x.imaginary = 0;
    to.put(index, mirrored ? conjugate(x) : x);
  }

  Frames frames;
  Divisor length;
  /// Not 0 for half a spectrum of so many real samples, whose ends can have no imaginary part.
  /// A longer `length` adds the other half.
  std::size_t real_size = 0;
  std::size_t roll = 0;  ///< The sample of a frame that comes first.
  const float* weights = nullptr;
  Floats to;
};

/// The same for a filter bank. Samples whose numbers in the stream are a multiple of `size` apart
/// turn alike in every bin, so their products with the taps are added before the transform.
template <class Tap>
struct Folding {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const Frames::Place at = frames.place_of(index, size);
    const std::size_t start = size.divide(phase + at.frame * frames.hop).remainder;
    const Tap* own = taps + at.channel * tap_stride;
    Pair sum{};
    frames.from.visit<Pair>(at.channel, [&](auto read) {
      for (std::size_t n = rolled(at.k, size.value() - start, size.value()); n < length;
           n += size.value())
        add_product(sum, read(frames.item_of(at.frame, n)), own[n]);
    });
    to.put(index, sum);
  }

  Frames frames;
  Divisor size;
  std::size_t phase = 0;  ///< The number in the stream of the first frame's start, modulo `size`.
  const Tap* taps = nullptr;
  std::size_t tap_stride = 0;
  std::size_t length = 0;
  Floats to;
};

/// Takes what is wanted of complex transforms. One index is one sample of that.
struct Delivering {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const Divisor::Division at = wanted.divide(index);
    to.put(index, from[at.quotient * size + rolled(at.remainder, roll, size)]);
  }

  const Pair* from = nullptr;
  std::size_t size = 1;
  std::size_t roll = 0;  ///< The bin that comes first.
  Divisor wanted;        ///< Bins of each transform.
  Floats to;
};

/// Joins inverse transforms, weighted, and divides by the sum of the squared weights. One index is
/// one channel of one output.
struct Overlapping {
  /// Below it, torch.istft refuses to divide.
  static constexpr float kLeastEnvelope = 1e-11F;

  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    const Divisor::Division at = channels.divide(index);
    const std::size_t place = first + at.quotient;
    std::size_t frame = place < size ? 0 : hop.divide(place - size).quotient + 1;
    Pair sum{};
    float envelope = 0;
    for (; frame < frames && frame * hop.value() <= place; ++frame) {
      const std::size_t k = place - frame * hop.value();
      add_product(sum, from.get((frame * channels.value() + at.remainder) * size + k), weights[k]);
      add_product(envelope, weights[k], weights[k]);
    }
    to.put(index, envelope < kLeastEnvelope ? Pair{} : sum * (1 / envelope));
  }

  Floats from;  ///< [frame][channel][sample]
  std::size_t frames = 0;
  Divisor channels;
  std::size_t size = 1;
  Divisor hop;
  std::size_t first = 0;  ///< The place of the first output, from the start of the first frame.
  const float* weights = nullptr;
  Floats to;
};

}  // namespace cudachunk::kernels
