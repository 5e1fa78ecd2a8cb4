#include "kernels/operations/reduce/reduce.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {
namespace {

using kernels::Reduction;

struct ReduceSettings : SeriesCaps {
  using Self = ReduceSettings;
  static constexpr ElementInfo kInfo{
      "GstCudaChunkReduce", "CUDA chunk reduce", "Filter/Analyzer/Hardware",
      "Sums, averages or finds the extremes of groups of items, on the GPU"};

  static Properties<Self> properties() {
    const GType reductions =
        enum_type("GstCudaChunkReduction", {{Reduction::kSum, "sum", "Sum"},
                                            {Reduction::kMean, "mean", "Mean"},
                                            {Reduction::kMin, "min", "Minimum"},
                                            {Reduction::kMax, "max", "Maximum"},
                                            {Reduction::kRms, "rms", "Root mean square"}});
    return {{"op", &Self::op, Mutability::kAtStart, "What to make of each place in a group's items",
             reductions},
            {"items", &Self::items, Mutability::kAtStart,
             "Items in one group; a short last group counts",
             Range{0, 0x1p48, "1 to 2^48, or 0 for the whole stream"}},
            {"type", &Self::type, Mutability::kAtStart,
             "The output's sample type; int64 keeps integer sums exact (unset = float32, or the "
             "input's if that is wider or complex)"}};
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    const Self now = element.checked_settings();
    return kernels::make_reduce(now.op, now.items != 0 ? now.items : kernels::Cadence::kWholeRun,
                                type_setting(now.type));
  }

  Reduction op = Reduction::kSum;
  std::uint64_t items = 0;
  std::string type;
};

}  // namespace

extern GType reduce_type() { return element_type<ComputeElement<ReduceSettings>>(); }

}  // namespace cudachunk
