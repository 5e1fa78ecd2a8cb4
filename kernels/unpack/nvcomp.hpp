// NVIDIA's nvCOMP, which is opened late.
#pragma once

#include "kernels/formats/codecs/codec.hpp"
#include "kernels/operations/common/workspace.hpp"

namespace cudachunk::store {

/// Blocks to decompress. The arrays lie on the device, and have `count` entries.
struct Decompression {
  Method method;
  std::size_t count = 0;
  std::size_t most_bytes = 0;  ///< Of a block, unpacked.
  std::size_t all_bytes = 0;
  const std::byte* const* from = nullptr;
  const std::size_t* packed_sizes = nullptr;
  std::byte* const* to = nullptr;
  const std::size_t* sizes = nullptr;
  std::size_t* found_sizes = nullptr;  ///< These two are results.
  int* statuses = nullptr;             ///< 0 for success.
};

/// @throws UserError, which names the remedy, unless the device has what decompress() needs.
void require_nvcomp(const Device& device);

/// On the host back end, liblz4 and libzstd stand in.
/// @throws UserError if nvCOMP refuses the call.
void decompress(Stream& stream, const Device& device, const Decompression& job,
                kernels::Workspace& scratch);

}  // namespace cudachunk::store
