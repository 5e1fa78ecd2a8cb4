#pragma once

#include <atomic>

#include "kernels/unpack/unpacker.hpp"
#include "plugins/elements/filesrc/read.hpp"

namespace cudachunk {

[[nodiscard]] std::unique_ptr<Read> read_on_host(const store::Batch& batch,
                                                 GstAllocator* allocator);

/// What the reads of one source share.
struct DeviceUnpacking {
  DeviceUnpacking(const Placement& placement, TrackOwner owner, bool is_asked_for)
      : unpacker{placement, std::move(owner)}, insists{is_asked_for} {}

  store::Unpacker unpacker;
  const bool insists;  ///< Too little memory, or a call that nvCOMP refuses, is an error.
  std::atomic<bool> has_failed = false;  ///< The host has had to read a batch again.
};

/// Gives a buffer of device memory, which cudaupload passes on and anybody else can map.
///
/// If any chunk does not unpack there, the host reads the batch again. That gives either the right
/// samples, or the error that names the chunk.
class DeviceRead final : public Read {
 public:
  DeviceRead(const store::Batch& batch, const store::Scheme& scheme, DeviceUnpacking& device);

  void fill(std::size_t part) override;
  void complete() override;
  [[nodiscard]] BufferPtr finish() override;

 private:
  [[nodiscard]] BlockPtr unpack() const;

  store::Batch batch_;
  DeviceUnpacking& device_;
  std::unique_ptr<store::PackedBatch> packed_;
  std::atomic<bool> is_readable_ = true;
  BlockPtr result_;
  std::unique_ptr<Read> again_;
};

}  // namespace cudachunk
