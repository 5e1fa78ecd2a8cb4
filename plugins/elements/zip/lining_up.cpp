#include "plugins/elements/zip/lining_up.hpp"

#include "kernels/runtime/log.hpp"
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

// Empty if nothing is wrong. Whether shapes broadcast is for the operation to say.
std::string objection_to(const Side& lead, const Side& other) {
  const auto* video = std::get_if<GstVideoInfo>(&lead.format);
  if (const auto* other_video = std::get_if<GstVideoInfo>(&other.format)) {
    return video != nullptr ? objection_to_videos(*video, *other_video)
                            : "If any input is video, the first must be.";
  }
  if (video != nullptr && (!lead.layout.has_shape() || other.layout.media != Media::kTensor))
    return "Video pairs only with video, or unless it is subsampled, with tensors.";
  const auto* audio = std::get_if<GstAudioInfo>(&lead.format);
  const auto* other_audio = std::get_if<GstAudioInfo>(&other.format);
  if (audio == nullptr || other_audio == nullptr || audio->rate == other_audio->rate) return {};
  return "Audio needs one rate, not " + std::to_string(audio->rate) + " and " +
         std::to_string(other_audio->rate) + ".";
}

}  // namespace

Side::Side(const Format& own, std::optional<std::uint64_t> items)
    : format{own},
      layout{layout_of(own)},
      item_samples{layout_of(unbatched(own)).samples()},
      length{items} {}

bool Side::pairs_by_item(const Side& lead) const {
  if (layout.shape == lead.layout.shape || layout.media == Media::kVideo ||
      !lead.layout.has_shape())
    return false;
  if (!is_plain() && !lead.is_plain()) return true;
  // Those never pair with a plain run sample by sample, and no stream of as many items can.
  const bool is_whole_only =
      lead.layout.media == Media::kVideo || layout.planar || lead.layout.planar;
  return is_whole_only || (length && length == lead.length && item_samples != lead.item_samples);
}

void check_lines_up(const Side& lead, const Side& other, const std::string& lead_name,
                    const std::string& other_name) {
  if (const std::string objection = objection_to(lead, other); !objection.empty()) {
    throw FormatError{"The inputs do not line up: one " + lead.layout.name + " of " + lead_name +
                      ", against one " + other.layout.name + " of " + other_name + ". " +
                      objection};
  }
  const double rate = lead.layout.rate;
  const double other_rate = other.layout.rate;
  if (lead.layout.shape == other.layout.shape && rate != 0 && other_rate != 0 &&
      std::abs(rate - other_rate) > 1e-9 * rate) {
    warn_user("The items of " + lead_name + " and " + other_name +
              " pair in order, though their rates are " + to_text(rate) + " and " +
              to_text(other_rate) + ". cudachunkresample changes a rate.");
  }
}

}  // namespace cudachunk
