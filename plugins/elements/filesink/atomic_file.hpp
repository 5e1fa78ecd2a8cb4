#pragma once

#include <filesystem>
#include <span>

#include "kernels/formats/descriptor.hpp"
#include "kernels/runtime/host/copy_threads.hpp"

namespace cudachunk {

/// A file that gets its name only when it is whole. Until then an earlier file of that name stays
/// as it is. The members throw FileError.
class AtomicFile : Immovable {
 public:
  explicit AtomicFile(const std::string& location);
  /// Leaves nothing of a file that was not published.
  ~AtomicFile();

  [[nodiscard]] int descriptor() const noexcept { return file_.get(); }
  void write(std::span<const std::byte> bytes, std::uint64_t offset);
  void truncate(std::uint64_t size);
  /// If only the last rename fails, the file stays under another name, which the error gives.
  void publish();

 private:
  [[nodiscard]] bool write_mapped(std::span<const std::byte> bytes, std::uint64_t offset);
  [[nodiscard]] std::string own_link() const;
  [[noreturn]] void refuse(int cause) const;

  std::string location_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;  // Empty while the file has no name at all.
  Descriptor file_;
  std::shared_ptr<CopyThreads> copy_threads_;  // Null unless write_mapped() is the faster way.
};

}  // namespace cudachunk
