#include "plugins/format/output_caps.hpp"

#include <span>

#include "plugins/format/caps.hpp"
#include "plugins/format/layouts.hpp"
#include "plugins/gobject/error.hpp"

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
  const Layout frame = layout_of(video);
  const Encoding wanted = encoding_of(type);
  if (type != SampleType::kUint8 && type != SampleType::kUint16) return nullptr;
  if (frame.encoding == wanted) return video.finfo->name;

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
    const Layout twin = layout_of(other);
    if (twin.encoding == wanted && twin.has_planes_of(frame)) return other.finfo->name;
  }
  return nullptr;
}

// Null if no audio format has such samples or such a rate.
CapsPtr as_audio(GstCaps* input, const GstAudioInfo& audio, SampleType type,
                 const kernels::Plan& plan) {
  const char* name = audio_format_of(type);
  const std::uint64_t scaled = audio.rate * plan.cadence.out;
  const std::uint64_t rate = scaled / plan.cadence.in;
  if (name == nullptr || scaled % plan.cadence.in != 0 || rate > G_MAXINT ||
      plan.output.shape.size() > 1)
    return nullptr;
  const auto channels = static_cast<int>(plan.output.samples());
  CapsPtr caps = with_field(input, "format", name);
  GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  gst_structure_set(fields, "layout", G_TYPE_STRING,
                    plan.output.planar ? "non-interleaved" : "interleaved", "rate", G_TYPE_INT,
                    static_cast<int>(rate), "channels", G_TYPE_INT, channels, nullptr);
  if (channels != audio.channels) {
    gst_structure_remove_field(fields, "channel-mask");
    if (channels > 2)
      gst_structure_set(fields, "channel-mask", GST_TYPE_BITMASK, guint64{0}, nullptr);
  }
  return caps;
}

CapsPtr as_tensor(const Format& format, SampleType type, const kernels::Plan& plan) {
  if (!plan.output.has_shape()) {
    throw FormatError{"No video format is like the " + unit_name(format) + " with samples of " +
                      info(type).name +
                      ", and subsampled video is no tensor. Convert it to RGB, "
                      "Y444 or gray first, or leave type unset."};
  }
  Shape dims = plan.keeps_buffers ? plan.output.tensor_shape() : plan.output.shape;
  if (plan.batch != 0) dims.insert(dims.begin(), plan.batch);
  const bool framed = plan.batch != 0 || (is_framed(format) && plan.cadence.is_one_to_one());
  if (framed && dims.empty()) dims = {1};
  TensorFormat tensor{type, {dims.begin(), dims.end()}, !framed};
  const auto* input = std::get_if<TensorFormat>(&format);
  if (input != nullptr && plan.cadence.in != kernels::Cadence::kWholeRun) {
    tensor.rate =
        input->rate * static_cast<double>(plan.cadence.out) / static_cast<double>(plan.cadence.in);
  }
  static_cast<void>(tensor.item_bytes());
  return to_device_caps(tensor.to_caps().get());
}

}  // namespace

CapsPtr output_caps(GstCaps* input, const Format& format, const kernels::Plan& plan) {
  const Layout& output = plan.output;
  if (!output.type || (plan.keeps_buffers && output.encoding == layout_of(format).encoding))
    return CapsPtr{gst_caps_ref(input)};
  const SampleType type = *output.type;
  if (output.media == Media::kAudio) {
    if (CapsPtr caps = as_audio(input, std::get<GstAudioInfo>(format), type, plan)) return caps;
  } else if (output.media == Media::kVideo) {
    if (const char* name = video_format_of(std::get<GstVideoInfo>(format), type))
      return with_field(input, "format", name);
  } else if (plan.keeps_buffers) {
    if (mentions(input, kTensorMedia)) return with_field(input, "type", info(type).name);
    const bool nnstreamer_has_it = !output.is_complex() && type != SampleType::kBfloat16;
    if (nnstreamer_has_it) return with_field(input, "types", info(type).name);
  }
  return as_tensor(format, type, plan);
}

}  // namespace cudachunk
