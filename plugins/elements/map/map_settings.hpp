#pragma once

#include "kernels/operations/map/map.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/settings/edges.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {

/// Those of cudachunkmap, on which cudachunkzip and cudachunkselect build.
struct MapSettings {
  static constexpr ElementInfo kInfo{
      .type_name = "GstCudaChunkMap",
      .long_name = "CUDA chunk map",
      .classification = "Filter/Effect/Hardware",
      .description =
          "Computes an expression of every sample and its neighbours, in one kernel on the GPU",
      .never_holds_back = true};

  template <class Self = MapSettings>
  static Properties<Self> properties() {
    auto all = expression_properties<Self>("What to compute of each sample, as \"(x - dark) * k\"");
    all.emplace_back(
        "type", &Self::type, Mutability::kAtStart,
        "The output's sample type (unset = the input's, or what a complex or real result needs)");
    return all;
  }

  /// All but `type`. `purpose` describes `expr`.
  template <class Self>
  static Properties<Self> expression_properties(const char* purpose) {
    return {
        {"expr", &Self::expr, Mutability::kAtStart, purpose},
        {"params", &Self::params, Mutability::kPlaying, "Named numbers, as \"k=0.5,floor_db=-90\""},
        {"arrays", &Self::arrays, Mutability::kAtStart,
         "Named .npy files, broadcast over each item, as \"dark=dark.npy\""},
        {"edge", &Self::edge, Mutability::kAtStart,
         "What a neighbour such as x[0,-1] is beyond the end of an axis", edge_type()}};
  }

  static CapsPtr sink_caps() { return device_caps(has_whole_samples); }
  static CapsPtr src_caps() { return sink_caps(); }
  [[nodiscard]] CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const {
    CapsPtr all = across_retyping(direction, caps, !type.empty());
    if (direction == GST_PAD_SINK || !looks_ahead()) return all;
    // A converter before this element then leaves out the formats that have no axes.
    const CapsPtr with_axes = ArrayCaps::sink_caps();
    return CapsPtr{gst_caps_intersect_full(all.get(), with_axes.get(), GST_CAPS_INTERSECT_FIRST)};
  }
  [[nodiscard]] bool looks_ahead() const { return expr.find('[') != std::string::npos; }

  template <class Self>
  static std::unique_ptr<kernels::Map> make_operation(const Configurable<Self>& element,
                                                      std::vector<std::string> inputs = {"x"}) {
    return std::make_unique<kernels::Map>(element.checked_settings().options(
        std::move(inputs), [&element] { return element.settings().params; }));
  }

  [[nodiscard]] kernels::MapOptions options(std::vector<std::string> inputs,
                                            const std::function<std::string()>& params_text) const;

  std::string expr;
  std::string params;
  std::string arrays;
  std::string type;
  kernels::Edge edge = kernels::Edge::kConstant;
};

}  // namespace cudachunk
