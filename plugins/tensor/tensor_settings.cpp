#include "plugins/tensor/tensor_settings.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "plugins/core/error.hpp"
#include "plugins/core/number_list.hpp"
#include "plugins/core/retype.hpp"

namespace cudachunk {
namespace {

using kernels::Normalisation;

constexpr int kMostBatch = 65536;

SampleType output_type(const std::string& text) {
  const SampleType type = type_setting(text).value_or(SampleType::kFloat32);
  if (encoding_of(type).parts != 1)
    throw SettingsError{"type=" + text + " is complex. Pixels need a real type, such as float16."};
  return type;
}

std::vector<float> per_channel(const std::string& property, const std::string& text) {
  const auto numbers = parse_numbers(text);
  const auto is_float = [](std::complex<double> x) {
    return x.imag() == 0 && std::abs(x.real()) <= G_MAXFLOAT;
  };
  if (!numbers || numbers->size() > Normalisation::kMostChannels ||
      !std::ranges::all_of(*numbers, is_float)) {
    throw SettingsError{property + "=\"" + text +
                        "\" is neither one number nor one for each channel, as 0.485,0.456,0.406."};
  }
  std::vector<float> values;
  for (const auto number : *numbers) values.push_back(static_cast<float>(number.real()));
  return values;
}

}  // namespace

GType enum_type(TensorLayout /*tag*/) {
  static constexpr std::array<GEnumValue, 3> kLayouts{{
      {static_cast<int>(TensorLayout::kNchw), "Batch, channel, row, column", "nchw"},
      {static_cast<int>(TensorLayout::kNhwc), "Batch, row, column, channel", "nhwc"},
      {},
  }};
  static const GType type = g_enum_register_static("GstCudaChunkTensorLayout", kLayouts.data());
  return type;
}

std::vector<Property<TensorSettings>> TensorSettings::properties() {
  using Self = TensorSettings;
  constexpr auto kAtStart = Mutability::kAtStart;
  return {
      {"layout", &Self::layout, kAtStart, "Order of the tensor's axes"},
      {"type", &Self::type, kAtStart, "Sample type of the tensor, such as float16"},
      {"scale", &Self::scale, kAtStart,
       "Multiplies each value first (0 = to 0..1 for float types, 1 for integers)"},
      {"mean", &Self::mean, kAtStart,
       "Subtracted after scaling: one number, or one per channel, as 0.485,0.456,0.406"},
      {"std", &Self::deviation, kAtStart, "Divides last: one number, or one per channel"},
      {"channels", &Self::channels, kAtStart,
       "3 drops alpha (0 = as many as mean or std list, else all of the frame's)"},
      {"batch", &Self::batch, kAtStart, "Frames in one buffer, from 1 to 65536"},
  };
}

void TensorSettings::check() const {
  if (batch < 1 || batch > kMostBatch)
    throw SettingsError{"batch=" + std::to_string(batch) + " is out of range. Use 1 to 65536."};
  if (!std::isfinite(static_cast<float>(scale)))
    throw SettingsError{"scale=" + std::to_string(scale) + " is not a finite float32."};
  if (std::ranges::count(per_channel("std", deviation), 0.0F) != 0) {
    throw SettingsError{"std=\"" + deviation + "\" would divide by zero."};
  }
  static_cast<void>(per_channel("mean", mean));
  static_cast<void>(output_type(type));
}

Normalisation TensorSettings::job_for(const GstVideoInfo& video) const {
  const std::vector<float> means = per_channel("mean", mean);
  const std::vector<float> deviations = per_channel("std", deviation);
  const auto present = static_cast<int>(GST_VIDEO_INFO_N_COMPONENTS(&video));
  const auto listed = static_cast<int>(std::max(means.size(), deviations.size()));
  const int automatic = listed > 1 ? listed : present;
  const int count = channels != 0 ? channels : automatic;
  if (count != present && (count != 3 || present != 4)) {
    throw SettingsError{
        std::string{channels != 0 ? "channels" : "mean or std"} + " asks for " +
        std::to_string(count) + " channels, but " + video.finfo->name + " has " +
        std::to_string(present) +
        ". Only alpha can be left out; for anything else, convert the frames first."};
  }
  Normalisation job{.channels = static_cast<unsigned>(count),
                    .width = static_cast<unsigned>(video.width),
                    .height = static_cast<unsigned>(video.height),
                    .pixel_stride = static_cast<unsigned>(GST_VIDEO_INFO_COMP_PSTRIDE(&video, 0)),
                    .wide = GST_VIDEO_INFO_COMP_DEPTH(&video, 0) > 8,
                    .scale = static_cast<float>(scale),
                    .output = encoding_of(output_type(type)),
                    .channels_first = layout == TensorLayout::kNchw};
  if (scale == 0) {
    const bool is_float =
        job.output.kind == Encoding::Kind::kFloat || job.output.kind == Encoding::Kind::kBfloat;
    const float white = job.wide ? 65535.0F : 255.0F;
    job.scale = is_float ? 1 / white : 1;
  }
  const auto fill = [&](const std::string& name, const std::vector<float>& values,
                        float Normalisation::Channel::* field) {
    if (values.size() > 1 && values.size() != job.channels) {
      throw SettingsError{name + " has " + std::to_string(values.size()) +
                          " numbers, for a tensor of " + std::to_string(count) + " channels."};
    }
    for (std::size_t i = 0; i < job.channels && !values.empty(); ++i)
      job.channel.at(i).*field = values[i % values.size()];
  };
  fill("mean", means, &Normalisation::Channel::mean);
  fill("std", deviations, &Normalisation::Channel::deviation);
  return job;
}

TensorFormat TensorSettings::format_of(const Normalisation& job) const {
  std::vector dims{batch, static_cast<int>(job.height), static_cast<int>(job.width)};
  dims.insert(job.channels_first ? dims.begin() + 1 : dims.end(), static_cast<int>(job.channels));
  return {output_type(type), std::move(dims), false};
}

}  // namespace cudachunk
