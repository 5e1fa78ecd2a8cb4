#include "kernels/operations/resample/resample.hpp"

#include <numeric>
#include <utility>

#include "kernels/operations/fir/filter.hpp"

namespace cudachunk::kernels {
namespace {

constexpr std::size_t kUsualZeros = 10;  // Of the usual filter, on each side.
constexpr double kUsualBeta = 5;

[[noreturn]] void refuse_ratio(const std::string& cause, const std::string& remedy) {
  throw UserError{cause + " a ratio beyond the limit: in lowest terms, up and down may each be " +
                  std::to_string(kMostResampling) + " at most. " + remedy};
}

// The fraction that gives `to` but for rounding, which is a convergent of the continued fraction.
Resampling ratio_between(double from, double to) {
  const long double ratio = static_cast<long double>(to) / from;
  std::pair<long double, long double> before{0, 1};
  std::pair<long double, long double> now{1, 0};
  for (long double rest = ratio;; rest = 1 / (rest - std::floor(rest))) {
    const long double whole = std::floor(rest);
    before =
        std::exchange(now, {whole * now.first + before.first, whole * now.second + before.second});
    const auto [up, down] = now;
    if (std::max(up, down) > kMostResampling) {
      refuse_ratio("From the input's " + to_text(from) + ", rate=" + to_text(to) + " makes",
                   "Choose a rounder rate, resample in two steps, or set up and down.");
    }
    if (std::abs(up / down - ratio) < 1e-13L * ratio)
      return {static_cast<std::size_t>(up), static_cast<std::size_t>(down)};
  }
}

class Resample final : public Operation {
 public:
  explicit Resample(ResampleOptions options) : options_{std::move(options)} {
    const std::size_t common = std::gcd(options_.up, options_.down);
    ratio_ = {options_.up / common, options_.down / common};
    if (std::max(ratio_.up, ratio_.down) <= kMostResampling) return;
    refuse_ratio("up=" + std::to_string(options_.up) +
                     " and down=" + std::to_string(options_.down) + " make",
                 "Resample in two steps.");
  }

  Plan plan(const Layout& input) override {
    if (options_.rate != 0)
      ratio_ = ratio_between(input.known_rate("rate=" + to_text(options_.rate)), options_.rate);
    Taps* given = given_taps();
    if (given != nullptr) given->fit(input, ratio_.up);
    const std::size_t length = given != nullptr ? given->length() : usual_length();
    ratio_.offset = (length - 1) / 2;
    return {
        .output = input.as_floats(input.is_complex() || (given != nullptr && given->parts() == 2)),
        .cadence = ratio_.cadence(length)};
  }

  // The usual filter is designed only here, because a long one takes a second.
  void prepare(const Setup& setup) override {
    setup.stream.finish();
    filter_.reset();
    const float gain = setup.full_scale_gain() * static_cast<float>(ratio_.up);
    if (const Taps* given = given_taps()) {
      filter_ = make_direct_filter(setup, *given, gain, ratio_);
    } else {
      const double cutoff = 1 / static_cast<double>(larger_term());
      filter_ = make_direct_filter(setup, Taps::lowpass(usual_length(), cutoff, kUsualBeta), gain,
                                   ratio_);
    }
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    if (chunk.out.count != 0) filter_->run(stream, chunk);
  }

 private:
  [[nodiscard]] std::size_t larger_term() const { return std::max(ratio_.up, ratio_.down); }

  // As in SciPy, a ratio of 1 gives the input, whatever the taps are.
  [[nodiscard]] Taps* given_taps() {
    return options_.taps && larger_term() != 1 ? &*options_.taps : nullptr;
  }
  [[nodiscard]] std::size_t usual_length() const {
    return larger_term() == 1 ? 1 : 2 * kUsualZeros * larger_term() + 1;
  }

  ResampleOptions options_;
  Resampling ratio_;
  std::unique_ptr<Filter> filter_;
};

}  // namespace

std::unique_ptr<Operation> make_resample(ResampleOptions options) {
  return std::make_unique<Resample>(std::move(options));
}

}  // namespace cudachunk::kernels
