#pragma once

#include "gst-tests/bench/measure.hpp"
#include "gst-tests/support/pipeline.hpp"
#include "gst-tests/support/source.hpp"
#include "kernels/runtime/block_pool.hpp"

namespace cudachunk::bench {

/// Sends one chunk that is already on the device through a chain, again and again.
class Resident : Immovable {
 public:
  static constexpr std::size_t kChunk = 256 * kMiB;
  static constexpr int kChunks = 32;

  /// A chunk of whole floats of up to 16 bits, whose sums stay finite.
  [[nodiscard]] static std::vector<float> values(std::size_t count = kChunk / sizeof(float));
  [[nodiscard]] static BlockPtr block_of(const std::vector<float>& values);

  /// `fields` are those of the tensor's caps. Only the chunk's first `bytes` are sent.
  Resident(BlockPtr chunk, const std::string& chain, const std::string& fields,
           std::size_t bytes = kChunk);

  /// GB/s of input by the host's clock, until the last chunk has ended.
  double pass();
  /// The last buffer that came out.
  [[nodiscard]] Bytes output() const { return bytes_of(last_.get()); }

 private:
  BlockPtr chunk_;
  std::size_t bytes_;
  BufferPtr last_;
  Pipeline pipeline_;
  Source source_{pipeline_["first"]};
};

}  // namespace cudachunk::bench
