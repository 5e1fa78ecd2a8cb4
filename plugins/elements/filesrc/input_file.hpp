#pragma once

#include <memory>
#include <mutex>

#include "plugins/elements/filesrc/contents.hpp"
#include "plugins/elements/filesrc/read.hpp"

namespace cudachunk {

/// The samples of a raw, .npy or SigMF file.
class InputFile final : public Samples {
 public:
  InputFile(const Contents& contents, std::size_t buffer_bytes);

  [[nodiscard]] std::unique_ptr<Read> plan(kernels::Interval rest,
                                           GstAllocator* allocator) override;
  void check_size() const override;

 private:
  // From any thread. `offset` counts from the first sample.
  void read(std::span<std::byte> to, std::uint64_t offset) const;
  void read_stored(std::span<std::byte> to, std::uint64_t offset) const;
  [[nodiscard]] std::span<const std::byte> all_stored() const;

  const Contents& contents_;
  std::size_t buffer_bytes_;
  std::vector<std::uint64_t> ends_;  // Of each extent, among the samples.
  mutable std::mutex mutex_;         // Guards the next.
  mutable Owned<void, g_free> loaded_;
};

}  // namespace cudachunk
