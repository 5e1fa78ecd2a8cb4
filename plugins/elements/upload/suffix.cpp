#include "plugins/elements/upload/suffix.hpp"

#include <algorithm>
#include <optional>

#include "plugins/gobject/regex.hpp"
#include "plugins/stream/neighbours.hpp"

namespace cudachunk {
namespace {

// Of GNU Radio and the PortaPack, whose numbers count one part, of Universal Radio Hacker, and
// those of NumPy that cannot count bits.
constexpr auto kOtherSuffixes = std::to_array<std::pair<std::string_view, SampleType>>({
    {"cfile", SampleType::kComplex64},
    {"32fc", SampleType::kComplex64},
    {"16sc", SampleType::kCint16},
    {"8sc", SampleType::kCint8},
    {"c8", SampleType::kCint8},
    {"c16", SampleType::kCint16},
    {"complex", SampleType::kComplex64},
    {"complex16s", SampleType::kCint8},
    {"complex16u", SampleType::kCuint8},
    {"complex32s", SampleType::kCint16},
    {"complex32u", SampleType::kCuint16},
    {"f8", SampleType::kFloat64},
    {"i2", SampleType::kInt16},
    {"u2", SampleType::kUint16},
});

// In lower case; empty if there is none.
std::string suffix_of(GstPad* source) {
  const QueryPtr query{gst_query_new_uri()};
  gchar* raw = nullptr;
  if (gst_pad_query(source, query.get())) gst_query_parse_uri(query.get(), &raw);
  const StringPtr uri{raw};
  const std::string name = uri ? StringPtr{g_ascii_strdown(uri.get(), -1)}.get() : "";
  const std::size_t dot = name.find_last_of("./");
  return dot != std::string::npos && name[dot] == '.' ? name.substr(dot + 1) : "";
}

Suffix meaning_of(const std::string& suffix) {
  if (const auto* known =
          std::ranges::find(kOtherSuffixes, suffix, [](auto& row) { return row.first; });
      known != kOtherSuffixes.end())
    return {{known->second}};
  if (const auto type = parse_stored_type(suffix)) return {*type};
  if (suffix.starts_with("sigmf-")) {
    return {
        .objection =
            "The input is a SigMF recording. Set type, or let cudachunkfilesrc take it from the "
            "metadata, which needs offset unset and the suffix in lower case."};
  }
  if (Regex{"^(?:h5|hdf5|nxs|tiff?)$"}.occurs_in(suffix)) {
    return {.objection = "The file has the suffix ." + suffix +
                         ", but comes as plain bytes. Read it with cudachunkfilesrc, with offset "
                         "unset; if that is so, it lacks the signature of HDF5 or TIFF. If it "
                         "really is raw, set type."};
  }
  if (!Regex{R"(^(?:(?:c?[isu]|u?int)(?:4|12|24)|sc(?:4|12|16q11)|c32|cf16|fc16)(?:le|be)?$)"}
           .occurs_in(suffix))
    return {};
  return {.objection = "The file's suffix ." + suffix +
                       " names no single type that cudaupload has. Set type, or convert the file."};
}

}  // namespace

Suffix Suffix::before(GstPad* sink_pad) {
  std::optional<Suffix> common;
  for (const ObjectPtr<GstPad>& source : byte_sources_of(sink_pad)) {
    Suffix own = meaning_of(suffix_of(source.get()));
    if (common && common->type != own.type) {
      own.objection =
          "The input's files have suffixes of different types. Set type, or give each "
          "file a cudaupload of its own.";
    }
    if (!own.objection.empty()) return own;
    common = own;
  }
  return common.value_or(Suffix{});
}

}  // namespace cudachunk
