#include "kernels/operations/common/byte_order.hpp"

#include "kernels/operations/common/for_each.hpp"

namespace cudachunk::kernels {
namespace {

template <class Word>
void enqueue(Stream& stream, std::span<std::byte> bytes) {
  for_each(stream, bytes.size() / sizeof(Word),
           ByteSwap<Word>{reinterpret_cast<Word*>(bytes.data())});
}

template <class Word>
void swap_each(std::span<std::byte> bytes, Word (*swap)(Word)) {
  for (std::size_t at = 0; at + sizeof(Word) <= bytes.size(); at += sizeof(Word))
    store(&bytes[at], swap(load<Word>(&bytes[at])));
}

}  // namespace

void swap_bytes(Stream& stream, std::span<std::byte> bytes, int width) {
  if (width == 2) enqueue<std::uint16_t>(stream, bytes);
  if (width == 4) enqueue<std::uint32_t>(stream, bytes);
  if (width == 8) enqueue<std::uint64_t>(stream, bytes);
}

void swap_bytes(std::span<std::byte> bytes, int width) {
  if (width == 2)
    swap_each<std::uint16_t>(bytes, [](std::uint16_t word) { return __builtin_bswap16(word); });
  if (width == 4)
    swap_each<std::uint32_t>(bytes, [](std::uint32_t word) { return __builtin_bswap32(word); });
  if (width == 8)
    swap_each<std::uint64_t>(bytes, [](std::uint64_t word) { return __builtin_bswap64(word); });
}

}  // namespace cudachunk::kernels
