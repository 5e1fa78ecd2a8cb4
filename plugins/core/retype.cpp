#include "plugins/core/retype.hpp"

#include <span>

#include "plugins/core/caps.hpp"
#include "plugins/core/error.hpp"
#include "plugins/core/item.hpp"

namespace cudachunk {
namespace {

CapsPtr with_field(GstCaps* caps, const char* field, const char* value) {
  CapsPtr copy{gst_caps_copy(caps)};
  gst_caps_set_simple(copy.get(), field, G_TYPE_STRING, value, nullptr);
  return copy;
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

// The format that has the same components in the same places.
const char* video_format_of(const GstVideoInfo& video, SampleType type) {
  const Item item = item_of(video);
  const Encoding wanted = encoding_of(type);
  if (type != SampleType::kUint8 && type != SampleType::kUint16) return nullptr;
  if (item.encoding == wanted) return video.finfo->name;

  constexpr int kFamily =
      GST_VIDEO_FORMAT_FLAG_YUV | GST_VIDEO_FORMAT_FLAG_RGB | GST_VIDEO_FORMAT_FLAG_GRAY;
  guint count = 0;
  const GstVideoFormat* formats = gst_video_formats_raw(&count);
  for (const GstVideoFormat format : std::span{formats, count}) {
    GstVideoInfo other = video;
    other.finfo = gst_video_format_get_info(format);
    if (((other.finfo->flags ^ video.finfo->flags) & kFamily) != 0 ||
        !has_whole_samples(*other.finfo) || other.finfo->w_sub[1] != video.finfo->w_sub[1] ||
        other.finfo->h_sub[1] != video.finfo->h_sub[1]) {
      continue;
    }
    const Item twin = item_of(other);
    if (twin.encoding == wanted && twin.planes == item.planes) return other.finfo->name;
  }
  return nullptr;
}

CapsPtr as_tensor(const Format& format, SampleType type) {
  const Item item = item_of(format);
  if (!item.shape) {
    throw FormatError{"No video format is like the " + unit_name(format) + " with samples of " +
                      info(type).name +
                      ", and subsampled video is no tensor. Convert it to RGB, "
                      "Y444 or gray first, or leave type unset."};
  }
  TensorFormat tensor{type, {item.shape->begin(), item.shape->end()}, !is_framed(format)};
  if (std::holds_alternative<GstAudioInfo>(format) && item.samples == 1) tensor.item_dims.clear();
  return to_device_caps(tensor.to_caps().get());
}

CapsPtr any_of(std::initializer_list<const char*> media) {
  const CapsPtr caps{gst_caps_new_empty()};
  for (const char* name : media) gst_caps_append(caps.get(), gst_caps_new_empty_simple(name));
  return to_device_caps(caps.get());
}

}  // namespace

std::optional<SampleType> type_setting(const std::string& text) {
  const auto type = parse_sample_type(text);
  if (type || text.empty()) return type;
  throw SettingsError{"type=\"" + text + "\" is not a sample type. Use one of " +
                      sample_type_names() + "."};
}

CapsPtr retype(GstCaps* caps, const Format& format, SampleType type) {
  if (const auto* tensor = std::get_if<TensorFormat>(&format)) {
    if (tensor->type == type) return CapsPtr{gst_caps_ref(caps)};
    if (mentions(caps, kTensorMedia)) return with_field(caps, "type", info(type).name);
    const bool nnstreamer_has_it = encoding_of(type).parts == 1 && type != SampleType::kBfloat16;
    return nnstreamer_has_it ? with_field(caps, "types", info(type).name) : as_tensor(format, type);
  }
  const auto* video = std::get_if<GstVideoInfo>(&format);
  const char* name = video != nullptr ? video_format_of(*video, type) : audio_format_of(type);
  return name != nullptr ? with_field(caps, "format", name) : as_tensor(format, type);
}

CapsPtr loosen(GstPadDirection direction, GstCaps* caps, bool type_is_set) {
  if (gst_caps_is_any(caps) || gst_caps_is_empty(caps)) return CapsPtr{gst_caps_ref(caps)};
  CapsPtr loose{gst_caps_copy(caps)};
  for (guint i = 0; i < gst_caps_get_size(loose.get()); ++i) {
    GstStructure* structure = gst_caps_get_structure(loose.get(), i);
    gst_structure_remove_fields(structure, "type", "types", nullptr);
    if (type_is_set) gst_structure_remove_field(structure, "format");
  }
  // Given the choice, a source should make what needs no other format.
  loose = union_of(CapsPtr{gst_caps_copy(caps)}, std::move(loose));
  // Even without `type`, a complex result makes a tensor of audio or video.
  if (direction == GST_PAD_SINK) return union_of(std::move(loose), any_of({kTensorMedia}));
  if (!mentions(caps, kTensorMedia)) return loose;
  return union_of(std::move(loose), any_of({kNnstreamerMedia, kAudioMedia, kVideoMedia}));
}

}  // namespace cudachunk
