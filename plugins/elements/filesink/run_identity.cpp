#include "plugins/elements/filesink/run_identity.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <set>

#include "kernels/formats/store/open.hpp"
#include "plugins/settings/home.hpp"
#include "plugins/settings/trim.hpp"
#include "plugins/stream/neighbours.hpp"
#include "plugins/stream/rank.hpp"

namespace cudachunk {
namespace {

// These may differ between shards, and do not change the result.
constexpr auto kIgnored = std::to_array<std::string_view>(
    {"backend", "chunk-size", "cuda-device-id", "depth", "name", "shard", "threads", "unpack"});

struct Line {
  void add(GstElement* element);
  void add_files(const std::string& text);

  std::multiset<std::string> elements;
  std::set<std::string> files;
  std::set<std::string> jobs;
};

void Line::add(GstElement* element) {
  if (GST_OBJECT_FLAG_IS_SET(element, GST_ELEMENT_FLAG_SINK)) return;
  std::string description = G_OBJECT_TYPE_NAME(element);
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
    if (name == "shard" && description.starts_with("GstCudaChunk"))
      jobs.insert(Rank::parse(text).job);
    if (std::ranges::count(kIgnored, name) != 0) continue;
    (description += '\0').append(name).append("=").append(text);
    if (kind == G_TYPE_STRING) add_files(text);
  }
  elements.insert(std::move(description));
}

// The text may be a file, a pattern, or a list such as dark=dark.npy,gain=gain.npy.
void Line::add_files(const std::string& text) {
  std::vector<std::string> paths = store::paths_matching(expand_home(text));
  const Owned<gchar*, g_strfreev> words{g_strsplit_set(text.c_str(), ",;=", -1)};
  for (gchar** word = words.get(); *word != nullptr; ++word)
    paths.push_back(expand_home(std::string{trim(*word, " \t'\"")}));
  for (const std::string& path : paths) {
    struct stat status{};
    // The root and the present folder change all the time, and are no input.
    if (path.find_first_not_of("./") == std::string::npos || stat(path.c_str(), &status) != 0)
      continue;
    files.insert(path + ' ' + std::to_string(status.st_size) + ' ' +
                 std::to_string(status.st_mtim.tv_sec) + '.' +
                 std::to_string(status.st_mtim.tv_nsec));
  }
}

std::string describe_run(GstElement* sink) {
  Line line;
  for (const auto& element : elements_beside(sink)) line.add(element.get());
  line.jobs.erase("");
  std::string text;
  for (const std::string& element : line.elements) text += element + '\n';
  for (const std::string& more : line.jobs.empty() ? line.files : line.jobs) text += more + '\n';
  return text;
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
