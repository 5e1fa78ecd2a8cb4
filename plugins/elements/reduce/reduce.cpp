#include "kernels/operations/reduce/reduce.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/settings/number_lists.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {
namespace {

using kernels::Reduction;

struct ReduceSettings : ArrayCaps {
  using Self = ReduceSettings;
  static constexpr ElementInfo kInfo{
      "GstCudaChunkReduce", "CUDA chunk reduce", "Filter/Analyzer/Hardware",
      "Sums, statistics, extremes and histograms along any axes, on the GPU"};

  static Properties<Self> properties() {
    constexpr auto kAtStart = Mutability::kAtStart;
    const GType reductions = enum_type(
        "GstCudaChunkReduction", {{Reduction::kSum, "sum", "Sum"},
                                  {Reduction::kMean, "mean", "Mean"},
                                  {Reduction::kMin, "min", "Minimum"},
                                  {Reduction::kMax, "max", "Maximum"},
                                  {Reduction::kRms, "rms", "Root mean square"},
                                  {Reduction::kStd, "std", "Standard deviation, with ddof=0"},
                                  {Reduction::kVar, "var", "Variance, with ddof=0"},
                                  {Reduction::kMedian, "median", "Median"},
                                  {Reduction::kArgmin, "argmin", "Place of the first minimum"},
                                  {Reduction::kArgmax, "argmax", "Place of the first maximum"},
                                  {Reduction::kHistogram, "histogram",
                                   "The counts of numpy.histogram, along a new last axis"}});
    return {
        {"op", &Self::op, kAtStart, "What to make of the samples along the axes", reductions},
        {"items", &Self::items, kAtStart,
         "If axis 0 is reduced: the items in one group; a short last group counts",
         Range{0, 0x1p48, "1 to 2^48, or 0 for the whole stream"}},
        {"type", &Self::type, kAtStart,
         "The output's sample type (unset = int64 for places and counts; else float32 or "
         "complex64, but float64 and complex128 stay)"},
        {"axes", &Self::axes, kAtStart,
         "The axes to reduce, as 1,2: 0 is time, and -1 the last (unset = time)"},
        {"bins", &Self::bins, kAtStart, "With op=histogram: the number of bins", Range{1, 1 << 24}},
        {"range", &Self::range, kAtStart,
         "With op=histogram, which needs it: the lowest and highest value, as 0,256"}};
  }

  [[nodiscard]] kernels::Bins checked_bins() const {
    if (range.empty()) {
      throw SettingsError{
          "op=histogram needs range, as range=0,256, because a stream's extremes are known only "
          "at its end."};
    }
    const std::vector<double> ends = parse_numbers("range", range, "0,256");
    if (ends.size() != 2 || ends[0] > ends[1]) {
      throw SettingsError{"range=\"" + range +
                          "\" is not the lowest value and then the highest, as 0,256."};
    }
    if (type_setting(type).value_or(SampleType::kInt64) != SampleType::kInt64)
      throw SettingsError{"A histogram's counts are int64. Leave type unset."};
    return {static_cast<std::size_t>(bins), ends[0], ends[1]};
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    const Self now = element.checked_settings();
    const kernels::Grouping grouping{parse_integers("axes", now.axes, "1,2"),
                                     now.items != 0 ? now.items : kernels::Cadence::kWholeRun};
    if (now.op == Reduction::kHistogram)
      return kernels::make_histogram(grouping, now.checked_bins());
    if (!now.range.empty()) throw SettingsError{"range is only for op=histogram."};
    if (now.op == Reduction::kMedian) return kernels::make_median(grouping, type_setting(now.type));
    return kernels::make_reduce(now.op, grouping, type_setting(now.type));
  }

  Reduction op = Reduction::kSum;
  std::uint64_t items = 0;
  std::string type;
  std::string axes;
  int bins = 10;
  std::string range;
};

}  // namespace

extern GType reduce_type() { return element_type<ComputeElement<ReduceSettings>>(); }

}  // namespace cudachunk
