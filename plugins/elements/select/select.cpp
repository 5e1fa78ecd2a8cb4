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
  static CapsPtr src_caps() {
    return to_device_caps(CapsPtr{gst_caps_new_empty_simple(kTensorMedia)}.get());
  }
  [[nodiscard]] static CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) {
    CapsPtr from = sink_caps();
    CapsPtr to = src_caps();
    if (direction == GST_PAD_SRC) std::swap(from, to);
    return gst_caps_can_intersect(caps, from.get()) ? std::move(to) : CapsPtr{gst_caps_new_empty()};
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
