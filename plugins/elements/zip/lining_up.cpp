#include "plugins/elements/zip/lining_up.hpp"

#include "plugins/format/layouts.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk {
namespace {

std::string objection_to_videos(const GstVideoInfo& lead, const GstVideoInfo& other) {
  if (!layout_of(lead).has_planes_of(layout_of(other)) ||
      GST_VIDEO_INFO_IS_YUV(&lead) != GST_VIDEO_INFO_IS_YUV(&other)) {
    return "Video needs one size, and the same components in the same order.";
  }
  const bool rated = lead.fps_n != 0 && other.fps_n != 0;
  if (!rated || gst_util_fraction_compare(lead.fps_n, lead.fps_d, other.fps_n, other.fps_d) == 0)
    return {};
  return "Video needs one frame rate. Put videorate before cudaupload.";
}

// Empty if nothing is wrong.
std::string objection_to(const Format& lead, const Format& other) {
  const auto* video = std::get_if<GstVideoInfo>(&lead);
  if (const auto* other_video = std::get_if<GstVideoInfo>(&other)) {
    return video != nullptr ? objection_to_videos(*video, *other_video)
                            : "If any input is video, the first must be.";
  }
  const Layout first = layout_of(lead);
  const Layout second = layout_of(other);
  if (video != nullptr) {
    const bool fits = first.has_shape() && first.shape == second.shape &&
                      std::holds_alternative<TensorFormat>(other);
    return fits ? "" : "Video pairs only with video, or with tensors of its own shape.";
  }
  const auto* audio = std::get_if<GstAudioInfo>(&lead);
  const auto* other_audio = std::get_if<GstAudioInfo>(&other);
  if (audio != nullptr && other_audio != nullptr && audio->rate != other_audio->rate) {
    return "Audio needs one rate, not " + std::to_string(audio->rate) + " and " +
           std::to_string(other_audio->rate) + ".";
  }
  const auto is_plain = [](const Layout& item) { return item.shape.empty(); };
  const bool planar = is_planar_audio(lead) || is_planar_audio(other);
  if (first.shape == second.shape || (!planar && (is_plain(first) || is_plain(second)))) return {};
  return planar ? "Non-interleaved audio needs inputs of the same channels."
                : "Items need one shape, unless an input is a plain run of samples.";
}

}  // namespace

void check_lines_up(const Format& lead, const Format& other, const std::string& lead_name,
                    const std::string& other_name) {
  if (const std::string objection = objection_to(lead, other); !objection.empty()) {
    throw FormatError{"The inputs do not line up: one " + unit_name(lead) + " of " + lead_name +
                      ", against one " + unit_name(other) + " of " + other_name + ". " + objection};
  }
}

}  // namespace cudachunk
