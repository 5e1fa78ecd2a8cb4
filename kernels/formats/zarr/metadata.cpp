#include "kernels/formats/zarr/metadata.hpp"

#include "config.hpp"
#include "kernels/formats/codecs/compressors.hpp"
#include "kernels/user_error.hpp"

#if CUDACHUNK_HAVE_JSON

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <numeric>

#include "kernels/formats/json.hpp"

namespace cudachunk::store::zarr {
namespace {

using Kind = Codec::Kind;

// Python writes NaN and Infinity without quotes, though JSON has no such words.
json parse(std::string_view text) {
  std::string quoted;
  for (bool in_string = false; !text.empty();) {
    std::size_t length = in_string && text.front() == '\\' ? 2 : 1;
    if (text.front() == '"') in_string = !in_string;
    const char* quote = "";
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (in_string || !text.starts_with(word)) continue;
      length = word.size();
      quote = "\"";
    }
    quoted.append(quote).append(text.substr(0, length)).append(quote);
    text.remove_prefix(std::min(length, text.size()));
  }
  return parse_json(quoted);
}

std::string text_of(const json& value) { return value.is_string() ? value.get<std::string>() : ""; }

// An extension is a name, or an object with one.
std::string name_of(const json& value) {
  return text_of(value.is_object() ? field(value, "name") : value);
}

const json& setting(const json& extension, const char* key) {
  return field(field(extension, "configuration"), key);
}

Shape shape_in(const json& object, const char* key) {
  const json& value = field(object, key);
  if (!value.is_array() || value.size() > kMostAxes ||
      !std::ranges::all_of(value, &json::is_number_unsigned))
    refuse_field(key, value, "a list of up to " + std::to_string(kMostAxes) + " whole numbers");
  return value.get<Shape>();
}

StoredType type_of(const char* key, const json& value) {
  const std::string name = name_of(value);
  if (name == "bool" || name == "|b1") return {SampleType::kUint8};
  if (name == "bfloat16") return {SampleType::kBfloat16};
  const auto type = name.size() > 2 ? parse_numpy_type(name) : std::nullopt;
  if (!type) refuse_field(key, name.empty() ? value : json(name), "a type of numbers");
  return *type;
}

// A float may also be given by its bits.
void encode_part(const Encoding& encoding, const json& value, std::uint8_t* to) {
  const std::string text = text_of(value);
  std::uint64_t word = 0;
  if (value.is_boolean()) {
    word = value.get<bool>() ? 1 : 0;
  } else if (encoding.is_integer() && value.is_number_integer()) {
    word = value.get<std::uint64_t>();
  } else if (value.is_number() || text == "NaN" || text == "Infinity" || text == "-Infinity") {
    kernels::encode(encoding, to, value.is_number() ? value.get<double>() : std::stod(text));
    return;
  } else if (const char* end = text.data() + text.size();
             !text.starts_with("0x") || std::from_chars(&text[2], end, word, 16).ptr != end) {
    refuse_field("fill_value", value, "a number");
  }
  if (encoding.big_endian) word = kernels::reversed(word, encoding.bytes);
  std::memcpy(to, &word, encoding.bytes);
}

std::vector<std::byte> fill_of(const json& value, StoredType type) {
  if (value.is_null()) return {};
  Encoding encoding = encoding_of(type.type);
  encoding.big_endian = type.big_endian;
  std::vector<std::byte> fill(encoding.sample_bytes());
  auto* to = reinterpret_cast<std::uint8_t*>(fill.data());
  const bool is_pair = encoding.parts == 2 && value.is_array() && value.size() == 2;
  encode_part(encoding, is_pair ? value[0] : value, to);
  if (is_pair) encode_part(encoding, value[1], to + encoding.bytes);
  return fill;
}

[[noreturn]] void refuse_codec(const std::string& name, const char* where = "") {
  throw InputError{"has the codec " + json(name).dump() + where + ", which is not supported."};
}

// Version 3 has those of version 2 under a prefix.
Codec codec_of(const std::string& name, const json& settings) {
  constexpr auto kKinds =
      std::to_array<std::pair<std::string_view, Kind>>({{"blosc", Kind::kBlosc},
                                                        {"crc32c", Kind::kCrc32c},
                                                        {"fletcher32", Kind::kFletcher32},
                                                        {"gzip", Kind::kGzip},
                                                        {"lz4", Kind::kLz4},
                                                        {"shuffle", Kind::kShuffle},
                                                        {"zlib", Kind::kZlib},
                                                        {"zstd", Kind::kZstd}});
  constexpr std::string_view kPrefix = "numcodecs.";
  const std::string bare = name.substr(name.starts_with(kPrefix) ? kPrefix.size() : 0);
  const auto* found =
      std::ranges::find_if(kKinds, [&](const auto& kind) { return kind.first == bare; });
  if (found == kKinds.end()) refuse_codec(name);
  if (field(settings, "location") == "start") refuse_codec(name, " at the start of a chunk");
  if (found->second != Kind::kShuffle) return {found->second};
  const json& size = field(settings, "elementsize");
  if (!size.is_null() && (!size.is_number_unsigned() || size > 1024))
    refuse_field("elementsize", size, "from 0 to 1024");
  return {Kind::kShuffle, size.is_null() ? 4 : std::max<std::size_t>(size.get<std::size_t>(), 1)};
}

char separator_in(const json& object, const char* key, char absent) {
  const json& value = field(object, key);
  if (!value.is_null() && value != "." && value != "/") refuse_field(key, value, R"("." or "/")");
  return value.is_null() ? absent : text_of(value).front();
}

Metadata of_version_2(const json& root) {
  Metadata metadata{type_of("dtype", field(root, "dtype")), shape_in(root, "shape"),
                    shape_in(root, "chunks")};
  if (field(root, "order") == "F") {
    metadata.order.resize(metadata.shape.size());
    std::iota(metadata.order.rbegin(), metadata.order.rend(), 0);
  }
  for (const json& filter : field(root, "filters"))
    metadata.codecs.push_back(codec_of(text_of(field(filter, "id")), filter));
  if (const json& compressor = field(root, "compressor"); !compressor.is_null())
    metadata.codecs.push_back(codec_of(text_of(field(compressor, "id")), compressor));
  metadata.separator = separator_in(root, "dimension_separator", '.');
  return metadata;
}

void transpose(Shape& order, const json& codec) {
  const Shape axes = shape_in(field(codec, "configuration"), "order");
  if (!std::ranges::is_permutation(axes, order))
    throw InputError{"is transposed by " + to_string(axes) + ", which is no order of its axes."};
  const Shape before = order;
  std::ranges::transform(axes, order.begin(), [&](std::size_t axis) { return before[axis]; });
}

// The codec sees the axes as the transposes before it have left them.
void add_sharding(Metadata& metadata, const json& codec) {
  Sharding sharding{.shape = metadata.chunk,
                    .order = metadata.order,
                    .index_is_first = setting(codec, "index_location") == "start"};
  const Shape inner = shape_in(field(codec, "configuration"), "chunk_shape");
  for (std::size_t n = 0; n < metadata.order.size(); ++n) {
    const std::size_t axis = metadata.order[n];
    if (inner.size() != metadata.order.size() || inner[n] == 0 ||
        sharding.shape[axis] % inner[n] != 0)
      throw InputError{"has shards of " + to_string(sharding.shape) + ", which chunks of " +
                       to_string(inner) + " do not divide."};
    metadata.chunk[axis] = inner[n];
  }
  for (const json& step : setting(codec, "index_codecs")) {
    if (name_of(step) == "bytes") {
      sharding.index_is_big_endian = setting(step, "endian") == "big";
    } else if (name_of(step) == "crc32c") {
      sharding.index_codecs.push_back({Kind::kCrc32c});
    } else {
      refuse_codec(name_of(step), " for the index of a shard");
    }
  }
  metadata.sharding = std::move(sharding);
}

// Transposes come first, then what makes bytes of the samples, and then what packs those.
// NOLINTNEXTLINE(misc-no-recursion): once, for shards.
void add_codecs(Metadata& metadata, const json& codecs) {
  std::string serialiser;
  for (const json& codec : codecs) {
    const std::string name = name_of(codec);
    if (serialiser == "sharding_indexed") refuse_codec(name, " around whole shards");
    if (!serialiser.empty()) {
      metadata.codecs.push_back(codec_of(name, field(codec, "configuration")));
    } else if (name == "transpose") {
      transpose(metadata.order, codec);
    } else if (name == "bytes") {
      metadata.type.big_endian =
          setting(codec, "endian") == "big" && info(metadata.type.type).bytes > 1;
      serialiser = name;
    } else if (name == "sharding_indexed" && !metadata.sharding) {
      add_sharding(metadata, codec);
      add_codecs(metadata, setting(codec, "codecs"));
      serialiser = name;
    } else {
      refuse_codec(name, metadata.sharding ? " within shards" : "");
    }
  }
  if (serialiser.empty()) throw InputError{R"(lacks the codec "bytes".)"};
}

// The format forbids reading an array that has fields which one does not know.
void check_fields(const json& root) {
  constexpr auto kKnown = std::to_array<std::string_view>(
      {"attributes", "chunk_grid", "chunk_key_encoding", "codecs", "data_type", "dimension_names",
       "fill_value", "node_type", "shape", "zarr_format"});
  for (const auto& [key, value] : root.items()) {
    if (std::ranges::count(kKnown, key) == 0 && !value.empty() &&
        field(value, "must_understand") != false)
      throw InputError{"has the field " + json(key).dump() + ", which is not supported."};
  }
}

Metadata of_version_3(const json& root) {
  check_fields(root);
  const json& grid = field(root, "chunk_grid");
  if (name_of(grid) != "regular") refuse_field("chunk_grid", name_of(grid), "regular");
  Metadata metadata{type_of("data_type", field(root, "data_type")), shape_in(root, "shape"),
                    shape_in(field(grid, "configuration"), "chunk_shape")};
  if (metadata.chunk.size() != metadata.shape.size())
    throw InputError{"has chunks of " + to_string(metadata.chunk) + " for the shape " +
                     to_string(metadata.shape) + "."};
  metadata.order.resize(metadata.shape.size());
  std::iota(metadata.order.begin(), metadata.order.end(), 0);
  add_codecs(metadata, field(root, "codecs"));
  const json& keys = field(root, "chunk_key_encoding");
  metadata.has_prefix = name_of(keys) == "default";
  if (!metadata.has_prefix && name_of(keys) != "v2")
    refuse_field("chunk_key_encoding", name_of(keys), "default or v2");
  metadata.separator =
      separator_in(field(keys, "configuration"), "separator", metadata.has_prefix ? '/' : '.');
  return metadata;
}

}  // namespace

