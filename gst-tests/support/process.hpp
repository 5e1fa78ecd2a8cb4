// What /proc says about this process.
#pragma once

#include <map>
#include <string>

namespace cudachunk::test {

/// For each thread whose name is among the space-separated `names`: its id, and a text that
/// changes whenever it runs.
[[nodiscard]] std::map<std::string, std::string> thread_switches(const std::string& names);

[[nodiscard]] std::size_t thread_count();
[[nodiscard]] std::size_t descriptor_count();

}  // namespace cudachunk::test
