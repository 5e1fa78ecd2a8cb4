#include "plugins/fir/fir_stage.hpp"

#include <algorithm>

#include "kernels/fir/fir.hpp"
#include "plugins/core/element_type.hpp"
#include "plugins/core/files.hpp"
#include "plugins/core/number_list.hpp"
#include "plugins/core/series_stage.hpp"

namespace cudachunk {
namespace {

constexpr std::size_t kMostTaps = 65536;

struct FirSettings {
  std::string taps;
  int decimate = 1;
};

Coefficients read_taps(const std::string& text) {
  const auto numbers = parse_numbers(text);
  if (!numbers && (text.ends_with(".npy") || g_file_test(text.c_str(), G_FILE_TEST_EXISTS)))
    return read_coefficients(text, "taps");
  const auto fits = [](std::complex<double> tap) { return std::abs(tap) <= G_MAXFLOAT; };
  if (!numbers || numbers->empty() || !std::ranges::all_of(*numbers, fits)) {
    throw SettingsError{
        "taps=\"" + text +
        "\" is neither a .npy file nor a list of finite numbers, as 0.25,0.5,0.25 or 1,0.5-2j."};
  }
  return {*numbers, {numbers->size()}, std::ranges::any_of(*numbers, [](auto tap) {
            return tap.imag() != 0;
          })};
}

class Fir final : public SeriesStage, public Configurable<FirSettings> {
 public:
  static constexpr ElementInfo kInfo{"GstCudaChunkFir", "CUDA chunk FIR filter",
                                     "Filter/Effect/Hardware",
                                     "Filters and decimates each channel, on the GPU"};

  static Properties properties() {
    return {{"taps", &Settings::taps, Mutability::kAtStart,
             "A .npy file, or a list such as 0.25,0.5,0.25; real or complex"},
            {"decimate", &Settings::decimate, Mutability::kAtStart, "Keeps one output in so many"}};
  }

  explicit Fir(GstElement* element) : SeriesStage{element} {}

 private:
  void start() override {
    const auto [text, decimate] = settings();
    if (decimate < 1)
      throw SettingsError{"decimate=" + std::to_string(decimate) +
                          " is out of range. Use 1 or more."};
    Coefficients taps = read_taps(text);
    if (taps.shape.back() > kMostTaps) {
      throw SettingsError{"taps has " + std::to_string(taps.shape.back()) +
                          " numbers; the limit is " + std::to_string(kMostTaps) + "."};
    }
    plan_ = {.taps = std::move(taps.values),
             .length = static_cast<int>(taps.shape.back()),
             .complex_taps = taps.is_complex,
             .decimation = static_cast<std::size_t>(decimate)};
    step_ = decimate;
  }

  [[nodiscard]] int audio_step() const override { return step_; }

  Plan plan_for(const Item& input) override {
    if (const std::size_t rows = plan_.taps.size() / plan_.length;
        rows != 1 && rows != input.samples) {
      throw FormatError{"taps has " + std::to_string(rows) + " rows, but each " +
                        unit_name(format()) + " has " + std::to_string(input.samples) +
                        " channels. Give one row for all, or one for each."};
    }
    plan_.complex_input = input.encoding.parts == 2;
    return {
        {plan_.decimation, 1},
        plan_.complex_input || plan_.complex_taps ? SampleType::kComplex64 : SampleType::kFloat32,
        shape_of(input)};
  }

  std::unique_ptr<kernels::SeriesOperation> make_operation(const std::shared_ptr<Device>& device,
                                                           Stream& stream) override {
    return make_fir(plan_, device, stream);
  }

  kernels::FirPlan plan_;
  std::atomic<int> step_{1};
};

}  // namespace

GType fir_type() { return element_type<Fir>(); }

}  // namespace cudachunk
