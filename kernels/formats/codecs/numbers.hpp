// The numbers in a chunk's headers and trailers.
#pragma once

#include <bit>

#include "kernels/formats/codecs/codec.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk::store {

/// Removes the first bytes of `rest`.
inline ConstBytes take_bytes(ConstBytes& rest, std::size_t count) {
  if (count > rest.size()) throw InputError{"is damaged: it ends too early."};
  const ConstBytes taken = rest.first(count);
  rest = rest.subspan(count);
  return taken;
}

/// The same for an unsigned number of up to eight bytes.
inline std::uint64_t take_number(ConstBytes& rest, std::size_t bytes, std::endian order) {
  const ConstBytes taken = take_bytes(rest, bytes);
  std::uint64_t number = 0;
  for (std::size_t n = 0; n < bytes; ++n)
    number = number << 8 |
             std::to_integer<unsigned>(taken[order == std::endian::big ? n : bytes - 1 - n]);
  return number;
}

}  // namespace cudachunk::store
