#pragma once

#include <string>
#include <vector>

namespace cudachunk::test {

struct Ended {
  int status;  ///< As from wait(): 0 for success.
  std::string output;
  std::string errors;
};

/// Runs a command from the PATH to its end. Throws if it cannot start.
[[nodiscard]] Ended run_program(std::vector<std::string> command);

/// Runs gst-launch-1.0 on a line without quotes, behind `prefix`, which may set its environment.
[[nodiscard]] Ended run_line(std::vector<std::string> prefix, const std::string& line);

/// The path of this program.
[[nodiscard]] std::string own_path();

}  // namespace cudachunk::test
