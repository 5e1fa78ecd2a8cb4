#include "gst-tests/support/process.hpp"

#include <ctime>
#include <filesystem>
#include <fstream>

namespace cudachunk::test {
namespace {

using Entries = std::filesystem::directory_iterator;

std::size_t entries_in(const char* folder) { return std::distance(Entries{folder}, Entries{}); }

}  // namespace

std::map<std::string, std::string> thread_switches(const std::string& names) {
  std::map<std::string, std::string> threads;
  for (const auto& task : Entries{"/proc/self/task"}) {
    std::string name;
    std::getline(std::ifstream{task.path() / "comm"}, name);
    if ((' ' + names + ' ').find(' ' + name + ' ') == std::string::npos) continue;
    std::string& switches = threads[task.path().filename()];
    std::ifstream status{task.path() / "status"};
    for (std::string line; std::getline(status, line);) {
      if (line.find("ctxt_switches") != std::string::npos) switches += line;
      // One that spins need never be switched out.
      if (line.starts_with("State:\tR")) switches += std::to_string(std::clock());
    }
  }
  return threads;
}

std::size_t thread_count() { return entries_in("/proc/self/task"); }
std::size_t descriptor_count() { return entries_in("/proc/self/fd"); }

}  // namespace cudachunk::test
