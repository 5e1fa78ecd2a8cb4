#pragma once

#include <filesystem>

#include "kernels/runtime/device.hpp"

namespace cudachunk {

/// A Zarr array that gets its name only when it is whole. Until then an earlier array of that name
/// stays as it is, and nothing else is ever replaced. The members throw UserError.
class AtomicFolder : Immovable {
 public:
  explicit AtomicFolder(std::string location);
  /// Leaves nothing of a folder that was not published or moved.
  ~AtomicFolder();

  /// Where it is meanwhile.
  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
  [[nodiscard]] const std::filesystem::path& target() const noexcept { return target_; }

  /// Waits until all of it is on the disk.
  void sync() const;
  /// If it cannot get its name, it stays under another, which the error gives.
  void publish();

 private:
  void check_replaceable() const;
  void replace(const std::filesystem::path& whole);

  std::string location_;
  std::filesystem::path target_;
  std::filesystem::path path_;
};

}  // namespace cudachunk
