#include "plugins/format/tensor_format.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "plugins/format/caps.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/settings/trim.hpp"

namespace cudachunk {
namespace {

// Positive numbers, parted by any one of `separators`.
std::optional<std::vector<int>> split_dims(std::string_view text, std::string_view separators) {
  std::vector<int> dims;
  for (std::size_t at = 0; at <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, at), text.size());
    const std::string_view word = trim(text.substr(at, end - at), " \t");
    int dim = 0;
    const auto [stop, error] = std::from_chars(word.begin(), word.end(), dim);
    if (error != std::errc{} || stop != word.end() || dim <= 0) return std::nullopt;
    dims.push_back(dim);
    at = end + 1;
  }
  return dims;
}

[[noreturn]] void refuse(const GstStructure& structure, const std::string& need) {
  throw FormatError{std::string{gst_structure_get_name(&structure)} + " caps need " + need +
                    ". They are: " + StringPtr{gst_structure_to_string(&structure)}.get()};
}

// A field as text, whatever type a launch line gave it; `absent` if there is none.
std::string text_of(const GstStructure& structure, const char* field, const char* absent = "") {
  const GValue* value = gst_structure_get_value(&structure, field);
  if (value == nullptr) return absent;
  if (G_VALUE_HOLDS_STRING(value) && g_value_get_string(value) != nullptr) {
    return g_value_get_string(value);
  }
  const StringPtr text{gst_value_serialize(value)};
  return text ? text.get() : "";
}

SampleType type_of(const GstStructure& structure, const char* field) {
  const auto type = parse_sample_type(text_of(structure, field));
  if (!type) refuse(structure, std::string{field} + " set to one of " + sample_type_names());
  return *type;
}

// A launch line makes an int of a whole number. 0 if there is none.
double positive_of(const GstStructure& structure, const char* field, double most = 1e18) {
  double number = 0;
  if (int whole = 0; gst_structure_get_int(&structure, field, &whole)) number = whole;
  gst_structure_get_double(&structure, field, &number);
  if (std::isnan(number) || number < 0 || number > most)
    refuse(structure, std::string{field} + " from 0 to " + to_text(most));
  return number;
}

TensorFormat from_strided(const GstStructure& structure) {
  if (text_of(structure, "dims-order", "row-major") != "row-major") {
    refuse(structure, "dims-order=row-major, or no dims-order");
  }
  constexpr const char* kNeed =
      "dims as an array of positive ints, such as <480,640>, or <0,480,640> for a stream of items";
  const GValue* dims = gst_structure_get_value(&structure, "dims");
  if (dims == nullptr || !GST_VALUE_HOLDS_ARRAY(dims) || gst_value_array_get_size(dims) == 0) {
    refuse(structure, kNeed);
  }
  TensorFormat format{.type = type_of(structure, "type"), .is_stream = false};
  for (guint i = 0; i < gst_value_array_get_size(dims); ++i) {
    const GValue* value = gst_value_array_get_value(dims, i);
    const int dim = G_VALUE_HOLDS_INT(value) ? g_value_get_int(value) : -1;
    if (i == 0 && dim == 0) {
      format.is_stream = true;
    } else if (dim > 0) {
      format.item_dims.push_back(dim);
    } else {
      refuse(structure, kNeed);
    }
  }
  format.rate = positive_of(structure, "rate");
  format.spectrum = {static_cast<std::size_t>(positive_of(structure, "fft-size", 1 << 24)),
                     positive_of(structure, "fft-rate")};
  format.batched = !format.is_stream && text_of(structure, "batched") == "true";
  format.per_item = format.item_dims.empty() && text_of(structure, "per-item") == "true";
  return format;
}

TensorFormat from_nnstreamer(const GstStructure& structure) {
  if (text_of(structure, "format", "static") != "static") refuse(structure, "format=static");
  if (text_of(structure, "num_tensors", "1") != "1") refuse(structure, "num_tensors=1");
  // NNStreamer writes the innermost dimension first, and may pad unused ones with zeros.
  std::string text = text_of(structure, "dimensions");
  while (text.ends_with(":0")) text.resize(text.size() - 2);
  auto dims = split_dims(text, ":");
  if (!dims) refuse(structure, "dimensions such as 3:640:480");
  std::ranges::reverse(*dims);
  return {.type = type_of(structure, "types"), .item_dims = std::move(*dims), .is_stream = false};
}

}  // namespace

