#pragma once

#include <memory>
#include <mutex>

#include "plugins/elements/filesrc/contents.hpp"

namespace cudachunk {

/// A file's samples as one run of bytes. Thread-safe. The members throw ElementError.
class InputFile {
 public:
  explicit InputFile(Contents contents);

  [[nodiscard]] const Contents& contents() const noexcept { return contents_; }
  /// The bytes of samples when the file was opened.
  [[nodiscard]] std::uint64_t size() const noexcept { return ends_.back(); }

  /// Reads whole samples, row-major and in this machine's byte order. `offset` counts from the
  /// first.
  void read(std::span<std::byte> to, std::uint64_t offset) const;
  /// Throws if the file has become shorter.
  void check_size() const;

 private:
  void read_stored(std::span<std::byte> to, std::uint64_t offset) const;
  [[nodiscard]] std::span<const std::byte> all_stored() const;

  Contents contents_;
  std::vector<std::uint64_t> ends_;  // Of each extent, among the samples.
  mutable std::mutex mutex_;         // Guards the next.
  mutable Owned<void, g_free> loaded_;
};

}  // namespace cudachunk
