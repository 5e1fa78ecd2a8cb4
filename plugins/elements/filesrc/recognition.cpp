#include "plugins/elements/filesrc/recognition.hpp"

#include "kernels/formats/sigmf/metadata.hpp"
#include "kernels/formats/store/open.hpp"
#include "plugins/format/caps.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/settings/home.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {
namespace {

bool takes_tensors(GstCaps* caps) { return gst_caps_is_any(caps) || mentions(caps, kTensorMedia); }

// It is a raw file too, so a type or caps that downstream sets win over the metadata.
Contents sigmf_data(const std::string& path, GstPad* pad) {
  const auto cutting = ask_cutting(pad, nullptr);
  const std::string type = cutting ? cutting->type : "";
  const auto asked = parse_stored_type(type);
  const CapsPtr wanted{gst_pad_peer_query_caps(pad, nullptr)};
  if (!asked && takes_tensors(wanted.get()) && !is_raw(wanted.get())) return Contents::sigmf(path);

  std::optional<Contents> contents;
  try {
    contents = Contents::sigmf(path);
  } catch (const UserError& error) {
    Contents raw = Contents::raw(path, 0);
    warn_user(std::string{error.what()} + " So all of the data is read as raw.");
    return raw;
  }
  const CapsPtr caps = caps_of(*contents, pad);
  const auto typed = ask_cutting(pad, caps.get());
  if ((!typed || typed->agrees) && gst_pad_peer_query_accept_caps(pad, caps.get()))
    return std::move(*contents);
  contents->format.reset();
  // A type without a byte order does not contradict the metadata's.
  if (asked == StoredType{contents->stored.type}) return std::move(*contents);
  if (asked && asked != contents->stored) {
    warn_user("type=" + type + " is used, though the SigMF metadata says " +
              (contents->stored.big_endian ? "big-endian " : "") +
              info(contents->stored.type).name + ".");
  }
  contents->stored = {};
  return std::move(*contents);
}

// A decoder gets the file's own bytes. So does a cudaupload with type=uint8, unless that is the
// array's type.
Contents store_or_bytes(const std::string& path, GstPad* pad) {
  if (!g_file_test(path.c_str(), G_FILE_TEST_IS_REGULAR)) return Contents::of_store(path, "");
  if (!takes_tensors(CapsPtr{gst_pad_peer_query_caps(pad, nullptr)}.get()))
    return Contents::npy_or_unknown(path);
  const auto cutting = ask_cutting(pad, nullptr);
  if (!cutting || parse_sample_type(cutting->type) != SampleType::kUint8)
    return Contents::of_store(path, "");
  try {
    store::Dataset found = store::open_dataset(path, "");
    if (found.type == SampleType::kUint8) return Contents::of_dataset(path, std::move(found));
  } catch (const InputError& error) {
    log_info(error.what());
  }
  warn_user("With type=uint8, \"" + path +
            "\" gives the file's own bytes. For its array, leave type unset. For its bytes without "
            "this warning, set offset=0 on cudachunkfilesrc.");
  return Contents::raw(path, 0);
}

}  // namespace

Contents find_contents(const std::string& location, std::int64_t offset, const std::string& dataset,
                       GstPad* pad) {
  const std::string path = expand_home(location);
  if (offset >= 0 && !dataset.empty())
    throw SettingsError{"offset and dataset are both set. Leave one of them unset."};
  if (offset >= 0) return Contents::raw(path, offset);
  if (!dataset.empty()) return Contents::of_store(path, dataset);
  if (path.ends_with(sigmf::kMetaSuffix)) return Contents::sigmf(path);
  if (path.ends_with(sigmf::kDataSuffix)) return sigmf_data(path, pad);
  return store::is_store(path) ? store_or_bytes(path, pad) : Contents::npy_or_unknown(path);
}

CapsPtr caps_of(const Contents& contents, GstPad* pad) {
  if (!contents.format) return nullptr;
  CapsPtr caps = contents.format->to_caps();
  const auto cutting = contents.stored.big_endian ? ask_cutting(pad, nullptr) : std::nullopt;
  if (cutting && parse_stored_type(cutting->type) == contents.stored)
    gst_caps_set_simple(caps.get(), kWasBigEndian, G_TYPE_BOOLEAN, TRUE, nullptr);
  return caps;
}

}  // namespace cudachunk
