#pragma once

#include <optional>
#include <thread>

#include "plugins/api/description.hpp"
#include "plugins/memory/memory.hpp"

namespace cudachunk {

/// A buffer's memory, lent to a stream of the application's.
class Loan : Immovable {
 public:
  /// Orders `stream` after the conflicting work. Without `access` it only describes.
  Loan(GstBuffer* buffer, const GstCaps* caps, std::optional<Access> access, CUstream_st* stream);

  /// Logs the stream's work so far as an access. Call it once, before the destructor.
  void end();

  /// The first sample, and the bytes from there on.
  [[nodiscard]] std::span<std::byte> bytes() const noexcept { return bytes_; }
  [[nodiscard]] const Layout& description() const noexcept { return description_; }
  [[nodiscard]] SampleType type() const noexcept {
    return description_.type.value_or(SampleType::kUint8);
  }
  /// Empty for addresses on the host.
  [[nodiscard]] std::optional<int> gpu() const;
  [[nodiscard]] bool is_system_memory() const noexcept { return !block_; }
  /// False for a frame in another CUDA context that was only described.
  [[nodiscard]] bool is_reachable() const noexcept { return reachable_; }

 private:
  // While readers have this claim, a writer makes its own copy.
  static void unclaim(GstMemory* memory) { gst_memory_unlock(memory, GST_LOCK_FLAG_EXCLUSIVE); }

  void lend_chunk(GstBuffer* buffer);
  void lend_frame(GstBuffer* buffer, GstVideoInfo& video);
  void lend_system_memory(GstBuffer* buffer);
  void hold(MemoryPtr memory);
  void wait_for(const Block& block, Access access) const;
  void copy_of(const Block& from, const std::function<void(Stream&)>& enqueue);

  std::optional<Access> access_;
  CUstream_st* stream_;
  std::thread::id thread_ = std::this_thread::get_id();
  MemoryPtr memory_;
  Owned<GstMemory, unclaim> claim_;
  GstMapInfo map_{};
  MapPtr mapped_;
  BlockPtr block_;
  bool reachable_ = true;
  std::span<std::byte> bytes_;
  Layout description_;
};

}  // namespace cudachunk
