#include "kernels/operations/select/select.hpp"
#include "plugins/elements/map/map_settings.hpp"

namespace cudachunk {
namespace {

struct SelectSettings : MapSettings {
  using Self = SelectSettings;
  static constexpr ElementInfo kInfo{
      "GstCudaChunkSelect", "CUDA chunk select", "Filter/Analyzer/Hardware",
      "Lists the place and the value of each sample where an expression holds, on the GPU"};

  static Properties<Self> properties() {
    return expression_properties<Self>(
        "Which samples to list, as \"x > 0.8 && x >= x[-1] && x > x[1]\"");
  }

  static CapsPtr sink_caps() { return ArrayCaps::sink_caps(); }
  static CapsPtr src_caps() { return device_tensor_caps(); }
  [[nodiscard]] static CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) {
    return across_conversion(direction, caps, sink_caps(), src_caps());
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    const Self now = element.checked_settings();
    if (now.expr.empty())
      throw SettingsError{"expr is not set. Give it a condition, such as \"x > 0.8\"."};
    return kernels::make_select(
        now.options({"x"}, [&element] { return element.settings().params; }));
  }
};

}  // namespace

extern GType select_type() { return element_type<ComputeElement<SelectSettings>>(); }

}  // namespace cudachunk
