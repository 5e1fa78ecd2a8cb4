#include "plugins/format/compute_caps.hpp"

#include "plugins/format/layouts.hpp"
#include "plugins/memory/foreign.hpp"

namespace cudachunk {
namespace {

CapsPtr any_of(std::initializer_list<const char*> media) {
  const CapsPtr caps{gst_caps_new_empty()};
  for (const char* name : media) gst_caps_append(caps.get(), gst_caps_new_empty_simple(name));
  return to_device_caps(caps.get());
}

CapsPtr with_any_type(GstPadDirection direction, GstCaps* caps, bool type_is_set) {
  if (gst_caps_is_any(caps) || gst_caps_is_empty(caps)) return CapsPtr{gst_caps_ref(caps)};
  CapsPtr untyped{gst_caps_copy(caps)};
  for (guint i = 0; i < gst_caps_get_size(untyped.get()); ++i) {
    GstStructure* structure = gst_caps_get_structure(untyped.get(), i);
    gst_structure_remove_fields(structure, "type", "types", nullptr);
    if (type_is_set) gst_structure_remove_field(structure, "format");
  }
  // Given the choice, a source should make what needs no other format.
  CapsPtr all = union_of(CapsPtr{gst_caps_copy(caps)}, std::move(untyped));
  // Even without `type`, a complex result makes a tensor of audio or video.
  if (direction == GST_PAD_SINK) return union_of(std::move(all), any_of({kTensorMedia}));
  if (!mentions(caps, kTensorMedia)) return all;
  return union_of(std::move(all), any_of({kNnstreamerMedia, kAudioMedia, kVideoMedia}));
}

}  // namespace

CapsPtr device_caps(const VideoFilter& filter) {
  return union_of(media_caps(kChunkFeature, filter), foreign::frame_caps(filter));
}

CapsPtr across_same_format(GstPadDirection direction, GstCaps* caps) {
  return union_of(move_to_memory(caps, kChunkFeature, kChunkFeature),
                  follow_routes({{kCudaFeature, kChunkFeature},
                                 {kChunkFeature, kCudaFeature},
                                 {kCudaFeature, kCudaFeature}},
                                direction, caps));
}

CapsPtr across_retyping(GstPadDirection direction, GstCaps* caps, bool type_is_set) {
  return across_same_format(direction, with_any_type(direction, caps, type_is_set).get());
}

CapsPtr SeriesCaps::sink_caps() {
  return media_caps(kChunkFeature, [](const GstVideoFormatInfo&) { return false; });
}

CapsPtr SeriesCaps::transform_caps(GstPadDirection /*direction*/, GstCaps* caps) {
  CapsPtr all = sink_caps();
  return gst_caps_can_intersect(caps, all.get()) ? std::move(all) : CapsPtr{gst_caps_new_empty()};
}

CapsPtr SeriesCaps::across_audio(GstPadDirection direction, GstCaps* caps,
                                 const kernels::Cadence& cadence) {
  CapsPtr all = transform_caps(direction, caps);
  if (direction == GST_PAD_SINK || gst_caps_is_empty(all.get())) return all;
  CapsPtr likely{gst_caps_new_empty()};
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    const GstStructure* wanted = gst_caps_get_structure(caps, i);
    if (!gst_structure_has_name(wanted, kAudioMedia)) continue;
    GstStructure* audio = gst_structure_copy(wanted);
    gst_structure_remove_fields(audio, "format", "layout", "rate", nullptr);
    int rate = 0;
    gst_structure_get_int(wanted, "rate", &rate);
    if (const guint64 own = gst_util_uint64_scale(rate, cadence.in, cadence.out);
        own > 0 && own <= G_MAXINT)
      gst_structure_set(audio, "rate", G_TYPE_INT, static_cast<int>(own), nullptr);
    gst_caps_append_structure_full(likely.get(), audio,
                                   gst_caps_features_new_single(kChunkFeature));
  }
  gst_caps_append(likely.get(), all.release());
  return likely;
}

CapsPtr ArrayCaps::sink_caps() {
  return device_caps([](const GstVideoFormatInfo& format) {
    return has_whole_samples(format) && format.w_sub[1] == 0 && format.h_sub[1] == 0;
  });
}

CapsPtr ArrayCaps::transform_caps(GstPadDirection direction, GstCaps* caps) {
  CapsPtr all = sink_caps();
  if (!gst_caps_can_intersect(caps, all.get())) return CapsPtr{gst_caps_new_empty()};
  if (direction == GST_PAD_SINK || gst_caps_is_any(caps)) return all;
  CapsPtr likely{gst_caps_copy(caps)};
  for (guint i = gst_caps_get_size(likely.get()); i-- != 0;) {
    GstStructure* wanted = gst_caps_get_structure(likely.get(), i);
    gst_structure_remove_fields(wanted, "width", "height", "framerate", "rate", "channels",
                                "channel-mask", nullptr);
    if (!gst_structure_has_field(wanted, "format")) gst_caps_remove_structure(likely.get(), i);
  }
  gst_caps_append(likely.get(), all.release());
  return likely;
}

}  // namespace cudachunk
