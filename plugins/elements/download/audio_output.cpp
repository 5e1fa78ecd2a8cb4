#include "plugins/elements/download/audio_output.hpp"

#include <cmath>

#include "plugins/format/caps.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/stream/negotiation.hpp"

namespace cudachunk {
namespace {

// Empty if there is none.
std::string objection_to_audio(const TensorFormat& tensor) {
  if (encoding_of(tensor.type).parts == 2)
    return "Audio is real. Put cudachunkmap with real, imag, abs or arg before cudadownload.";
  if (audio_format_of(tensor.type) == nullptr)
    return "No audio has that type. Put cudachunkmap expr=x type=float32 before cudadownload.";
  if (tensor.item_dims.size() > 1 || tensor.batched)
    return "An audio frame has one axis at most, for its channels, and comes in no batch.";
  if (tensor.rate == 0) {
    return "The stream has no rate. Set rate on cudaupload, or put wavparse, rawaudioparse or "
           "rawvideoparse before cudaupload.";
  }
  if (tensor.rate != std::floor(tensor.rate) || tensor.rate > G_MAXINT) {
    return "Audio needs a whole rate up to 2147483647, and the stream's is " +
           to_text(tensor.rate) + ". Put cudachunkresample before cudadownload.";
  }
  return {};
}

}  // namespace

CapsPtr across_audio_output(GstPadDirection direction, GstCaps* caps) {
  return across_conversion(
      direction, caps, device_tensor_caps(),
      audio_caps([](const GstAudioInfo& audio) { return sample_type(audio).has_value(); }));
}

CapsPtr audio_output_caps(GstPad* src_pad, const TensorFormat& tensor) {
  if (const std::string objection = objection_to_audio(tensor); !objection.empty())
    throw FormatError{"Downstream wants audio, but gets each " + unit_name(tensor) + ". " +
                      objection};
  const int channels = tensor.item_dims.empty() ? 1 : tensor.item_dims.front();
  CapsPtr caps{gst_caps_new_simple(kAudioMedia, "format", G_TYPE_STRING,
                                   audio_format_of(tensor.type), "layout", G_TYPE_STRING,
                                   "interleaved", "rate", G_TYPE_INT, static_cast<int>(tensor.rate),
                                   "channels", G_TYPE_INT, channels, nullptr)};
  if (channels > 2) {
    // audioconvert mixes only channels with positions, so they get the usual ones where there are
    // any.
    CapsPtr positioned{gst_caps_copy(caps.get())};
    gst_caps_set_simple(caps.get(), "channel-mask", GST_TYPE_BITMASK, guint64{0}, nullptr);
    gst_caps_set_simple(positioned.get(), "channel-mask", GST_TYPE_BITMASK,
                        gst_audio_channel_get_fallback_mask(std::min(channels, 64)), nullptr);
    caps = union_of(std::move(positioned), std::move(caps));
  }
  if (CapsPtr taken = first_taken(src_pad, caps.get())) return taken;
  throw FormatError{
      "The tensors become " + to_string(CapsPtr{gst_caps_copy_nth(caps.get(), 0)}.get()) +
      ", which downstream does not take. Put audioconvert and audioresample after cudadownload."};
}

}  // namespace cudachunk
