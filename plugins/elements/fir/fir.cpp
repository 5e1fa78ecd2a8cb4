#include "kernels/operations/fir/fir.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/settings/coefficients.hpp"
#include "plugins/stage/compute_element.hpp"
#include "plugins/stream/neighbours.hpp"

namespace cudachunk {
namespace {

using kernels::FirMethod;

struct FirSettings : SeriesCaps {
  using Self = FirSettings;
  static constexpr int kUsualLength = 129;
  static constexpr ElementInfo kInfo{
      .type_name = "GstCudaChunkFir",
      .long_name = "CUDA chunk FIR filter",
      .classification = "Filter/Effect/Hardware",
      .description = "Filters and decimates each channel, on the GPU",
      .never_holds_back = true};

  static Properties<Self> properties() {
    constexpr auto kAtStart = Mutability::kAtStart;
    const GType methods = enum_type(
        "GstCudaChunkFirMethod",
        {{FirMethod::kAuto, "auto", "FFT for long filters, where waiting for a block does no harm"},
         {FirMethod::kDirect, "direct", "Sums of products, which wait for no later input"},
         {FirMethod::kFft, "fft", "Overlap-save, in blocks"}});
    return {{"taps", &Self::taps, kAtStart,
             "A .npy, text or WAV file, or a list such as 0.25,0.5,0.25; real or complex"},
            {"decimate", &Self::decimate, kAtStart,
             "Keeps the first output, and then one in so many", Range{1, G_MAXINT}},
            {"lowpass", &Self::lowpass, kAtStart,
             "Instead of taps: the cutoff in Hz, for scipy.signal.firwin(length, lowpass, fs=rate)",
             Range{0, G_MAXDOUBLE, "a frequency below half the rate, or 0 for taps"}},
            {"length", &Self::length, kAtStart, "With lowpass: the number of taps",
             Range{1, kernels::kMostTaps}},
            {"method", &Self::method, kAtStart, "How to convolve", methods}};
  }

  [[nodiscard]] CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const {
    return across_audio(direction, caps, {.in = static_cast<std::uint64_t>(decimate)});
  }

  // Sinks ask before this element starts, which then reports what is wrong with the taps.
  [[nodiscard]] bool looks_ahead() const try {
    if (method != FirMethod::kAuto) return method == FirMethod::kFft;
    const LogScope silence{nullptr};
    const std::size_t most = lowpass != 0 ? length : read_taps(taps).array().count();
    return most / std::max(decimate, 1) > kernels::kMostDirectProducts;
  } catch (const UserError&) {
    return false;
  }

  static std::unique_ptr<kernels::Operation> make_operation(
      const Configurable<Self>& element, std::function<kernels::Patience()> patience = {}) {
    const Self now = element.checked_settings();
    const bool designs = now.lowpass != 0;
    if (designs && !now.taps.empty())
      throw SettingsError{"taps and lowpass are both set. Leave one of them unset."};
    if (!designs && now.length != kUsualLength)
      throw SettingsError{
          "length is that of the filter which lowpass designs, but lowpass is not set."};
    return kernels::make_fir({.taps = designs ? std::nullopt : std::optional{read_taps(now.taps)},
                              .lowpass = now.lowpass,
                              .length = static_cast<std::size_t>(now.length),
                              .decimation = static_cast<std::size_t>(now.decimate),
                              .method = now.method,
                              .patience = std::move(patience)});
  }

  std::string taps;
  int decimate = 1;
  double lowpass = 0;
  int length = kUsualLength;
  FirMethod method = FirMethod::kAuto;
};

class Fir final : public ComputeElement<FirSettings> {
 public:
  using ComputeElement::ComputeElement;

 private:
  std::unique_ptr<kernels::Operation> make_operation() override {
    return FirSettings::make_operation(*this, [this] { return patience(); });
  }

  // A fork stops when the queue of another branch is full, and then no block is ever completed.
  [[nodiscard]] kernels::Patience patience() const {
    const GType stages = g_type_parent(G_OBJECT_TYPE(element()));
    if (follows_fork(sink_pad()) && keeps_branches_waiting(src_pad(), stages))
      return {.seconds = 0};
    if (!is_live(sink_pad())) return {.may_be_awaited = follows_writer(sink_pad())};
    return {.seconds = static_cast<double>(ask_max_delay(sink_pad())) / GST_SECOND};
  }
};

}  // namespace

extern GType fir_type() { return element_type<Fir>(); }

}  // namespace cudachunk
