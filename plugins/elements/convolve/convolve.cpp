#include "kernels/operations/convolve/convolve.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/settings/coefficients.hpp"
#include "plugins/settings/edges.hpp"
#include "plugins/settings/number_lists.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {
namespace {

struct ConvolveSettings : ArrayCaps {
  using Self = ConvolveSettings;
  static constexpr ElementInfo kInfo{
      "GstCudaChunkConvolve", "CUDA chunk convolve", "Filter/Effect/Hardware",
      "Convolves or blurs along any axes, as scipy.ndimage does, on the GPU"};

  static Properties<Self> properties() {
    constexpr auto kAtStart = Mutability::kAtStart;
    return {{"weights", &Self::weights, kAtStart,
             "Of scipy.ndimage.convolve, real or complex: a .npy file, or rows such as \"1 2 1; 2 "
             "4 2\". Their axes are the stream's last"},
            {"sigma", &Self::sigma, kAtStart,
             "Instead of weights, of scipy.ndimage.gaussian_filter: one number for all axes, or "
             "one for each, as 0,2,2"},
            {"edge", &Self::edge, kAtStart, "What lies beyond the end of an axis", edge_type()}};
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    const Self now = element.checked_settings();
    if (now.weights.empty() == now.sigma.empty())
      throw SettingsError{"Set either weights, to a .npy file, or sigma, as sigma=2."};
    if (now.weights.empty())
      return kernels::make_gaussian(parse_numbers("sigma", now.sigma, "2 or 0,1.5,1.5"), now.edge);
    return kernels::make_convolve(read_coefficients("weights", now.weights, TextOf::kMatrix).array,
                                  now.edge);
  }

  std::string weights;
  std::string sigma;
  kernels::Edge edge = kernels::Edge::kReflect;
};

}  // namespace

extern GType convolve_type() { return element_type<ComputeElement<ConvolveSettings>>(); }

}  // namespace cudachunk
