#include "plugins/format/output_caps.hpp"

#include <algorithm>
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
CapsPtr as_audio(GstCaps* input, const GstAudioInfo& audio, const char* name,
                 const kernels::Plan& plan) {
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

CapsPtr as_video(GstCaps* input, const GstVideoInfo& video, const char* name,
                 const kernels::Plan& plan) {
  CapsPtr caps = with_field(input, "format", name);
  GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  if (const Shape& shape = plan.output.shape; !plan.keeps_buffers && !shape.empty()) {
    const std::size_t rows = layout_of(video).row_axis();
    gst_structure_set(fields, "height", G_TYPE_INT, static_cast<int>(shape[rows]), "width",
                      G_TYPE_INT, static_cast<int>(shape[rows + 1]), nullptr);
  }
  if (plan.cadence.in != 1) {
    int frames = 0;
    int seconds = 1;
    if (plan.cadence.in <= G_MAXINT) {
      gst_util_fraction_multiply(video.fps_n, video.fps_d, 1, static_cast<int>(plan.cadence.in),
                                 &frames, &seconds);
    }
    gst_structure_set(fields, "framerate", GST_TYPE_FRACTION, frames, seconds, nullptr);
  }
  return caps;
}

// Items in a second that the output should tell of; 0 for none. A batch may leave short, and keeps
// the times of its frames instead.
double rate_of(const Layout& input, const kernels::Plan& plan) {
  const kernels::Cadence& cadence = plan.cadence;
  if (plan.batch != 0 || plan.selects || cadence.in == kernels::Cadence::kWholeRun) return 0;
  const double rate =
      input.rate * static_cast<double>(cadence.out) / static_cast<double>(cadence.in);
  // The input's may have been rounded, as 48000 / 7 is, and audio needs an exactly whole one.
  return std::abs(rate - std::rint(rate)) < 1e-12 * rate ? std::rint(rate) : rate;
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
  if (std::ranges::any_of(dims, [](std::size_t dim) { return dim > G_MAXINT; }))
    throw FormatError{"The result's dims " + to_string(dims) + " are beyond 2147483647."};
  const Layout input = layout_of(format);
  const Layout& item = plan.packed_inputs.empty() ? input : plan.packed_inputs.front();
  const bool keeps_frames = plan.packed_inputs.empty()
                                ? plan.cadence.is_one_to_one()
                                : plan.cadence.keeps_count() && !dims.empty() && !plan.selects;
  const bool framed = plan.batch != 0 || (is_framed(format) && keeps_frames);
  const bool shrinks = !plan.packed_inputs.empty() && !item.shape.empty() && plan.cadence.out == 1;
  TensorFormat tensor{.type = type,
                      .item_dims = {dims.begin(), dims.end()},
                      .is_stream = !framed,
                      .rate = rate_of(input, plan),
                      .batched = plan.batch != 0 || (framed && item.batched && !dims.empty() &&
                                                     dims.front() == item.shape.front()),
                      .per_item = !framed && dims.empty() && (item.per_item || shrinks),
                      .spectrum = plan.output.spectrum};
  if (framed && dims.empty()) tensor.item_dims = {1};
  static_cast<void>(tensor.item_bytes());
  return to_device_caps(tensor.to_caps().get());
}

}  // namespace

CapsPtr output_caps(GstCaps* input, const Format& format, const kernels::Plan& plan) {
  const Layout& output = plan.output;
  const bool same_samples = output.encoding == layout_of(format).encoding;
  if (plan.keeps_buffers && (same_samples || !output.type)) return CapsPtr{gst_caps_ref(input)};
  const SampleType type = output.type.value_or(SampleType::kFloat32);
  if (output.media == Media::kAudio) {
    const auto& audio = std::get<GstAudioInfo>(format);
    const char* name = same_samples ? audio.finfo->name : audio_format_of(type);
    if (CapsPtr caps = as_audio(input, audio, name, plan)) return caps;
  } else if (output.media == Media::kVideo) {
    const auto& video = std::get<GstVideoInfo>(format);
    if (const char* name = same_samples ? video.finfo->name : video_format_of(video, type))
      return as_video(input, video, name, plan);
  } else if (plan.keeps_buffers) {
    if (mentions(input, kTensorMedia)) return with_field(input, "type", info(type).name);
    const bool nnstreamer_has_it = !output.is_complex() && type != SampleType::kBfloat16;
    if (nnstreamer_has_it) return with_field(input, "types", info(type).name);
  }
  return as_tensor(format, type, plan);
}

}  // namespace cudachunk