TensorFormat TensorFormat::from_caps(const GstStructure& structure) {
  TensorFormat format = gst_structure_has_name(&structure, kTensorMedia)
                            ? from_strided(structure)
                            : from_nnstreamer(structure);
  static_cast<void>(format.item_bytes());
  return format;
}

CapsPtr TensorFormat::to_caps() const {
  std::string dims = dims_to_string(item_dims);
  if (is_stream) dims = dims.empty() ? "0" : "0," + dims;
  const StringPtr text{g_strdup_printf("%s,type=%s,dims=<%s>,dims-order=row-major", kTensorMedia,
                                       info(type).name, dims.c_str())};
  CapsPtr caps{gst_caps_from_string(text.get())};
  if (rate > 0) gst_caps_set_simple(caps.get(), "rate", G_TYPE_DOUBLE, rate, nullptr);
  if (spectrum.size != 0)
    gst_caps_set_simple(caps.get(), "fft-size", G_TYPE_INT, static_cast<int>(spectrum.size),
                        nullptr);
  if (spectrum.rate > 0)
    gst_caps_set_simple(caps.get(), "fft-rate", G_TYPE_DOUBLE, spectrum.rate, nullptr);
  if (batched) gst_caps_set_simple(caps.get(), "batched", G_TYPE_BOOLEAN, TRUE, nullptr);
  if (per_item) gst_caps_set_simple(caps.get(), "per-item", G_TYPE_BOOLEAN, TRUE, nullptr);
  return caps;
}

TensorFormat TensorFormat::frames() const {
  return {.type = type,
          .item_dims = {item_dims.begin() + 1, item_dims.end()},
          .per_item = item_dims.size() == 1};
}

std::size_t TensorFormat::item_bytes() const {
  if (item_dims.size() > kMostDims) {
    throw FormatError{"An item has " + std::to_string(item_dims.size()) + " dims; the limit is " +
                      std::to_string(kMostDims) + "."};
  }
  std::size_t bytes = info(type).bytes;
  for (const int dim : item_dims) {
    if (bytes > kMostItemBytes / dim) {
      throw FormatError{"One item of " + std::string{info(type).name} + " with dims " +
                        dims_to_string(item_dims) + " is beyond the limit of 1 TiB."};
    }
    bytes *= dim;
  }
  return bytes;
}

std::optional<SampleType> type_setting(const std::string& text) {
  const auto stored = stored_type_setting(text);
  if (stored && stored->big_endian) {
    throw SettingsError{"type=\"" + text + "\" is big-endian, which only cudaupload takes. Use " +
                        info(stored->type).name + "."};
  }
  return stored ? std::optional{stored->type} : std::nullopt;
}

std::optional<StoredType> stored_type_setting(const std::string& text) {
  const auto type = parse_stored_type(text);
  if (type || text.empty()) return type;
  throw SettingsError{"type=\"" + text + "\" is not a sample type. Use one of " +
                      sample_type_names() + "."};
}

std::vector<int> parse_dims(std::string_view text) {
  // Brackets and a last comma come with shapes pasted from caps or from Python.
  std::string bare{trim(text, " \t\r\n()[]<>")};
  if (bare.ends_with(',')) bare.pop_back();
  constexpr std::string_view kTimes = "×";
  for (std::size_t at = 0; (at = bare.find(kTimes)) != std::string::npos;)
    bare.replace(at, kTimes.size(), "x");
  auto dims = split_dims(bare, ",xX*");
  if (!dims) {
    throw SettingsError{"dims=\"" + std::string{text} +
                        "\" is not the shape of one item. Write numbers from 1 to 2147483647, "
                        "outermost first, as 2048,2048 or 2048x2048."};
  }
  return std::move(*dims);
}

std::string dims_to_string(const std::vector<int>& dims) {
  std::string text;
  for (const int dim : dims) text += (text.empty() ? "" : ",") + std::to_string(dim);
  return text;
}

}  // namespace cudachunk