Metadata parse_metadata(std::string_view text) {
  constexpr std::size_t kMostCodecs = 32;
  const json root = parse(text);
  const json& version = field(root, "zarr_format");
  if (version != 2 && version != 3) refuse_field("zarr_format", version, "2 or 3");
  Metadata metadata = version == 2 ? of_version_2(root) : of_version_3(root);
  if (metadata.codecs.size() > kMostCodecs)
    throw InputError{"has more than " + std::to_string(kMostCodecs) + " codecs."};
  metadata.fill = fill_of(field(root, "fill_value"), metadata.type);
  return metadata;
}

bool is_group(std::string_view text) { return field(parse(text), "node_type") != "array"; }

std::optional<double> number_attribute(std::string_view text, const char* name) {
  const json root = parse(text);
  const json& value = field(root.contains("zarr_format") ? field(root, "attributes") : root, name);
  return value.is_number() ? std::optional{value.get<double>()} : std::nullopt;
}

std::string make_metadata(const Chunking& chunking, const Codecs& codecs, std::uint64_t items) {
  const auto extension = [](const char* name, json settings) {
    return json{{"name", name}, {"configuration", std::move(settings)}};
  };
  json steps = json::array({extension("bytes", {{"endian", "little"}})});
  for (const Codec& codec : codecs) {
    if (codec.kind == Kind::kZstd)
      steps.push_back(extension("zstd", {{"level", kZstdLevel}, {"checksum", false}}));
    if (codec.kind == Kind::kGzip) steps.push_back(extension("gzip", {{"level", kDeflateLevel}}));
    if (codec.kind == Kind::kCrc32c) steps.push_back({{"name", "crc32c"}});
  }
  const json root{
      {"zarr_format", 3},
      {"node_type", "array"},
      {"shape", chunking.shape_of(items)},
      {"data_type", info(chunking.type).name},
      {"chunk_grid", extension("regular", {{"chunk_shape", chunking.chunk}})},
      {"chunk_key_encoding", extension("default", {{"separator", "/"}})},
      {"fill_value", encoding_of(chunking.type).parts == 2 ? json::array({0, 0}) : json(0)},
      {"codecs", steps},
      {"attributes", json::object()}};
  return root.dump(2) + '\n';
}

}  // namespace cudachunk::store::zarr

#else

namespace cudachunk::store::zarr {

Metadata parse_metadata(std::string_view) { refuse_without("nlohmann/json"); }
bool is_group(std::string_view) { refuse_without("nlohmann/json"); }
std::optional<double> number_attribute(std::string_view, const char*) {
  refuse_without("nlohmann/json");
}
std::string make_metadata(const Chunking&, const Codecs&, std::uint64_t) {
  refuse_without("nlohmann/json");
}

}  // namespace cudachunk::store::zarr

#endif
