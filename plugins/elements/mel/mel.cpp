#include "kernels/operations/mel/mel.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {
namespace {

using kernels::MelScale;

struct MelSettings : SeriesCaps {
  using Self = MelSettings;
  static constexpr ElementInfo kInfo{.type_name = "GstCudaChunkMel",
                                     .long_name = "CUDA chunk mel bank",
                                     .classification = "Filter/Converter/Hardware",
                                     .description = "Sums power spectra into mel bands, on the GPU",
                                     .never_holds_back = true};

  static Properties<Self> properties() {
    constexpr auto kAtStart = Mutability::kAtStart;
    const GType scales =
        enum_type("GstCudaChunkMelScale",
                  {{MelScale::kSlaney, "slaney", "Linear up to 1 kHz, as in librosa and Whisper"},
                   {MelScale::kHtk, "htk", "Logarithmic, as in HTK"}});
    return {
        {"bands", &Self::bands, kAtStart, "The number of triangular filters", Range{1, 65536}},
        {"fmin", &Self::fmin, kAtStart, "Where the lowest band begins, in Hz",
         Range{0, G_MAXDOUBLE, "0 or more"}},
        {"fmax", &Self::fmax, kAtStart, "Where the highest band ends, in Hz",
         Range{0, G_MAXDOUBLE, "up to half the rate, or 0 for that"}},
        {"scale", &Self::scale, kAtStart, "The scale on which the bands are evenly spaced", scales},
        {"normalize", &Self::normalize, kAtStart,
         "Gives each band the same area, as norm=\"slaney\", rather than a height of 1"}};
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    const Self now = element.checked_settings();
    return kernels::make_mel(
        {static_cast<std::size_t>(now.bands), now.fmin, now.fmax, now.scale, now.normalize});
  }

  int bands = 80;
  double fmin = 0;
  double fmax = 0;
  MelScale scale = MelScale::kSlaney;
  bool normalize = true;
};

}  // namespace

extern GType mel_type() { return element_type<ComputeElement<MelSettings>>(); }

}  // namespace cudachunk
