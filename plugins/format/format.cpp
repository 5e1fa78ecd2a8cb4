#include "plugins/format/format.hpp"

#include <span>

#include "plugins/format/caps.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk {
namespace {

std::optional<SampleType> audio_sample_type(const GstAudioInfo& audio) {
  switch (GST_AUDIO_INFO_FORMAT(&audio)) {
    case GST_AUDIO_FORMAT_S8:
      return SampleType::kInt8;
    case GST_AUDIO_FORMAT_U8:
      return SampleType::kUint8;
    case GST_AUDIO_FORMAT_S16:
      return SampleType::kInt16;
    case GST_AUDIO_FORMAT_U16:
      return SampleType::kUint16;
    case GST_AUDIO_FORMAT_S32:
      return SampleType::kInt32;
    case GST_AUDIO_FORMAT_U32:
      return SampleType::kUint32;
    case GST_AUDIO_FORMAT_F32:
      return SampleType::kFloat32;
    case GST_AUDIO_FORMAT_F64:
      return SampleType::kFloat64;
    default:
      return std::nullopt;
  }
}

std::optional<SampleType> video_sample_type(const GstVideoInfo& video) {
  const GstVideoFormatInfo* format = video.finfo;
  const guint depth = GST_VIDEO_FORMAT_INFO_DEPTH(format, 0);
  if (depth == 8) return SampleType::kUint8;
  if (depth == 16 && GST_VIDEO_FORMAT_INFO_IS_LE(format)) return SampleType::kUint16;
  return std::nullopt;
}

// Where the matrix is not known, GStreamer puts its defaults in the place of these two as well.
void keep_partial_tags(const GstStructure& fields, GstVideoInfo& video) {
  const char* text = gst_structure_get_string(&fields, "colorimetry");
  if (GstVideoColorimetry given{}; text != nullptr &&
                                   gst_video_colorimetry_from_string(&given, text) &&
                                   given.range != GST_VIDEO_COLOR_RANGE_UNKNOWN)
    video.colorimetry.range = given.range;
  text = gst_structure_get_string(&fields, "chroma-site");
  if (const auto site =
          text != nullptr ? gst_video_chroma_site_from_string(text) : GST_VIDEO_CHROMA_SITE_UNKNOWN;
      site != GST_VIDEO_CHROMA_SITE_UNKNOWN)
    video.chroma_site = site;
}

}  // namespace

Format parse_format(const GstCaps* caps) {
  const GstStructure* structure = gst_caps_get_structure(caps, 0);
  if (gst_structure_has_name(structure, kAudioMedia)) {
    // GstAudioInfo insists on the positions of more than two channels, which no stage needs.
    const CapsPtr unpositioned{gst_caps_copy(caps)};
    if (!gst_structure_has_field(structure, "channel-mask")) {
      gst_caps_set_simple(unpositioned.get(), "channel-mask", GST_TYPE_BITMASK, guint64{0},
                          nullptr);
    }
    if (GstAudioInfo audio; gst_audio_info_from_caps(&audio, unpositioned.get())) return audio;
    throw FormatError{"Audio caps need format, layout, rate and channels. They are: " +
                      to_string(caps)};
  }
  if (gst_structure_has_name(structure, kVideoMedia)) {
    if (GstVideoInfo video; gst_video_info_from_caps(&video, caps)) {
      keep_partial_tags(*structure, video);
      return video;
    }
    throw FormatError{
        "Video caps need format, width and height, for a frame under 4 GiB. They are: " +
        to_string(caps)};
  }
  return TensorFormat::from_caps(*structure);
}

std::size_t unit_bytes(const Format& format) {
  return std::visit(
      Overloaded{[](const TensorFormat& tensor) { return tensor.item_bytes(); },
                 [](const GstAudioInfo& audio) { return static_cast<std::size_t>(audio.bpf); },
                 [](const GstVideoInfo& video) { return video.size; }},
      format);
}

std::string unit_name(const Format& format) {
  return std::visit(Overloaded{[](const TensorFormat& tensor) {
                                 const std::string type = info(tensor.type).name;
                                 if (tensor.item_dims.empty()) return type + " sample";
                                 return type + (tensor.is_stream ? " item" : " tensor") +
                                        " with dims " + dims_to_string(tensor.item_dims);
                               },
                               [](const GstAudioInfo& audio) {
                                 return std::to_string(audio.channels) + "-channel " +
                                        audio.finfo->name + " audio frame";
                               },
                               [](const GstVideoInfo& video) {
                                 return std::to_string(video.width) + 'x' +
                                        std::to_string(video.height) + ' ' + video.finfo->name +
                                        " frame";
                               }},
                    format);
}

bool is_framed(const Format& format) {
  const auto* tensor = std::get_if<TensorFormat>(&format);
  return tensor != nullptr ? !tensor->is_stream : std::holds_alternative<GstVideoInfo>(format);
}

bool is_planar_audio(const Format& format) {
  const auto* audio = std::get_if<GstAudioInfo>(&format);
  return audio != nullptr && audio->layout == GST_AUDIO_LAYOUT_NON_INTERLEAVED;
}

Format unbatched(const Format& format) {
  const auto* tensor = std::get_if<TensorFormat>(&format);
  return tensor != nullptr && tensor->batched ? tensor->frames() : format;
}

bool have_same_frames(const Format& first, const Format& second) {
  const auto* one = std::get_if<TensorFormat>(&first);
  const auto* other = std::get_if<TensorFormat>(&second);
  return one != nullptr && other != nullptr && one->batched && other->batched &&
         one->type == other->type && one->frames().item_dims == other->frames().item_dims;
}

const char* audio_format_of(SampleType type) {
  guint count = 0;
  const GstAudioFormat* formats = gst_audio_formats_raw(&count);
  for (const GstAudioFormat format : std::span{formats, count}) {
    const GstAudioInfo audio{.finfo = gst_audio_format_get_info(format)};
    if (sample_type(audio) == type) return audio.finfo->name;
  }
  return nullptr;
}

std::optional<SampleType> sample_type(const Format& format) {
  return std::visit(
      Overloaded{[](const TensorFormat& tensor) { return std::optional{tensor.type}; },
                 [](const GstAudioInfo& audio) { return audio_sample_type(audio); },
                 [](const GstVideoInfo& video) { return video_sample_type(video); }},
      format);
}

}  // namespace cudachunk
