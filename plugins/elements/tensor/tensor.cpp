#include <algorithm>

#include "kernels/operations/tensor/tensor.hpp"
#include "plugins/format/layouts.hpp"
#include "plugins/settings/coefficients.hpp"
#include "plugins/settings/trim.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {
namespace {

constexpr std::size_t kMostChannels = 4;

enum class AxisOrder : std::uint8_t { kNchw, kNhwc };

bool is_rgb_or_gray(const GstVideoFormatInfo& format) {
  return (GST_VIDEO_FORMAT_INFO_IS_RGB(&format) || GST_VIDEO_FORMAT_INFO_IS_GRAY(&format)) &&
         has_whole_samples(format) && (format.depth[0] == 8 || format.depth[0] == 16);
}

CapsPtr frames_of(const VideoFilter& filter) {
  return union_of(video_caps(kChunkFeature, filter), foreign::frame_caps(filter));
}

SampleType real_type(const std::string& text) {
  const SampleType type = type_setting(text).value_or(SampleType::kFloat32);
  if (encoding_of(type).parts != 1)
    throw SettingsError{"type=" + text + " is complex. Pixels need a real type, such as float16."};
  return type;
}

std::vector<float> per_channel(const std::string& property, const std::string& text) {
  if (trim(text, " \t\r\n()[]").empty()) return {};
  const npy::Array array = read_coefficients(property, text, TextOf::kList).array;
  if (array.is_complex() || array.count() == 0 || array.count() > kMostChannels)
    array.refuse("is neither one number nor one for each channel, as 0.485,0.456,0.406.");
  return array.finite_values();
}

struct TensorSettings {
  using Self = TensorSettings;
  static constexpr ElementInfo kInfo{
      "GstCudaChunkTensor", "CUDA chunk tensor", "Filter/Converter/Video/Hardware",
      "Turns video frames into normalised batches for a model, on the GPU"};

  static Properties<Self> properties() {
    constexpr auto kAtStart = Mutability::kAtStart;
    const GType orders = enum_type("GstCudaChunkTensorLayout",
                                   {{AxisOrder::kNchw, "nchw", "Batch, channel, row, column"},
                                    {AxisOrder::kNhwc, "nhwc", "Batch, row, column, channel"}});
    return {
        {"layout", &Self::order, kAtStart, "Order of the tensor's axes", orders},
        {"type", &Self::type, kAtStart, "Sample type of the tensor, such as float16"},
        {"scale", &Self::scale, kAtStart,
         "Multiplies each value first (0 = white to 1 for floats and to 255 for uint8, else 1)",
         Range{-G_MAXFLOAT, G_MAXFLOAT, "a finite float32"}},
        {"mean", &Self::mean, kAtStart,
         "Subtracted after scaling: one number, or one per channel, as 0.485,0.456,0.406"},
        {"std", &Self::deviation, kAtStart, "Divides last: one number, or one per channel"},
        {"channels", &Self::channels, kAtStart,
         "3 drops alpha, or repeats gray (0 = as many as mean or std list, else all of the "
         "frame's)",
         Range{0, kMostChannels}},
        {"batch", &Self::batch, kAtStart, "Frames in one buffer", Range{1, 65536}},
    };
  }

  static CapsPtr sink_caps() { return frames_of(is_rgb_or_gray); }
  // A converter keeps all the bits of a deep clip if it may, which such settings would misread.
  [[nodiscard]] CapsPtr preferred_caps() const {
    kernels::TensorOptions options{.type = parse_sample_type(type).value_or(SampleType::kFloat32),
                                   .scale = static_cast<float>(scale)};
    try {
      if (scale != 0) options.means = per_channel("mean", mean);
    } catch (const UserError&) {
      return nullptr;  // The start will report it.
    }
    if (!options.expects_bytes()) return nullptr;
    return frames_of(
        [](const auto& format) { return is_rgb_or_gray(format) && format.depth[0] == 8; });
  }
  static CapsPtr src_caps() { return device_tensor_caps(); }
  static CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) {
    const CapsPtr ours = direction == GST_PAD_SINK ? sink_caps() : src_caps();
    if (!gst_caps_can_intersect(caps, ours.get())) return CapsPtr{gst_caps_new_empty()};
    return direction == GST_PAD_SINK ? src_caps() : sink_caps();
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    const Self now = element.checked_settings();
    std::vector<float> deviations = per_channel("std", now.deviation);
    if (std::ranges::count(deviations, 0.0F) != 0)
      throw SettingsError{"std=\"" + now.deviation + "\" would divide by zero."};
    return kernels::make_tensor({.type = real_type(now.type),
                                 .channels_first = now.order == AxisOrder::kNchw,
                                 .scale = static_cast<float>(now.scale),
                                 .means = per_channel("mean", now.mean),
                                 .deviations = std::move(deviations),
                                 .channels = now.channels,
                                 .batch = static_cast<std::size_t>(now.batch)});
  }

  AxisOrder order = AxisOrder::kNchw;
  std::string type = "float32";
  double scale = 0;
  std::string mean;
  std::string deviation;
  int channels = 0;
  int batch = 1;
};

}  // namespace

extern GType tensor_type() { return element_type<ComputeElement<TensorSettings>>(); }

}  // namespace cudachunk
