#include "kernels/unpack/scheme.hpp"

#include <algorithm>
#include <bit>

namespace cudachunk::store {

std::optional<Scheme> Scheme::of(const ChunkedArray& array) {
  using Kind = Codec::Kind;
  const Grid& grid = array.grid();
  std::span codecs{array.description().codecs};
  while (!codecs.empty() && codecs.back().is_checksum()) codecs = codecs.first(codecs.size() - 1);
  if (codecs.empty() || grid.shape().size() > kMostAxes) return std::nullopt;

  const Codec& last = codecs.back();
  Scheme scheme{last, last.kind == Kind::kZstd ? Method::kZstd : Method::kLz4,
                codecs.front().element_bytes, grid.chunk_bytes()};
  const bool is_bitshuffle = last.kind == Kind::kBitshuffle;
  if (is_bitshuffle) scheme.method = last.method;
  if (is_bitshuffle || last.block_elements != 0)
    scheme.block_bytes = std::min(scheme.block_bytes, last.block_bytes());

  const bool is_known = is_bitshuffle || last.kind == Kind::kZstd || last.kind == Kind::kLz4 ||
                        last.kind == Kind::kHdf5Lz4;
  const bool has_shuffle =
      codecs.size() == 2 && codecs.front().kind == Kind::kShuffle && !is_bitshuffle;
  const std::size_t element = scheme.element_bytes;
  const bool fits =
      std::has_single_bit(element) && element <= 8 && grid.chunk_bytes() % element == 0;
  return is_known && (codecs.size() == 1 || has_shuffle) && fits ? std::optional{scheme}
                                                                 : std::nullopt;
}

}  // namespace cudachunk::store
