#include "plugins/core/series_caps.hpp"

namespace cudachunk {

CapsPtr series_caps() {
  return media_caps(kChunkFeature, [](const GstVideoFormatInfo&) { return false; });
}

CapsPtr across_series(GstPadDirection direction, GstCaps* caps, int audio_step) {
  CapsPtr likely{gst_caps_new_empty()};
  if (!gst_caps_can_intersect(caps, series_caps().get())) return likely;
  // A source that is free to choose should make what downstream's rate and channels ask for.
  for (guint i = 0; direction == GST_PAD_SRC && audio_step > 0 && i < gst_caps_get_size(caps);
       ++i) {
    const GstStructure* wanted = gst_caps_get_structure(caps, i);
    if (!gst_structure_has_name(wanted, kAudioMedia)) continue;
    GstStructure* audio = gst_structure_copy(wanted);
    gst_structure_remove_fields(audio, "format", "layout", "rate", nullptr);
    if (int rate = 0;
        gst_structure_get_int(wanted, "rate", &rate) && rate <= G_MAXINT / audio_step) {
      gst_structure_set(audio, "rate", G_TYPE_INT, rate * audio_step, nullptr);
    }
    gst_caps_append_structure_full(likely.get(), audio,
                                   gst_caps_features_new_single(kChunkFeature));
  }
  gst_caps_append(likely.get(), series_caps().release());
  return likely;
}

CapsPtr series_output(GstCaps* input, const Format& format, TensorFormat result, int audio_step) {
  if (!result.is_stream && result.item_dims.empty()) result.item_dims = {1};
  static_cast<void>(result.item_bytes());
  const auto* audio = std::get_if<GstAudioInfo>(&format);
  if (audio == nullptr || audio_step == 0 || audio->rate % audio_step != 0 ||
      result.type != SampleType::kFloat32) {
    return to_device_caps(result.to_caps().get());
  }
  const int channels = result.item_dims.empty() ? 1 : result.item_dims.back();
  CapsPtr caps{gst_caps_copy(input)};
  GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  gst_structure_set(fields, "format", G_TYPE_STRING, GST_AUDIO_NE(F32), "layout", G_TYPE_STRING,
                    "interleaved", "rate", G_TYPE_INT, audio->rate / audio_step, "channels",
                    G_TYPE_INT, channels, nullptr);
  if (channels != audio->channels) {
    gst_structure_remove_field(fields, "channel-mask");
    if (channels > 2)
      gst_structure_set(fields, "channel-mask", GST_TYPE_BITMASK, guint64{0}, nullptr);
  }
  return caps;
}

}  // namespace cudachunk
