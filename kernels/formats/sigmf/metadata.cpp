#include "kernels/formats/sigmf/metadata.hpp"

#include "config.hpp"
#include "kernels/user_error.hpp"

#if CUDACHUNK_HAVE_JSON

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/formats/json.hpp"

namespace cudachunk::sigmf {
namespace {

// Writers in languages without integers put a point in some.
std::uint64_t count_in(const json& object, const char* key, std::uint64_t absent = 0) {
  const json& value = field(object, key);
  if (value.is_null()) return absent;
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < 0 || number >= 0x1p63 || number != std::floor(number))
    refuse_field(key, value, "a whole number from 0");
  return value.get<std::uint64_t>();
}

StoredType type_in(const json& global) {
  constexpr const char* kKey = "core:datatype";
  const json& value = field(global, kKey);
  if (value.is_null()) throw UserError{"is no SigMF metadata: it has no global core:datatype."};
  const std::string text = value.is_string() ? value.get<std::string>() : "";
  const auto type = text.find_first_of("fiu") == 1 && text.find_first_of("rc") == 0
                        ? parse_stored_type(text)
                        : std::nullopt;
  if (!type) refuse_field(kKey, value, "a datatype such as cf32_le, ci16_be or ru8");
  return *type;
}

void check_extensions(const json& global) {
  for (const json& extension : field(global, "core:extensions")) {
    if (field(extension, "optional") != false) continue;
    const json& name = field(extension, "name");
    throw UserError{"can be read only with the extension " + (name.is_string() ? name.dump() : "") +
                    ". If that does not change the samples, mark it as optional."};
  }
}

// Sample indices count from core:offset, though some writers start their captures at 0.
std::vector<Metadata::Header> headers_in(const json& captures, std::uint64_t offset) {
  std::vector<Metadata::Header> headers;
  for (const json& capture : captures) {
    const std::uint64_t start = count_in(capture, "core:sample_start");
    if (start < offset) offset = 0;
    if (const std::uint64_t bytes = count_in(capture, "core:header_bytes"); bytes != 0)
      headers.push_back({start, bytes});
  }
  for (Metadata::Header& header : headers) header.frame -= offset;
  if (!std::ranges::is_sorted(headers, {}, &Metadata::Header::frame))
    throw UserError{"has captures that are not in the order of their core:sample_start."};
  return headers;
}

Metadata metadata_in(const json& root) {
  const json& global = field(root, "global");
  Metadata metadata{.type = type_in(global),
                    .metadata_only = field(global, "core:metadata_only") == true,
                    .trailing_bytes = count_in(global, "core:trailing_bytes")};
  metadata.headers = headers_in(field(root, "captures"), count_in(global, "core:offset"));
  check_extensions(global);

  const std::uint64_t channels = count_in(global, "core:num_channels", 1);
  if (channels == 0 || channels > std::numeric_limits<int>::max())
    refuse_field("core:num_channels", channels, "from 1 to 2147483647");
  metadata.channels = static_cast<int>(channels);
  if (const json& rate = field(global, "core:sample_rate"); !rate.is_null()) {
    if (!rate.is_number() || rate < 0) refuse_field("core:sample_rate", rate, "a positive number");
    metadata.rate = rate.get<double>();
  }
  if (const json& dataset = field(global, "core:dataset"); !dataset.is_null()) {
    metadata.dataset = dataset.is_string() ? dataset.get<std::string>() : "/";
    if (metadata.dataset.starts_with("./")) metadata.dataset.erase(0, 2);
    if (metadata.dataset.find('/') != std::string::npos)
      refuse_field("core:dataset", dataset, "the name of a file in the same folder");
  }
  return metadata;
}

}  // namespace

Metadata parse_metadata(std::string_view text) { return metadata_in(parse_json(text)); }

}  // namespace cudachunk::sigmf

#else

cudachunk::sigmf::Metadata cudachunk::sigmf::parse_metadata(std::string_view /*text*/) {
  throw UserError{"is SigMF, but this build lacks nlohmann/json. Install that, and build again."};
}

#endif
