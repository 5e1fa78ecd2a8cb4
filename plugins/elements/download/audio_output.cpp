#include "plugins/elements/download/audio_output.hpp"

#include <cmath>

#include "plugins/format/caps.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk {
namespace {

CapsPtr audio_of(const TensorFormat& tensor) {
  if (!objection_to_audio(tensor).empty()) return CapsPtr{gst_caps_new_empty()};
  const int channels = tensor.item_dims.empty() ? 1 : tensor.item_dims.front();
  CapsPtr caps{gst_caps_new_simple(kAudioMedia, "format", G_TYPE_STRING,
                                   audio_format_of(tensor.type), "layout", G_TYPE_STRING,
                                   "interleaved", "rate", G_TYPE_INT, static_cast<int>(tensor.rate),
                                   "channels", G_TYPE_INT, channels, nullptr)};
  if (channels > 2)
    gst_caps_set_simple(caps.get(), "channel-mask", GST_TYPE_BITMASK, guint64{0}, nullptr);
  return caps;
}

}  // namespace

CapsPtr across_audio_output(GstPadDirection direction, GstCaps* caps) {
  CapsPtr from = to_device_caps(CapsPtr{gst_caps_new_empty_simple(kTensorMedia)}.get());
  CapsPtr to = audio_caps([](const GstAudioInfo& audio) { return sample_type(audio).has_value(); });
  if (direction == GST_PAD_SRC) std::swap(from, to);
  if (!gst_caps_can_intersect(caps, from.get())) return CapsPtr{gst_caps_new_empty()};
  if (direction == GST_PAD_SRC || !is_raw(caps)) return to;
  try {
    return audio_of(std::get<TensorFormat>(parse_format(caps)));
  } catch (const FormatError&) {
    return to;  // Fields are missing that later caps may have.
  }
}

std::string objection_to_audio(const TensorFormat& tensor) {
  if (encoding_of(tensor.type).parts == 2)
    return "Audio is real. Put cudachunkmap with real, imag, abs or arg before cudadownload.";
  if (audio_format_of(tensor.type) == nullptr)
    return "No audio has that type. Put cudachunkmap expr=x type=float32 before cudadownload.";
  if (tensor.item_dims.size() > 1 || tensor.batched)
    return "An audio frame has one axis at most, for its channels, and comes in no batch.";
  if (tensor.rate == 0) return "The stream has no rate. Set rate on cudaupload.";
  if (tensor.rate != std::floor(tensor.rate) || tensor.rate > G_MAXINT) {
    return "Audio needs a whole rate up to 2147483647, and the stream's is " +
           to_text(tensor.rate) + ". Put cudachunkresample before cudadownload.";
  }
  return {};
}

}  // namespace cudachunk
