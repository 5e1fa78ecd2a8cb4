#pragma once

#include <list>
#include <string>

#include "gst-tests/support/nvcodec/stand_in_library.hpp"
#include "kernels/runtime/block_pool.hpp"
#include "plugins/format/caps.hpp"

namespace cudachunk::test {

/// Frames of one shape, and their caps.
struct Picture {
  Picture(const char* format, int width, int height);

  /// `feature` is a caps feature, as kCudaFeature.
  [[nodiscard]] std::string caps(const char* feature) const;
  /// `count` random frames in the default layout, with zeros for padding.
  [[nodiscard]] Bytes random_frames(std::size_t count) const;

  GstVideoInfo video{};
};

/// Treats frames as an nvcodec element does: where there are streams it only enqueues its work,
/// and lets go of the buffer at once.
class Neighbour : Immovable {
 public:
  Neighbour(const StandInLibrary& library, std::shared_ptr<Device> device, const Picture& picture);
  /// Waits for its work.
  ~Neighbour();

  /// A buffer of nvcodec's memory that `frame` is being copied into.
  [[nodiscard]] BufferPtr produce(ByteView frame);

  /// Makes the sink propose a pool, with this neighbour's stream in it.
  void propose_pool(GstElement* sink);
  /// Starts to read the buffer's frame on this neighbour's stream.
  void consume(GstBuffer* buffer);
  /// Waits, and returns all that was consumed, in the default layout.
  [[nodiscard]] Bytes consumed();

 private:
  std::byte* new_host_frame();
  void settle();

  const StandInLibrary& library_;
  std::shared_ptr<Device> device_;
  GstVideoInfo video_;
  nvcodec::Site site_;
  std::unique_ptr<Stream> unlabelled_;  // Where the library has no streams.
  Stream& stream_;
  BlockPool pool_;
  std::list<BlockPtr> host_frames_;
};

}  // namespace cudachunk::test
