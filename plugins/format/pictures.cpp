#include "plugins/format/pictures.hpp"

#include <algorithm>

namespace cudachunk {
namespace {

GstTagList* tags_of(GstEvent* event) {
  GstTagList* tags = nullptr;
  if (GST_EVENT_TYPE(event) == GST_EVENT_TAG) gst_event_parse_tag(event, &tags);
  return tags;
}

}  // namespace

Picture picture_of(const GstVideoInfo& video) {
  Picture picture{.width = video.width,
                  .height = video.height,
                  .visible = {0, 0, video.width, video.height},
                  .is_yuv = GST_VIDEO_INFO_IS_YUV(&video)};
  if (video.par_n > 0 && video.par_d > 0) picture.pixel_aspect = {video.par_n, video.par_d};
  if (!picture.is_yuv) return picture;
  Yuv& yuv = picture.yuv;
  gst_video_color_matrix_get_Kr_Kb(video.colorimetry.matrix, &yuv.red_share, &yuv.blue_share);
  yuv.full_range = video.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
  yuv.chroma_shift = {static_cast<int>(video.finfo->w_sub[1]),
                      static_cast<int>(video.finfo->h_sub[1])};
  yuv.cosited = {(video.chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0,
                 (video.chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0};
  return picture;
}

std::optional<Orientation> orientation_after(GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START) return Orientation{};
  GstTagList* tags = tags_of(event);
  GstVideoOrientationMethod method{};
  if (tags == nullptr || !gst_video_orientation_from_tag(tags, &method)) return std::nullopt;
  const auto is_among = [&](std::initializer_list<GstVideoOrientationMethod> methods) {
    return std::ranges::count(methods, method) != 0;
  };
  return Orientation{
      .flips_columns = is_among({GST_VIDEO_ORIENTATION_HORIZ, GST_VIDEO_ORIENTATION_180,
                                 GST_VIDEO_ORIENTATION_90L, GST_VIDEO_ORIENTATION_UR_LL}),
      .flips_rows = is_among({GST_VIDEO_ORIENTATION_VERT, GST_VIDEO_ORIENTATION_180,
                              GST_VIDEO_ORIENTATION_90R, GST_VIDEO_ORIENTATION_UR_LL}),
      .transposes = is_among({GST_VIDEO_ORIENTATION_90R, GST_VIDEO_ORIENTATION_90L,
                              GST_VIDEO_ORIENTATION_UL_LR, GST_VIDEO_ORIENTATION_UR_LL})};
}

EventPtr without_orientation(EventPtr event) {
  GstTagList* tags = tags_of(event.get());
  if (tags == nullptr || !orientation_after(event.get())) return event;
  GstTagList* others = gst_tag_list_copy(tags);
  gst_tag_list_remove_tag(others, GST_TAG_IMAGE_ORIENTATION);
  return EventPtr{gst_event_new_tag(others)};
}

}  // namespace cudachunk
