#include "gst-tests/support/child.hpp"

#include <filesystem>
#include <sstream>
#include <stdexcept>

#include "plugins/gobject/owned.hpp"

namespace cudachunk::test {

Ended run_program(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  gchar* output = nullptr;
  gchar* errors = nullptr;
  gint status = 0;
  if (!g_spawn_sync(nullptr, words.data(), nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr, &output,
                    &errors, &status, nullptr)) {
    throw std::runtime_error{"Cannot start " + command.front()};
  }
  return {status, StringPtr{output}.get(), StringPtr{errors}.get()};
}

Ended run_line(std::vector<std::string> prefix, const std::string& line) {
  prefix.insert(prefix.end(), {"gst-launch-1.0", "-q"});
  std::istringstream words{line};
  for (std::string word; words >> word;) prefix.push_back(word);
  return run_program(std::move(prefix));
}

std::string own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace cudachunk::test
