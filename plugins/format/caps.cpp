#include "plugins/format/caps.hpp"

#include <span>
#include <vector>

namespace cudachunk {

CapsPtr audio_caps(const AudioFilter& filter) {
  guint count = 0;
  const GstAudioFormat* all = gst_audio_formats_raw(&count);
  std::vector<GstAudioFormat> formats;
  for (const GstAudioFormat format : std::span{all, count}) {
    if (filter({.finfo = gst_audio_format_get_info(format)})) formats.push_back(format);
  }
  if (formats.empty()) return CapsPtr{gst_caps_new_empty()};
  CapsPtr caps{gst_audio_make_raw_caps(formats.data(), static_cast<guint>(formats.size()),
                                       GST_AUDIO_LAYOUT_INTERLEAVED)};
  gst_structure_remove_field(gst_caps_get_structure(caps.get(), 0), "layout");
  return caps;
}

CapsPtr video_caps(const char* feature, const VideoFilter& filter) {
  guint count = 0;
  const GstVideoFormat* all = gst_video_formats_raw(&count);
  std::vector<GstVideoFormat> formats;
  for (const GstVideoFormat format : std::span{all, count}) {
    if (filter(*gst_video_format_get_info(format))) formats.push_back(format);
  }
  if (formats.empty()) return CapsPtr{gst_caps_new_empty()};
  const CapsPtr caps{gst_video_make_raw_caps(formats.data(), static_cast<guint>(formats.size()))};
  // Applications that push single images often give none, and no stage needs it.
  gst_structure_remove_field(gst_caps_get_structure(caps.get(), 0), "framerate");
  return move_to_memory(caps.get(), kSystemFeature, feature);
}

CapsPtr media_caps(const char* feature, const VideoFilter& filter) {
  // Tensor fields are left open here and checked when caps arrive, where the error can name them.
  const CapsPtr caps{gst_caps_new_empty_simple(kTensorMedia)};
  gst_caps_append(caps.get(), gst_caps_new_empty_simple(kNnstreamerMedia));
  gst_caps_append(caps.get(), audio_caps([](const auto&) { return true; }).release());
  gst_caps_append(caps.get(), video_caps(kSystemFeature, filter).release());
  return move_to_memory(caps.get(), kSystemFeature, feature);
}

bool is_among(const GstVideoFormatInfo& format, std::string_view names) {
  return (' ' + std::string{names} + ' ').find(std::string{' '} + format.name + ' ') !=
         std::string::npos;
}

bool has_plain_planes(const GstVideoFormatInfo& format) {
  return format.n_planes > 0 && !GST_VIDEO_FORMAT_INFO_IS_TILED(&format) &&
         !GST_VIDEO_FORMAT_INFO_HAS_PALETTE(&format);
}

CapsPtr move_to_memory(const GstCaps* caps, const char* from, const char* to) {
  if (gst_caps_is_any(caps)) return CapsPtr{gst_caps_new_any()};
  CapsPtr moved{gst_caps_new_empty()};
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    const GstCapsFeatures* features = gst_caps_get_features(caps, i);
    if (!gst_caps_features_is_any(features) && !gst_caps_features_contains(features, from))
      continue;
    moved.reset(gst_caps_merge_structure_full(moved.release(),
                                              gst_structure_copy(gst_caps_get_structure(caps, i)),
                                              gst_caps_features_new_single(to)));
  }
  return moved;
}

CapsPtr to_device_caps(const GstCaps* system) {
  const CapsPtr caps{gst_caps_copy(system)};
  if (mentions(system, kUntypedMedia))
    gst_caps_append(caps.get(), gst_caps_new_empty_simple(kTensorMedia));
  return move_to_memory(caps.get(), kSystemFeature, kChunkFeature);
}

CapsPtr to_system_caps(const GstCaps* device) {
  CapsPtr caps = move_to_memory(device, kChunkFeature, kSystemFeature);
  if (mentions(caps.get(), kTensorMedia))
    gst_caps_append(caps.get(), gst_caps_new_empty_simple(kUntypedMedia));
  return caps;
}

CapsPtr device_tensor_caps() {
  return to_device_caps(CapsPtr{gst_caps_new_empty_simple(kTensorMedia)}.get());
}

CapsPtr across_conversion(GstPadDirection direction, const GstCaps* caps, CapsPtr in, CapsPtr out) {
  if (direction == GST_PAD_SRC) std::swap(in, out);
  return gst_caps_can_intersect(caps, in.get()) ? std::move(out) : CapsPtr{gst_caps_new_empty()};
}

CapsPtr follow_routes(std::initializer_list<Route> routes, GstPadDirection direction,
                      const GstCaps* caps) {
  constexpr const char* kTarget = "texture-target";
  if (gst_caps_is_any(caps)) return CapsPtr{gst_caps_new_any()};
  CapsPtr result{gst_caps_new_empty()};
  for (const auto& [in, out] : routes) {
    const bool forward = direction == GST_PAD_SINK;
    CapsPtr moved = move_to_memory(caps, forward ? in : out, forward ? out : in);
    for (guint i = gst_caps_get_size(moved.get()); i-- != 0;) {
      GstStructure* structure = gst_caps_get_structure(moved.get(), i);
      gst_structure_remove_field(structure, kTarget);
      if (forward && g_str_equal(out, kGlFeature)) {
        gst_structure_set(structure, kTarget, G_TYPE_STRING, "2D", nullptr);
      }
      if (!gst_structure_has_name(structure, kVideoMedia))
        gst_caps_remove_structure(moved.get(), i);
    }
    result = union_of(std::move(result), std::move(moved));
  }
  return result;
}

bool is_in(const GstCaps* caps, const char* feature) {
  return gst_caps_features_contains(gst_caps_get_features(caps, 0), feature) != FALSE;
}

bool mentions(const GstCaps* caps, const char* media) {
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    if (gst_structure_has_name(gst_caps_get_structure(caps, i), media)) return true;
  }
  return false;
}

bool is_raw(const GstCaps* caps) {
  return caps != nullptr && gst_caps_is_fixed(caps) &&
         (mentions(caps, kTensorMedia) || mentions(caps, kNnstreamerMedia) ||
          mentions(caps, kAudioMedia) || mentions(caps, kVideoMedia));
}

std::string to_string(const GstCaps* caps) { return StringPtr{gst_caps_to_string(caps)}.get(); }

}  // namespace cudachunk
