#include "plugins/reduce/reduce_stage.hpp"

#include <array>

#include "kernels/reduce/reduce.hpp"
#include "plugins/core/element_type.hpp"
#include "plugins/core/series_stage.hpp"

namespace cudachunk {

namespace kernels {
inline namespace {  // Beside the enumeration, where PropertyType looks for it.
GType enum_type(Reduction /*tag*/) {
  static constexpr std::array<GEnumValue, 6> kReductions{{
      {static_cast<int>(Reduction::kSum), "Sum", "sum"},
      {static_cast<int>(Reduction::kMean), "Mean", "mean"},
      {static_cast<int>(Reduction::kMin), "Minimum", "min"},
      {static_cast<int>(Reduction::kMax), "Maximum", "max"},
      {static_cast<int>(Reduction::kRms), "Root mean square", "rms"},
      {},
  }};
  static const GType type = g_enum_register_static("GstCudaChunkReduction", kReductions.data());
  return type;
}
}  // namespace
}  // namespace kernels

namespace {

using kernels::Reduction;

constexpr std::uint64_t kMostItems = std::uint64_t{1} << 48;

struct ReduceSettings {
  Reduction op = Reduction::kSum;
  std::uint64_t items = 0;
};

class Reduce final : public SeriesStage, public Configurable<ReduceSettings> {
 public:
  static constexpr ElementInfo kInfo{
      "GstCudaChunkReduce",
      "CUDA chunk reduce",
      "Filter/Analyzer/Hardware",
      "Sums, averages or finds the extremes of groups of items, on the GPU",
      false,
      true};

  static Properties properties() {
    return {{"op", &Settings::op, Mutability::kAtStart,
             "What to make of each place in a group's items"},
            {"items", &Settings::items, Mutability::kAtStart,
             "Items in one group (0 = the whole stream); a short last group counts"}};
  }

  explicit Reduce(GstElement* element) : SeriesStage{element} {}

 private:
  void start() override {
    const auto [op, items] = settings();
    if (items > kMostItems) {
      throw SettingsError{"items=" + std::to_string(static_cast<std::int64_t>(items)) +
                          " is out of range. Use 1 to 2^48, or 0 for the whole stream."};
    }
    plan_ = {op, items != 0 ? items : kernels::Cadence::kNever};
  }

  Plan plan_for(const Item& input) override {
    const bool complex = input.encoding.parts == 2 && plan_.reduction != Reduction::kRms;
    if (complex && (plan_.reduction == Reduction::kMin || plan_.reduction == Reduction::kMax)) {
      throw FormatError{
          "Complex samples have no minimum or maximum. Put cudachunkmap expr=\"abs(x)\" before "
          "this element."};
    }
    plan_.columns = input.samples * (complex ? 2 : 1);
    plan_.wide = input.encoding.kind == Encoding::Kind::kFloat && input.encoding.bytes == 8;
    const SampleType real = plan_.wide ? SampleType::kFloat64 : SampleType::kFloat32;
    return {{plan_.group, plan_.group}, complex ? SampleType::kComplex64 : real, shape_of(input)};
  }

  std::unique_ptr<kernels::SeriesOperation> make_operation(const std::shared_ptr<Device>& device,
                                                           Stream& stream) override {
    return make_reduce(plan_, device, stream);
  }

  bool has_last_output(std::uint64_t items) override { return items % plan_.group != 0; }

  kernels::ReducePlan plan_;
};

}  // namespace

GType reduce_type() { return element_type<Reduce>(); }

}  // namespace cudachunk
