#include "kernels/operations/scale/scale.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/format/packings.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {
namespace {

struct ScaleSettings {
  using Self = ScaleSettings;
  static constexpr ElementInfo kInfo{
      .type_name = "GstCudaChunkScale",
      .long_name = "CUDA chunk scale",
      .classification = "Filter/Effect/Hardware",
      .description = "Multiplies every sample by a factor, on the GPU",
      .never_holds_back = true};

  static Properties<Self> properties() {
    return {
        {"factor", &Self::factor, Mutability::kControllable, "Multiplier of every sample", kFinite},
        {"threads-per-block", &Self::threads_per_block, Mutability::kPlaying,
         "Launch geometry for experiments; never changes results",
         Range{0, kernels::kMostThreadsPerBlock, "1 to 1024, or 0 for the tuned value"}}};
  }

  static CapsPtr sink_caps() { return device_caps(has_packing); }
  static CapsPtr src_caps() { return sink_caps(); }
  static CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) {
    return across_same_format(direction, caps);
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    return kernels::make_scale([&element] {
      const Self now = element.checked_settings();
      return kernels::ScaleOptions{now.factor, now.threads_per_block};
    });
  }

  double factor = 2.0;
  int threads_per_block = 0;
};

}  // namespace

extern GType scale_type() { return element_type<ComputeElement<ScaleSettings>>(); }

}  // namespace cudachunk
