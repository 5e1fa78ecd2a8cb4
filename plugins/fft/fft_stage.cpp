#include "plugins/fft/fft_stage.hpp"

#include <array>

#include "kernels/fft/fft.hpp"
#include "plugins/core/element_type.hpp"
#include "plugins/core/series_stage.hpp"

namespace cudachunk {

namespace kernels {
inline namespace {  // Beside the enumeration, where PropertyType looks for it.
GType enum_type(FftWindow /*tag*/) {
  static constexpr std::array<GEnumValue, 5> kWindows{{
      {static_cast<int>(FftWindow::kNone), "Rectangular", "none"},
      {static_cast<int>(FftWindow::kHann), "Hann", "hann"},
      {static_cast<int>(FftWindow::kHamming), "Hamming", "hamming"},
      {static_cast<int>(FftWindow::kBlackman), "Blackman", "blackman"},
      {},
  }};
  static const GType type = g_enum_register_static("GstCudaChunkFftWindow", kWindows.data());
  return type;
}
}  // namespace
}  // namespace kernels

namespace {

using Kind = kernels::TransformShape::Kind;

constexpr int kMostSize = 1 << 24;

struct FftSettings {
  int size = 1024;
  int hop = 0;
  kernels::FftWindow window = kernels::FftWindow::kNone;
  bool inverse = false;
};

class Fft final : public SeriesStage, public Configurable<FftSettings> {
 public:
  static constexpr ElementInfo kInfo{"GstCudaChunkFft",
                                     "CUDA chunk FFT",
                                     "Filter/Converter/Hardware",
                                     "Batched Fourier transforms, on the GPU",
                                     false,
                                     true};

  static Properties properties() {
    constexpr auto kAtStart = Mutability::kAtStart;
    return {{"size", &Settings::size, kAtStart, "Samples in one transform, from 2 to 16777216"},
            {"hop", &Settings::hop, kAtStart,
             "Samples from one transform's start to the next (0 = size)"},
            {"window", &Settings::window, kAtStart, "Periodic window over each transform's input"},
            {"inverse", &Settings::inverse, kAtStart, "The inverse transform, divided by size"}};
  }

  explicit Fft(GstElement* element) : SeriesStage{element} {}

 private:
  void start() override {
    settings_ = settings();
    if (settings_.size < 2 || settings_.size > kMostSize) {
      throw SettingsError{"size=" + std::to_string(settings_.size) +
                          " is out of range. Use 2 to 16777216."};
    }
    if (settings_.hop < 0)
      throw SettingsError{"hop=" + std::to_string(settings_.hop) +
                          " is out of range. Use 1 or more, or 0 for size."};
  }

  Plan plan_for(const Item& input) override {
    const auto size = static_cast<std::size_t>(settings_.size);
    const std::size_t hop = settings_.hop != 0 ? settings_.hop : size;
    const bool complex = input.encoding.parts == 2;
    std::vector<std::size_t> shape = shape_of(input);
    const std::size_t last =
        shape.empty() || !std::holds_alternative<TensorFormat>(format()) ? 0 : shape.back();
    const bool halves = settings_.inverse && complex && last != size && last == size / 2 + 1;
    const bool per_item = last == size || halves;
    if (per_item && hop != size) {
      throw SettingsError{
          "hop=" + std::to_string(hop) + " cannot apply, because each " + unit_name(format()) +
          " holds whole transforms. Leave hop unset, or leave that axis out of dims."};
    }
    if (halves && settings_.window != kernels::FftWindow::kNone) {
      throw SettingsError{
          "A window does not fit half a spectrum. Leave window unset, and weight the result with "
          "cudachunkmap."};
    }
    Kind kind = complex ? Kind::kForward : Kind::kFromReal;
    if (settings_.inverse) kind = halves ? Kind::kToReal : Kind::kInverse;
    plan_ = {{kind, size}, settings_.window, per_item ? 0 : hop};
    if (per_item) shape.pop_back();
    shape.push_back(plan_.shape.samples_out());
    return {per_item ? kernels::Cadence{} : kernels::Cadence{hop, size},
            halves ? SampleType::kFloat32 : SampleType::kComplex64, shape};
  }

  std::unique_ptr<kernels::SeriesOperation> make_operation(const std::shared_ptr<Device>& device,
                                                           Stream& stream) override {
    return make_fft(plan_, device, stream);
  }

  bool has_last_output(std::uint64_t items) override {
    if (plan_.hop == 0) return false;
    const std::uint64_t size = plan_.shape.size;
    const std::uint64_t done = kernels::Cadence{plan_.hop, size}.outputs_of(items);
    const std::uint64_t covered =
        done == 0 ? 0 : (done - 1) * plan_.hop + std::max(size, plan_.hop);
    if (items > covered) {
      const std::string text = "Dropped the last " + std::to_string(items - covered) +
                               (items - covered == 1 ? " sample" : " samples") +
                               ", too few for another transform of size=" + std::to_string(size) +
                               ".";
      GST_ELEMENT_WARNING(element(), STREAM, FORMAT, ("%s", text.c_str()), (nullptr));
    }
    return false;
  }

  FftSettings settings_;  // As they were at the start.
  kernels::FftPlan plan_;
};

}  // namespace

GType fft_type() { return element_type<Fft>(); }

}  // namespace cudachunk
