#include "gst-tests/support/pixels.hpp"

namespace cudachunk::test {

std::vector<GstVideoInfo> frames_of(const VideoFilter& filter, int width, int height) {
  guint count = 0;
  const GstVideoFormat* formats = gst_video_formats_raw(&count);
  std::vector<GstVideoInfo> frames;
  for (const GstVideoFormat format : std::span{formats, count}) {
    if (filter(*gst_video_format_get_info(format)))
      gst_video_info_set_format(&frames.emplace_back(), format, width, height);
  }
  return frames;
}

std::string caps_of(const GstVideoInfo& video) {
  return to_string(CapsPtr{gst_video_info_to_caps(const_cast<GstVideoInfo*>(&video))}.get());
}

Pixels pixels_of(Bytes bytes, const GstVideoInfo& layout) {
  const GstVideoFormatInfo* format = layout.finfo;
  bytes.resize(bytes.size() + 64);  // Some unpackers read ahead.
  std::array<gpointer, GST_VIDEO_MAX_PLANES> planes{};
  for (guint i = 0; i < format->n_planes; ++i) planes.at(i) = &bytes.at(layout.offset[i]);
  const guint bits = gst_video_format_get_info(format->unpack_format)->bits;
  Pixels pixels;
  Bytes line((layout.width + 16) * 8);
  for (int y = 0; y < layout.height; ++y) {
    format->unpack_func(format, GST_VIDEO_PACK_FLAG_TRUNCATE_RANGE, line.data(), planes.data(),
                        std::data(layout.stride), 0, y, layout.width);
    const auto wide = values_of<std::uint16_t>(line);
    for (int x = 0; x < layout.width; ++x) {
      auto& pixel = pixels.emplace_back();
      for (int i = 0; i < 4; ++i)
        pixel.at(i) = (bits == 8 ? line[4 * x + i] : wide[4 * x + i]) >>
                      (i == 0 ? 0 : bits - format->depth[0]);
    }
  }
  return pixels;
}

}  // namespace cudachunk::test
