#include <algorithm>

#include "kernels/operations/fir/fir.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/settings/files.hpp"
#include "plugins/settings/number_list.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {
namespace {

constexpr std::size_t kMostTaps = 65536;

npy::Array open_taps(const std::string& text) {
  const auto numbers = parse_numbers(text);
  if (!numbers && (text.ends_with(".npy") || g_file_test(text.c_str(), G_FILE_TEST_EXISTS)))
    return open_coefficients(text, "taps");
  const auto fits = [](std::complex<double> tap) { return std::abs(tap) <= G_MAXFLOAT; };
  if (!numbers || numbers->empty() || !std::ranges::all_of(*numbers, fits)) {
    throw SettingsError{
        "taps=\"" + text +
        "\" is neither a .npy file nor a list of finite numbers, as 0.25,0.5,0.25 or 1,0.5-2j."};
  }
  return {*numbers, "taps"};
}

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
             "A .npy file, or a list such as 0.25,0.5,0.25; real or complex"},
            {"decimate", &Self::decimate, Mutability::kAtStart, "Keeps one output in so many",
             Range{1, G_MAXINT}}};
  }

  [[nodiscard]] CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const {
    return across_audio(direction, caps, {.in = static_cast<std::uint64_t>(decimate)});
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    const Self now = element.checked_settings();
    npy::Array taps = open_taps(now.taps);
    if (taps.shape().back() > kMostTaps) {
      throw SettingsError{"taps has " + std::to_string(taps.shape().back()) +
                          " numbers; the limit is " + std::to_string(kMostTaps) + "."};
    }
    return kernels::make_fir(std::move(taps), now.decimate);
  }

  std::string taps;
  int decimate = 1;
};

}  // namespace

extern GType fir_type() { return element_type<ComputeElement<FirSettings>>(); }

}  // namespace cudachunk
