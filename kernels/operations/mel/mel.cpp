#include "kernels/operations/mel/mel.hpp"

#include <algorithm>

#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/mel/banding.hpp"
#include "kernels/runtime/log.hpp"

namespace cudachunk::kernels {
namespace {

// Slaney's scale is linear up to this point, and then has 27 mels for each factor of 6.4.
constexpr double kKneeHertz = 1000;
constexpr double kKneeMels = 15;

double mels_of(double hertz, MelScale scale) {
  if (scale == MelScale::kHtk) return 2595 * std::log10(1 + hertz / 700);
  return hertz < kKneeHertz ? hertz * kKneeMels / kKneeHertz
                            : kKneeMels + 27 * std::log(hertz / kKneeHertz) / std::log(6.4);
}

double hertz_of(double mels, MelScale scale) {
  if (scale == MelScale::kHtk) return 700 * (std::pow(10, mels / 2595) - 1);
  return mels < kKneeMels ? mels * kKneeHertz / kKneeMels
                          : kKneeHertz * std::pow(6.4, (mels - kKneeMels) / 27);
}

void check_input(const Layout& input) {
  const auto [size, rate] = input.spectrum;
  if (size == 0 || input.shape.empty()) {
    throw InputError{"Each " + input.name +
                     " is no spectrum of known size. Put cudachunkfft and cudachunkmap "
                     "expr=\"norm(x)\" before this element, and leave the last axis whole; or give "
                     "the caps the fields fft-size and fft-rate."};
  }
  if (input.is_complex()) {
    throw InputError{
        "The spectrum is complex. Put cudachunkmap expr=\"norm(x)\" before this element "
        "for its power, or abs(x) for its magnitude."};
  }
  if (input.shape.back() != size / 2 + 1) {
    throw InputError{"The spectrum has " + std::to_string(input.shape.back()) +
                     " bins, but mel bands need the " + std::to_string(size / 2 + 1) +
                     " that cudachunkfft makes of real samples, without shift."};
  }
  if (rate == 0)
    throw InputError{
        "Mel bands need the rate of the spectrum's samples, but they had none. Set rate on "
        "cudaupload."};
}

class Mel final : public Operation {
 public:
  explicit Mel(const MelOptions& options) : options_{options} {}

  Plan plan(const Layout& input) override {
    check_input(input);
    design(input.spectrum, top_for(input.spectrum.rate));
    if (const auto empty = std::ranges::count(bands_, 0, &Band::bins); empty != 0) {
      warn_user("bands=" + std::to_string(options_.bands) + " leaves " + std::to_string(empty) +
                " of them between two bins, and so always 0. Lower bands, or raise the size of "
                "cudachunkfft.");
    }
    Shape shape = input.shape;
    shape.back() = options_.bands;
    return {.output = Layout::dense(SampleType::kFloat32, shape)};
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    band_space_ = Workspace{setup.device};
    weight_space_ = Workspace{setup.device};
    job_ = {.bins = setup.input.shape.back(),
            .count = Divisor{bands_.size()},
            .bands = band_space_.fill(setup.stream, bands_),
            .weights = weights_.empty() ? nullptr : weight_space_.fill(setup.stream, weights_)};
    load_jobs<Banding>(setup.stream);
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    job_.in = Signal{chunk.in.flattened()};
    job_.out = chunk.out.as<float>();
    for_each(stream, chunk.out.count * chunk.out.channels, job_);
  }

 private:
  [[nodiscard]] double top_for(double rate) const {
    if (options_.fmax > rate / 2) {
      throw UserError{"fmax=" + to_text(options_.fmax) + " is above half the rate, which is " +
                      to_text(rate / 2) + " Hz."};
    }
    const double top = options_.fmax != 0 ? options_.fmax : rate / 2;
    if (options_.fmin < top) return top;
    throw UserError{"fmin=" + to_text(options_.fmin) + " is not below fmax, which is " +
                    to_text(top) + " Hz."};
  }

  // Each band is a triangle, from the peak of the one below to that of the one above.
  void design(Spectrum spectrum, double top) {
    const double spacing = spectrum.rate / static_cast<double>(spectrum.size);
    const auto peak = [&](std::size_t n) {
      const double share = static_cast<double>(n) / static_cast<double>(options_.bands + 1);
      return hertz_of(
          std::lerp(mels_of(options_.fmin, options_.scale), mels_of(top, options_.scale), share),
          options_.scale);
    };
    bands_.clear();
    weights_.clear();
    for (std::size_t n = 0; n < options_.bands; ++n) {
      const double low = peak(n);
      const double middle = peak(n + 1);
      const double high = peak(n + 2);
      const double height = options_.normalizes ? 2 / (high - low) : 1;
      const int first = static_cast<int>(low / spacing) + 1;
      const int end = static_cast<int>(
          std::min<std::size_t>(std::lround(std::ceil(high / spacing)), spectrum.size / 2 + 1));
      bands_.push_back({first, std::max(end - first, 0), static_cast<int>(weights_.size())});
      for (int bin = first; bin < end; ++bin) {
        const double hertz = bin * spacing;
        const double weight =
            std::min((hertz - low) / (middle - low), (high - hertz) / (high - middle));
        weights_.push_back(static_cast<float>(height * std::max(weight, 0.0)));
      }
    }
  }

  MelOptions options_;
  std::vector<Band> bands_;
  std::vector<float> weights_;
  Workspace band_space_;
  Workspace weight_space_;
  Banding job_;
};

}  // namespace

std::unique_ptr<Operation> make_mel(const MelOptions& options) {
  return std::make_unique<Mel>(options);
}

}  // namespace cudachunk::kernels
