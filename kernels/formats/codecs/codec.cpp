#include "kernels/formats/codecs/codec.hpp"

#include <algorithm>
#include <array>

#include "kernels/formats/codecs/checksums.hpp"
#include "kernels/formats/codecs/compressors.hpp"
#include "kernels/formats/codecs/framing.hpp"
#include "kernels/formats/codecs/shuffles.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk::store {
namespace {

using Kind = Codec::Kind;

// Each block is put in order while it is still in the processor's cache.
std::size_t decode_blocks(const Codec& codec, ConstBytes packed, Bytes to) {
  thread_local Scratch shuffled;
  std::size_t done = 0;
  for (const Framing::Block& block : Framing::of(codec, packed, to.size()).blocks) {
    const Bytes own = to.subspan(done, block.size);
    const Bytes first = codec.kind == Kind::kBitshuffle ? shuffled.room(block.size) : own;
    if (decompress_block(block.method, block.packed, first) != block.size)
      throw InputError{"is damaged: one of its blocks is too short."};
    if (codec.kind == Kind::kBitshuffle) unshuffle_bits(first, own, codec.element_bytes);
    done += block.size;
  }
  return done;
}

}  // namespace

Bytes Scratch::room(std::size_t size) {
  if (size > capacity_) {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): as for the member.
    bytes_ = std::make_unique_for_overwrite<std::byte[]>(size);
    capacity_ = size;
  }
  return {bytes_.get(), size};
}

Bytes decode(const Codec& codec, ConstBytes packed, Bytes to) {
  switch (codec.kind) {
    case Kind::kShuffle:
      if (packed.size() > to.size()) check_unpacked(packed.size(), to.size());
      unshuffle_bytes(packed, to, codec.element_bytes);
      return to.first(packed.size());
    case Kind::kZlib:
    case Kind::kGzip:
      return to.first(inflate(codec.kind == Kind::kGzip, packed, to));
    case Kind::kZstd:
      return to.first(decompress_block(Method::kZstd, packed, to));
    case Kind::kBlosc:
      return to.first(decompress_blosc(packed, to));
    default:
      return to.first(decode_blocks(codec, packed, to));
  }
}

void unpack(std::span<const Codec> codecs, ConstBytes packed, Bytes to) {
  thread_local std::array<Scratch, 2> between;
  for (std::size_t step = codecs.size(), side = 0; step-- != 0;) {
    const Codec& codec = codecs[step];
    if (codec.is_checksum()) {
      packed = verified(codec, packed);
    } else {
      const std::size_t most = most_packed_bytes(to.size());
      packed = decode(codec, packed, step == 0 ? to : between.at(side ^= 1).room(most));
    }
  }
  check_unpacked(packed.size(), to.size());
  if (packed.data() != to.data()) std::ranges::copy(packed, to.begin());
}

void check_unpacked(std::size_t actual, std::size_t expected) {
  if (actual == expected) return;
  throw InputError{"is damaged: it holds " + std::to_string(actual) + " bytes instead of " +
                   std::to_string(expected) + "."};
}

std::vector<std::byte> pack(const Codecs& codecs, std::vector<std::byte> chunk) {
  thread_local Scratch scratch;
  for (const Codec& codec : codecs) {
    if (codec.kind == Kind::kCrc32c) {
      append_crc32c(chunk);
      continue;
    }
    const Bytes to = scratch.room(most_packed_bytes(chunk.size()));
    const std::size_t size = codec.kind == Kind::kZstd
                                 ? compress_zstd(chunk, to)
                                 : deflate(codec.kind == Kind::kGzip, chunk, to);
    chunk.assign(to.data(), to.data() + size);
  }
  return chunk;
}

}  // namespace cudachunk::store
