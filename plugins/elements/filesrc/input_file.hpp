#pragma once

#include <optional>
#include <span>
#include <string>

#include "plugins/format/tensor_format.hpp"
#include "plugins/settings/descriptor.hpp"

namespace cudachunk {

/// The samples in a raw or a .npy file. Thread-safe. The members throw ElementError.
class InputFile {
 public:
  explicit InputFile(std::string path);

  /// Empty for a raw file.
  [[nodiscard]] const std::optional<TensorFormat>& format() const noexcept { return format_; }
  /// The bytes of samples when the file was opened.
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

  /// Reads whole samples, in this machine's byte order. `offset` counts from the first.
  void read(std::span<std::byte> to, std::uint64_t offset) const;
  /// Throws if the file has become shorter.
  void check_size() const;

 private:
  void read_header();
  [[nodiscard]] std::uint64_t measure() const;
  [[noreturn]] void refuse(GstResourceError code, const std::string& cause) const;

  std::string path_;
  Descriptor file_;
  std::optional<TensorFormat> format_;
  std::uint64_t start_ = 0;
  std::uint64_t size_ = 0;
  int swapped_bytes_ = 1;  // The width of the numbers, if their order is not ours.
};

}  // namespace cudachunk
