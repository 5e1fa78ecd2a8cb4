#pragma once

#include "kernels/formats/npy/array.hpp"
#include "kernels/layout.hpp"

namespace cudachunk::kernels {

inline constexpr std::size_t kMostTaps = std::size_t{1} << 22;

/// A filter's coefficients: one row or column for all channels, or a row for each.
class Taps {
 public:
  /// `rate` is that at which they were recorded; 0 if they do not say.
  /// @throws UserError beyond kMostTaps.
  explicit Taps(npy::Array array, double rate = 0);

  /// As scipy.signal.firwin, whose window is Hamming's. `cutoff` is a share of half the rate.
  [[nodiscard]] static Taps lowpass(std::size_t length, double cutoff);
  /// The same with a Kaiser window.
  [[nodiscard]] static Taps lowpass(std::size_t length, double cutoff, double beta);

  /// Decides whether a column is one filter. They are to run at `speed` times the input's rate.
  /// @throws InputError unless the rows suit the input's channels.
  void fit(const Layout& input, std::size_t speed = 1);

  [[nodiscard]] const npy::Array& array() const noexcept { return array_; }
  [[nodiscard]] int parts() const noexcept { return array_.is_complex() ? 2 : 1; }
  [[nodiscard]] std::size_t length() const noexcept { return length_; }
  [[nodiscard]] std::size_t rows() const noexcept { return array_.count() / length_; }
  /// From one channel's first to the next's.
  [[nodiscard]] std::size_t stride() const noexcept { return rows() == 1 ? 0 : length_; }

 private:
  void set_length(std::size_t length);

  npy::Array array_;
  double rate_;
  std::size_t length_ = 1;
};

}  // namespace cudachunk::kernels
