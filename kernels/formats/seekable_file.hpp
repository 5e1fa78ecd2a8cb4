#pragma once

#include <span>
#include <string>

#include "kernels/formats/descriptor.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk {

/// The bytes of a regular file or a block device. Thread-safe. The members throw ReadError.
class SeekableFile {
 public:
  explicit SeekableFile(std::string path);

  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  [[nodiscard]] int descriptor() const noexcept { return file_.get(); }
  /// When it was opened.
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

  void read(std::span<std::byte> to, std::uint64_t offset) const;
  /// Its first bytes, or as many as it has.
  [[nodiscard]] std::string head(std::size_t bytes) const;
  /// Throws if the file has become shorter than `needed`.
  void check_size(std::uint64_t needed) const;

  /// As: The file "in.npy".
  [[nodiscard]] std::string title() const { return "The file \"" + path_ + '"'; }

 private:
  [[nodiscard]] std::uint64_t measure() const;
  [[noreturn]] void refuse(ReadError::Kind kind, const std::string& cause) const;

  std::string path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

}  // namespace cudachunk
