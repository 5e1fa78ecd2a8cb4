#include "plugins/elements/tensor/tensor_settings.hpp"

#include <algorithm>

#include "plugins/format/layouts.hpp"
#include "plugins/gobject/regex.hpp"
#include "plugins/memory/foreign.hpp"
#include "plugins/settings/coefficients.hpp"
#include "plugins/settings/trim.hpp"

namespace cudachunk {
namespace {

using kernels::Filter;
using kernels::Fit;

CapsPtr frames_of(const VideoFilter& filter) {
  const auto is_taken = [&](const GstVideoFormatInfo& format) {
    return has_whole_samples(format) && filter(format);
  };
  return union_of(video_caps(kChunkFeature, is_taken), foreign::frame_caps(is_taken));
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
  if (array.is_complex() || array.count() == 0 || array.count() > kernels::kMostChannels)
    array.refuse("is neither one number nor one for each channel, as 0.485,0.456,0.406.");
  return array.finite_values();
}

// The width and the height; zeros if unset.
std::pair<int, int> parse_size(const std::string& text) {
  if (text.empty()) return {};
  constexpr int kMostSide = 32768;
  static const Regex form{R"(^[\s(\[]*(\d{1,9})(?:\s*(?:[xX,]|\xC3\x97)\s*(\d{1,9}))?[\s)\]]*$)"};
  if (const auto parts = form.find(text); !parts.empty()) {
    const int width = std::stoi(std::string{parts[1]});
    const bool is_square = parts.size() < 3 || parts[2].empty();
    const int height = is_square ? width : std::stoi(std::string{parts[2]});
    if (std::min(width, height) >= 1 && std::max(width, height) <= kMostSide)
      return {width, height};
  }
  throw SettingsError{"size=\"" + text + "\" is not a width and a height from 1 to " +
                      std::to_string(kMostSide) + ", as 640x360."};
}

}  // namespace

const TensorSettings::EnumTypes& TensorSettings::enum_types() {
  static const EnumTypes types{
      enum_type("GstCudaChunkTensorLayout",
                {{AxisOrder::kNchw, "nchw", "Batch, channel, row, column"},
                 {AxisOrder::kNhwc, "nhwc", "Batch, row, column, channel"}}),
      enum_type("GstCudaChunkTensorOrder", {{ColourOrder::kRgb, "rgb", "Red, green, blue"},
                                            {ColourOrder::kBgr, "bgr", "Blue, green, red"}}),
      enum_type("GstCudaChunkTensorFit",
                {{Fit::kStretch, "stretch", "All of the frame fills all of the tensor"},
                 {Fit::kCrop, "crop", "Its centre does, in proportion"},
                 {Fit::kPad, "pad", "All of it lies between borders, in proportion"}}),
      enum_type("GstCudaChunkTensorFilter",
                {{Filter::kAntialias, "antialias", "Pillow's and torchvision's bilinear"},
                 {Filter::kBicubic, "bicubic", "Pillow's bicubic"},
                 {Filter::kBilinear, "bilinear", "OpenCV's linear, which does not antialias"},
                 {Filter::kNearest, "nearest", "The pixel under each centre"}}),
      enum_type("GstCudaChunkTensorRotate",
                {{Rotation::kDefault, "default", "auto if size is set, else none"},
                 {Rotation::kAuto, "auto", "Frames are made upright"},
                 {Rotation::kNone, "none", "They stay as they are stored"}})};
  return types;
}

CapsPtr TensorSettings::sink_caps() {
  return frames_of([](const GstVideoFormatInfo&) { return true; });
}

CapsPtr TensorSettings::src_caps() { return device_tensor_caps(); }

// A converter keeps all the bits of a deep clip if it may, which settings for 8 bits would misread.
CapsPtr TensorSettings::preference(bool takes_yuv) const {
  kernels::TensorOptions used{.type = parse_sample_type(type).value_or(SampleType::kFloat32),
                              .scale = static_cast<float>(scale)};
  try {
    if (scale != 0) used.means = per_channel("mean", mean);
  } catch (const UserError&) {
    return nullptr;  // The start will report it.
  }
  const bool takes_deep = !used.expects_bytes();
  if (takes_deep && takes_yuv) return nullptr;
  return frames_of([&](const GstVideoFormatInfo& format) {
    if (GST_VIDEO_FORMAT_INFO_IS_YUV(&format)) return takes_yuv;
    return format.depth[0] == 8 || (takes_deep && format.depth[0] == 16);
  });
}

bool TensorSettings::rotates() const {
  return rotation == Rotation::kAuto || (rotation == Rotation::kDefault && !size.empty());
}

kernels::TensorOptions TensorSettings::options() const {
  std::vector<float> deviations = per_channel("std", deviation);
  if (std::ranges::count(deviations, 0.0F) != 0)
    throw SettingsError{"std=\"" + deviation + "\" would divide by zero."};
  const auto [width, height] = parse_size(size);
  if (fit != Fit::kStretch && size.empty())
    throw SettingsError{"fit needs a size to fit frames into, as size=224x224."};
  if (kept != 1 && fit != Fit::kCrop)
    throw SettingsError{"crop=" + to_text(kept) + " has no effect without fit=crop."};
  return {.type = real_type(type),
          .channels_first = axes == AxisOrder::kNchw,
          .scale = static_cast<float>(scale),
          .means = per_channel("mean", mean),
          .deviations = std::move(deviations),
          .channels = channels,
          .bgr = colours == ColourOrder::kBgr,
          .width = width,
          .height = height,
          .fit = fit,
          .kept = kept,
          .fill = static_cast<float>(fill),
          .filter = filter,
          .rotates = rotates()};
}

}  // namespace cudachunk
