#include "kernels/operations/upsample/upsample.hpp"

#include "plugins/format/compute_caps.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {
namespace {

struct UpsampleSettings : SeriesCaps {
  using Self = UpsampleSettings;
  static constexpr ElementInfo kInfo{"GstCudaChunkUpsample", "CUDA chunk upsample", "Filter",
                                     "Interpolates"};

  static Properties<Self> properties() {
    return {{"factor", &Self::factor, Mutability::kAtStart, "Outputs of each item", Range{1, 64}}};
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    return kernels::make_upsample(element.checked_settings().factor);
  }

  int factor = 2;
};

}  // namespace

extern GType upsample_type() { return element_type<ComputeElement<UpsampleSettings>>(); }

}  // namespace cudachunk
