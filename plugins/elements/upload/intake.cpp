#include "plugins/elements/upload/intake.hpp"

#include <algorithm>

#include "plugins/format/caps.hpp"
#include "plugins/format/layouts.hpp"
#include "plugins/gobject/regex.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {
namespace {

// The format is as rggb, or for more than 8 bits as rggb12le.
Intake of_mosaic(const GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  const char* format = gst_structure_get_string(fields, "format");
  const auto parts = Regex{"^[rgb]{4}(1[0246](le|be))?$"}.find(format != nullptr ? format : "");
  int width = 0;
  int height = 0;
  if (parts.empty() || !gst_structure_get_int(fields, "width", &width) ||
      !gst_structure_get_int(fields, "height", &height) || width < 1 || height < 1) {
    throw FormatError{
        "Bayer caps need width, height and a format such as rggb or bggr12le. They are: " +
        to_string(caps)};
  }
  const TensorFormat tensor{
      parts[1].empty() ? SampleType::kUint8 : SampleType::kUint16, {height, width}, false};
  return {tensor, tensor, parts[2] == "be" ? 2 : 1, true};
}

// Left is I, and right is Q.
TensorFormat as_iq(const GstAudioInfo& audio, const std::string& setting, SampleType type) {
  const bool is_pair = audio.channels == 2 && !is_planar_audio(audio);
  const auto part = sample_type(audio);
  if (is_pair && part == part_of(type))
    return {.type = type, .rate = static_cast<double>(audio.rate)};
  std::string remedy = "Put audioconvert before cudaupload";
  for (const SampleInfo& other : kSampleTypes) {
    if (is_pair && other.type != part && part_of(other.type) == part)
      remedy += std::string{", or use "} + other.name;
  }
  throw SettingsError{"type=" + setting + " takes two interleaved channels of " +
                      info(part_of(type)).name + " as I and Q, but the caps describe each " +
                      unit_name(audio) + ". " + (audio.channels == 2 ? remedy : "Leave it unset") +
                      "."};
}

// `dims` may put further axes before those of a stream's items.
bool can_regroup(const TensorFormat& tensor, const std::vector<int>& dims) {
  return tensor.is_stream && dims.size() > tensor.item_dims.size() &&
         std::equal(tensor.item_dims.rbegin(), tensor.item_dims.rend(), dims.rbegin());
}

TensorFormat regrouped(TensorFormat tensor, const std::vector<int>& dims) {
  for (std::size_t axis = 0; axis < dims.size() - tensor.item_dims.size(); ++axis)
    tensor.rate /= dims[axis];
  tensor.item_dims = dims;
  return tensor;
}

[[noreturn]] void refuse(const std::string& setting, const Format& format,
                         const std::string& allowed) {
  throw SettingsError{setting + " contradicts the caps, which describe each " + unit_name(format) +
                      ". Leave it unset" + (allowed.empty() ? "." : ", or use " + allowed + ".")};
}

Intake with_type_and_dims(const UploadSettings& settings, const GstCaps* caps) {
  Intake intake = mentions(caps, kBayerMedia) ? of_mosaic(caps) : Intake{parse_format(caps)};
  auto asked = stored_type_setting(settings.type);
  if (const auto* tensor = std::get_if<TensorFormat>(&intake.format);
      asked && tensor != nullptr &&
      gst_structure_has_field(gst_caps_get_structure(caps, 0), kWasBigEndian)) {
    asked->big_endian = false;
    intake.tensor = *tensor;
  }
  const bool is_on_host = is_in(caps, kSystemFeature);
  const auto* audio = std::get_if<GstAudioInfo>(&intake.format);
  if (is_on_host && audio != nullptr && asked && part_of(asked->type) != asked->type)
    intake.tensor = as_iq(*audio, settings.type, asked->type);

  const Format given = intake.tensor ? *intake.tensor : intake.format;
  if (const auto actual = sample_type(given); asked && (actual != asked->type || asked->big_endian))
    refuse("type=" + settings.type, given, actual ? info(*actual).name : "");
  if (settings.dims.empty()) return intake;
  const std::vector<int> dims = parse_dims(settings.dims);
  const auto* tensor = std::get_if<TensorFormat>(&given);
  if (tensor != nullptr && tensor->item_dims == dims) return intake;
  if (tensor == nullptr || !is_on_host || !can_regroup(*tensor, dims))
    refuse("dims=" + settings.dims, given,
           tensor != nullptr ? dims_to_string(tensor->item_dims) : "");
  intake.format = *(intake.tensor = regrouped(*tensor, dims));
  return intake;
}

}  // namespace

Intake Intake::of_bytes(const UploadSettings& settings, StoredType named) {
  const StoredType stored = stored_type_setting(settings.type).value_or(named);
  TensorFormat tensor{.type = stored.type, .rate = settings.rate};
  if (!settings.dims.empty()) tensor.item_dims = parse_dims(settings.dims);
  return {tensor, tensor, stored.swapped_bytes()};
}

Intake Intake::of_caps(const UploadSettings& settings, const GstCaps* caps) {
  Intake intake = with_type_and_dims(settings, caps);
  const Format given = intake.tensor ? *intake.tensor : intake.format;
  const double rate = layout_of(given).rate;
  if (settings.rate == 0 || settings.rate == rate) return intake;
  const auto* tensor = std::get_if<TensorFormat>(&given);
  if (tensor == nullptr || rate != 0) {
    throw SettingsError{"rate=" + to_text(settings.rate) +
                        " contradicts the input, whose rate is " + to_text(rate) +
                        ". Leave it unset; cudachunkresample changes a rate."};
  }
  intake.tensor = *tensor;
  intake.tensor->rate = settings.rate;
  intake.format = *intake.tensor;
  return intake;
}

}  // namespace cudachunk
