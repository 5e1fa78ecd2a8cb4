#include "kernels/formats/codecs/checksums.hpp"

#include <algorithm>

#include "config.hpp"
#include "kernels/formats/codecs/compressors.hpp"
#include "kernels/formats/codecs/numbers.hpp"

#if CUDACHUNK_HAVE_ISAL
#include <isa-l/crc.h>
#endif

namespace cudachunk::store {
namespace {

constexpr std::size_t kSumBytes = 4;
constexpr std::size_t kStepBytes = std::size_t{1} << 20;

std::uint32_t crc32c([[maybe_unused]] ConstBytes bytes) {
#if CUDACHUNK_HAVE_ISAL
  std::uint32_t crc = ~0U;
  while (!bytes.empty()) {
    const ConstBytes step = take_bytes(bytes, std::min(bytes.size(), kStepBytes));
    crc = crc32_iscsi(reinterpret_cast<unsigned char*>(const_cast<std::byte*>(step.data())),
                      static_cast<int>(step.size()), crc);
  }
  return ~crc;
#else
  refuse_without("ISA-L");
#endif
}

// HDF5's form, which it does not export: over big-endian words, and with 65535 for a sum that is a
// multiple of that but not 0.
std::uint32_t fletcher32(ConstBytes bytes) {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  while (!bytes.empty()) {
    const ConstBytes step = take_bytes(bytes, std::min(bytes.size(), kStepBytes));
    for (std::size_t at = 0; at < step.size(); at += 2) {
      const std::byte second = at + 1 < step.size() ? step[at + 1] : std::byte{};
      high += low += std::to_integer<unsigned>(step[at]) << 8 | std::to_integer<unsigned>(second);
    }
    for (std::uint64_t* sum : {&low, &high}) *sum = *sum == 0 ? 0 : (*sum - 1) % 65535 + 1;
  }
  return static_cast<std::uint32_t>(high << 16 | low);
}

}  // namespace

ConstBytes verified(const Codec& checksum, ConstBytes bytes) {
  const ConstBytes data = take_bytes(bytes, std::max(bytes.size(), kSumBytes) - kSumBytes);
  const std::uint64_t stored = take_number(bytes, kSumBytes, std::endian::little);
  if (checksum.kind == Codec::Kind::kCrc32c) {
    if (stored != crc32c(data)) throw InputError{"fails its CRC-32C checksum."};
    return data;
  }
  // Before version 1.6.3, HDF5 stored the bytes of each half the other way round.
  const std::uint32_t sum = fletcher32(data);
  if (stored != sum && stored != ((sum & 0x00ff00ff) << 8 | (sum >> 8 & 0x00ff00ff)))
    throw InputError{"fails its Fletcher-32 checksum."};
  return data;
}

void append_crc32c(std::vector<std::byte>& bytes) {
  const std::uint32_t crc = crc32c(bytes);
  for (std::size_t n = 0; n < kSumBytes; ++n) bytes.push_back(static_cast<std::byte>(crc >> 8 * n));
}

}  // namespace cudachunk::store
