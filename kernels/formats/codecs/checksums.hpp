#pragma once

#include "kernels/formats/codecs/codec.hpp"

namespace cudachunk::store {

/// The bytes without the checksum at their end. Throws as unpack() does.
[[nodiscard]] ConstBytes verified(const Codec& checksum, ConstBytes bytes);

void append_crc32c(std::vector<std::byte>& bytes);

}  // namespace cudachunk::store
