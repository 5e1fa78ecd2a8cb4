#include "kernels/operations/resample/resample.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/settings/coefficients.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {
namespace {

struct ResampleSettings : SeriesCaps {
  using Self = ResampleSettings;
  static constexpr ElementInfo kInfo{"GstCudaChunkResample", "CUDA chunk resampler",
                                     "Filter/Converter/Hardware",
                                     "Changes the rate of each channel by a ratio, on the GPU"};

  static Properties<Self> properties() {
    constexpr auto kAtStart = Mutability::kAtStart;
    constexpr Range kTerm{0, G_MAXINT, "1 or more, or 0 to leave it unset"};
    return {{"rate", &Self::rate, kAtStart, "Items in a second of the output",
             Range{0, 1e15, "a positive number up to 1e15, or 0 to go by up and down"}},
            {"up", &Self::up, kAtStart, "Instead of rate: multiplies the input's rate", kTerm},
            {"down", &Self::down, kAtStart, "Instead of rate: divides the input's rate", kTerm},
            {"taps", &Self::taps, kAtStart,
             "A filter at up times the input's rate, with a gain of 1, as a file or a list (unset "
             "= that of scipy.signal.resample_poly)"}};
  }

  // With `rate`, any input's will do. A source that is free to choose makes the output's.
  [[nodiscard]] CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const {
    return across_audio(direction, caps, {.in = term(down), .out = term(up)});
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    const Self now = element.checked_settings();
    const bool has_ratio = now.up != 0 || now.down != 0;
    if (has_ratio == (now.rate != 0)) {
      throw SettingsError{has_ratio ? "rate is set, and so is up or down. Leave either unset."
                                    : "rate is not set. Give it the output's, or set up and down."};
    }
    return kernels::make_resample(
        {now.rate, term(now.up), term(now.down),
         now.taps.empty() ? std::nullopt : std::optional{read_taps(now.taps)}});
  }

  static std::size_t term(int setting) { return std::max(setting, 1); }

  double rate = 0;
  int up = 0;
  int down = 0;
  std::string taps;
};

}  // namespace

extern GType resample_type() { return element_type<ComputeElement<ResampleSettings>>(); }

}  // namespace cudachunk
