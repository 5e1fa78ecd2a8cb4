#include "kernels/operations/fir/taps.hpp"

#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "kernels/runtime/log.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk::kernels {
namespace {

// `window` gets the distance from the middle, which is 1 at the ends. The gain at 0 Hz is 1.
Taps windowed_sinc(std::size_t length, double cutoff, const std::function<double(double)>& window) {
  const double middle = static_cast<double>(length - 1) / 2;
  std::vector<std::complex<double>> taps(length);
  for (std::size_t n = 0; 2 * n < length; ++n) {
    const double distance = middle - static_cast<double>(n);
    const double angle = std::numbers::pi * cutoff * distance;
    taps[n] = taps[length - 1 - n] =
        angle == 0 ? window(0) : std::sin(angle) / angle * window(distance / middle);
  }
  const double gain = std::reduce(taps.begin(), taps.end()).real();
  for (auto& tap : taps) tap /= gain;
  return Taps{{taps, {length}, "The low-pass filter"}};
}

}  // namespace

Taps::Taps(npy::Array array, double rate) : array_{std::move(array)}, rate_{rate} {
  set_length(array_.shape().back());
}

Taps Taps::lowpass(std::size_t length, double cutoff) {
  return windowed_sinc(length, cutoff,
                       [](double x) { return 0.54 + 0.46 * std::cos(std::numbers::pi * x); });
}

Taps Taps::lowpass(std::size_t length, double cutoff, double beta) {
  return windowed_sinc(length, cutoff,
                       [&](double x) { return std::cyl_bessel_i(0, beta * std::sqrt(1 - x * x)); });
}

void Taps::set_length(std::size_t length) {
  length_ = length;
  if (length <= kMostTaps) return;
  throw UserError{"taps has " + std::to_string(length) + " numbers; the limit is " +
                  std::to_string(kMostTaps) + "."};
}

void Taps::fit(const Layout& input, std::size_t speed) {
  if (const double rate = input.rate * static_cast<double>(speed);
      rate_ != 0 && rate != 0 && rate_ != rate) {
    warn_user("taps was recorded at " + to_text(rate_) + " Hz, but the input has " + to_text(rate) +
              " Hz, which shifts the filter's response. Resample one of them.");
  }
  length_ = array_.shape().back();
  if (rows() == 1) return;
  const bool matches = rows() == input.samples();
  const std::string count = std::to_string(rows());
  if (length_ == 1 && matches) {
    warn_user("taps has the shape (" + count + ", 1), so each of the " + count +
              " channels gets a single tap of its own. For one filter of " + count +
              " taps, save them as a row.");
  } else if (length_ == 1) {
    set_length(rows());
  } else if (!matches) {
    throw InputError{"taps has " + count + " rows of " + std::to_string(length_) + ", but each " +
                     input.name + " has " + std::to_string(input.samples()) +
                     " channels. Give one row or column for all, or one row for each."};
  }
}

}  // namespace cudachunk::kernels
