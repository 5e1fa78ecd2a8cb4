#include "plugins/elements/filesink/run_identity.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <set>

#include "plugins/settings/home.hpp"
#include "plugins/settings/trim.hpp"
#include "plugins/stream/rank.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {
namespace {

// These may differ between shards, and do not change the result.
constexpr auto kIgnored = std::to_array<std::string_view>(
    {"backend", "chunk-size", "cuda-device-id", "depth", "name", "shard", "threads", "unpack"});

// The pad of the element before, past any borders of bins.
ObjectPtr<GstPad> pad_before(GstPad* sink_pad) {
  ObjectPtr<GstPad> peer{gst_pad_get_peer(sink_pad)};
  while (peer && GST_IS_PROXY_PAD(peer.get())) {
    const ObjectPtr<GstProxyPad> other_side{gst_proxy_pad_get_internal(GST_PROXY_PAD(peer.get()))};
    peer.reset(gst_pad_get_peer(GST_PAD(other_side.get())));
  }
  return peer;
}

struct Line {
  void add_inputs(GstElement* element);
  void add_properties(GstElement* element);
  void add_files(const std::string& text);

  std::string description;
  std::set<std::string> files;
  std::set<std::string> jobs;
};

void Line::add_inputs(GstElement* element) {
  const GstElementForeachPadFunc add = [](GstElement*, GstPad* pad, gpointer pads) -> gboolean {
    static_cast<std::vector<ObjectPtr<GstPad>>*>(pads)->push_back(share(pad));
    return TRUE;
  };
  std::vector<ObjectPtr<GstPad>> open;
  for (gst_element_foreach_sink_pad(element, add, &open); !open.empty();) {
    const ObjectPtr<GstPad> peer = pad_before(open.back().get());
    description.append("\n").append(GST_PAD_NAME(open.back().get())).append(" ");
    open.pop_back();
    const ObjectPtr<GstElement> earlier{peer ? gst_pad_get_parent_element(peer.get()) : nullptr};
    if (!earlier) continue;
    add_properties(earlier.get());
    if (earlier->numsinkpads == 0)
      std::ranges::copy(ask_files(peer.get()), std::inserter(files, files.end()));
    gst_element_foreach_sink_pad(earlier.get(), add, &open);
  }
}

void Line::add_properties(GstElement* element) {
  const std::string_view type = G_OBJECT_TYPE_NAME(element);
  description += type;
  guint count = 0;
  GParamSpec** properties = g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
  const Owned<void, g_free> list{static_cast<void*>(properties)};
  for (const GParamSpec* property : std::span{properties, count}) {
    const GType kind = G_TYPE_FUNDAMENTAL(property->value_type);
    if ((property->flags & G_PARAM_READWRITE) != G_PARAM_READWRITE || kind == G_TYPE_OBJECT ||
        kind == G_TYPE_POINTER)
      continue;
    GValue value = G_VALUE_INIT;
    const Owned<GValue, g_value_unset> owner{&value};
    g_object_get_property(G_OBJECT(element), property->name, &value);
    const StringPtr serialised{kind == G_TYPE_STRING ? g_value_dup_string(&value)
                                                     : gst_value_serialize(&value)};
    const std::string text = serialised ? serialised.get() : "";
    const std::string_view name = property->name;
    if (name == "shard" && type.starts_with("GstCudaChunk")) jobs.insert(Rank::parse(text).job);
    if (std::ranges::count(kIgnored, name) != 0) continue;
    (description += '\0').append(name).append("=").append(text);
    if (kind == G_TYPE_STRING) add_files(text);
  }
}

// The text may name a file, or be a list such as dark=dark.npy,gain=gain.npy.
void Line::add_files(const std::string& text) {
  files.insert(expand_home(text));
  const Owned<gchar*, g_strfreev> words{g_strsplit_set(text.c_str(), ",;=", -1)};
  for (gchar** word = words.get(); *word != nullptr; ++word)
    files.insert(expand_home(std::string{trim(*word, " \t'\"")}));
}

// Empty unless it is a file.
std::string stamp_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return path + ' ' + std::to_string(status.st_size) + ' ' + std::to_string(status.st_mtim.tv_sec) +
         '.' + std::to_string(status.st_mtim.tv_nsec);
}

std::string describe_run(GstElement* sink) {
  Line line;
  line.add_inputs(sink);
  line.jobs.erase("");
  for (const std::string& job : line.jobs) line.description += job;
  if (!line.jobs.empty()) return line.description;
  for (const std::string& file : line.files) line.description += stamp_of(file);
  return line.description;
}

}  // namespace

std::string identity_of_run(GstElement* sink, const std::string& run) {
  constexpr std::size_t kDigits = 32;
  const std::string text = run.empty() ? describe_run(sink) : run;
  return {StringPtr{g_compute_checksum_for_string(G_CHECKSUM_SHA256, text.data(), std::ssize(text))}
              .get(),
          kDigits};
}

}  // namespace cudachunk
