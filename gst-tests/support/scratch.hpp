#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "gst-tests/support/data.hpp"
#include "kernels/runtime/device.hpp"

namespace cudachunk::test {

/// A folder that is removed with its files.
class Scratch : Immovable {
 public:
  explicit Scratch(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  ~Scratch();

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }
  /// Returns the file's path.
  std::string write(const std::string& name, ByteView bytes) const;
  std::string write(const std::string& name, std::string_view text) const;
  [[nodiscard]] Bytes read(const std::string& name) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace cudachunk::test
