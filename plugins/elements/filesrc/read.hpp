// What the file source's threads do, whatever the kind of file.
#pragma once

#include <functional>
#include <span>

#include "kernels/operations/interval.hpp"
#include "kernels/runtime/device.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// The filling of one buffer.
class Read : Immovable {
 public:
  /// Threads share a buffer in parts of about this size, so that the first one is ready soon
  /// however large they are.
  static constexpr std::size_t kPartBytes = std::size_t{2} << 20;

  Read(std::size_t bytes, std::size_t part_count) : size{bytes}, parts{part_count} {}
  virtual ~Read() = default;

  /// Once for each part, from any threads. A store::BadChunk from this or the next tells how much
  /// of the buffer is good all the same.
  virtual void fill(std::size_t part) = 0;
  /// On the thread that has filled the last, unless any has failed.
  virtual void complete() {}
  [[nodiscard]] virtual BufferPtr finish() = 0;

  const std::size_t size;
  const std::size_t parts;
  std::size_t least_ahead = 2;  ///< Buffers like it that are worth reading at once, however large.
};

/// Fills memory from an allocator, or ordinary memory if that is null.
class HostRead final : public Read {
 public:
  using Fill = std::function<void(std::size_t part, std::span<std::byte> all)>;

  HostRead(GstAllocator* allocator, std::size_t bytes, std::size_t part_count, Fill fill);
  ~HostRead() override;

  void fill(std::size_t part) override;
  [[nodiscard]] BufferPtr finish() override;

 private:
  Fill fill_;
  BufferPtr buffer_{gst_buffer_new()};
  GstMapInfo map_{};
};

/// The samples of a file as one run of bytes, row-major and in this machine's byte order. The
/// members throw UserError.
class Samples : Immovable {
 public:
  virtual ~Samples() = default;

  /// For a buffer at the start of `rest`, which is not empty. One thread at a time may call it.
  [[nodiscard]] virtual std::unique_ptr<Read> plan(kernels::Interval rest,
                                                   GstAllocator* allocator) = 0;
  /// Throws if the file has become shorter.
  virtual void check_size() const {}
};

}  // namespace cudachunk
