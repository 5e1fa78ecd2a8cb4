#include "kernels/operations/fft/fft.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/settings/coefficients.hpp"
#include "plugins/settings/number_lists.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {
namespace {

using kernels::FftWindow;

struct FftSettings : ArrayCaps {
  using Self = FftSettings;
  static constexpr ElementInfo kInfo{"GstCudaChunkFft", "CUDA chunk FFT",
                                     "Filter/Converter/Hardware",
                                     "Batched Fourier transforms, on the GPU"};

  static Properties<Self> properties() {
    constexpr auto kAtStart = Mutability::kAtStart;
    const GType windows =
        enum_type("GstCudaChunkFftWindow", {{FftWindow::kNone, "none", "Rectangular"},
                                            {FftWindow::kHann, "hann", "Hann"},
                                            {FftWindow::kHamming, "hamming", "Hamming"},
                                            {FftWindow::kBlackman, "blackman", "Blackman"}});
    Property<Self> size{"size", &Self::size, kAtStart, "Samples in one transform",
                        Range{2, 1 << 24}};
    size.set = [set = size.set](Self& to, const GValue* from) {
      set(to, from);
      to.has_size = true;
    };
    return {
        size,
        {"hop", &Self::hop, kAtStart, "Samples from one transform's start to the next",
         Range{0, G_MAXINT, "1 or more, or 0 for size"}},
        {"window", &Self::window, kAtStart,
         "The window over each transform's input; periodic, as scipy.signal.get_window gives it",
         windows},
        {"inverse", &Self::inverse, kAtStart,
         "The inverse transform, divided by size, as numpy.fft.ifft"},
        {"axes", &Self::axes, kAtStart,
         "One to three axes of an item to transform whole, as 1,2 or -2,-1 (unset = by size)"},
        {"shift", &Self::shift, kAtStart,
         "Frequency 0 is in the middle: fftshift of the output, or with inverse, ifftshift of the "
         "input"},
        {"taps", &Self::taps, kAtStart,
         "Instead of window: the prototype of a polyphase filter bank, as a file or a list"},
        {"center", &Self::center, kAtStart,
         "Pads both ends by half a transform, as torch.stft; with overlap, takes that off again"},
        {"overlap", &Self::overlap, kAtStart,
         "With inverse: overlaps and adds the transforms, hop apart, as torch.istft"}};
  }

  [[nodiscard]] CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const {
    return axes.empty() ? SeriesCaps::transform_caps(direction, caps)
                        : ArrayCaps::transform_caps(direction, caps);
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    const Self now = element.checked_settings();
    const kernels::FftOptions options{
        .size = static_cast<std::size_t>(now.size),
        .hop = static_cast<std::size_t>(now.hop != 0 ? now.hop : now.size),
        .window = now.window,
        .inverse = now.inverse,
        .shift = now.shift,
        .center = now.center};
    now.check_combination();
    if (now.overlap) return make_overlap_add(options);
    if (const auto axes = parse_integers("axes", now.axes, "1,2"))
      return make_fft(options, *axes, now.has_size);
    return make_fft(options, now.taps.empty() ? std::nullopt : std::optional{read_taps(now.taps)});
  }

  void check_combination() const {
    if (!axes.empty() && (!taps.empty() || center || overlap))
      throw SettingsError{
          "taps, center and overlap are for transforms along time, and cannot apply with axes."};
    if (!taps.empty() && inverse) throw SettingsError{"taps cannot apply with inverse."};
    if (!taps.empty() && window != FftWindow::kNone)
      throw SettingsError{"taps takes the place of window. Leave one of them unset."};
    if (overlap && !inverse)
      throw SettingsError{
          "overlap=true needs inverse=true. Forward transforms overlap by a hop below size."};
    if (center && inverse && !overlap)
      throw SettingsError{"With inverse, center=true needs overlap=true."};
  }

  int size = 1024;
  bool has_size = false;  // With axes, the default must not make an axis of 513 half a spectrum.
  int hop = 0;
  FftWindow window = FftWindow::kNone;
  bool inverse = false;
  std::string axes;
  bool shift = false;
  std::string taps;
  bool center = false;
  bool overlap = false;
};

}  // namespace

extern GType fft_type() { return element_type<ComputeElement<FftSettings>>(); }

}  // namespace cudachunk
