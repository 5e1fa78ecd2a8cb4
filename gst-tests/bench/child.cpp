#include "gst-tests/bench/child.hpp"

#include <filesystem>

#include "plugins/core/owned.hpp"

namespace cudachunk::bench {

std::optional<std::string> output_of(const std::vector<std::string>& command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  gchar* output = nullptr;
  gint status = 1;
  const bool ran = g_spawn_sync(nullptr, words.data(), nullptr, G_SPAWN_SEARCH_PATH, nullptr,
                                nullptr, &output, nullptr, &status, nullptr) != FALSE;
  const StringPtr owned{output};
  if (!ran || status != 0) return std::nullopt;
  return owned.get();
}

std::string own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace cudachunk::bench
