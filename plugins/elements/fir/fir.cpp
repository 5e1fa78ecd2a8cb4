#include "kernels/operations/fir/fir.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/settings/coefficients.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {
namespace {

struct FirSettings : SeriesCaps {
  using Self = FirSettings;
  static constexpr ElementInfo kInfo{
      .type_name = "GstCudaChunkFir",
      .long_name = "CUDA chunk FIR filter",
      .classification = "Filter/Effect/Hardware",
      .description = "Filters and decimates each channel, on the GPU",
      .never_holds_back = true};

  static Properties<Self> properties() {
    return {{"taps", &Self::taps, Mutability::kAtStart,
             "A .npy, text or WAV file, or a list such as 0.25,0.5,0.25; real or complex"},
            {"decimate", &Self::decimate, Mutability::kAtStart, "Keeps one output in so many",
             Range{1, G_MAXINT}}};
  }

  [[nodiscard]] CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const {
    return across_audio(direction, caps, {.in = static_cast<std::uint64_t>(decimate)});
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    const Self now = element.checked_settings();
    auto [taps, rate] = read_table("taps", now.taps, TextOf::kList);
    return kernels::make_fir({std::move(taps), rate, static_cast<std::size_t>(now.decimate)});
  }

  std::string taps;
  int decimate = 1;
};

}  // namespace

extern GType fir_type() { return element_type<ComputeElement<FirSettings>>(); }

}  // namespace cudachunk
