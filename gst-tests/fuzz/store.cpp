// libFuzzer target: what we parse ourselves of HDF5, Zarr and TIFF is refused with a reason, or
// stays within its memory.
//
// Text is metadata, and then the array that it describes is read from its bytes. Anything else is a
// chunk, whose first three bytes choose the codec.

#include <algorithm>
#include <cstdlib>

#include "config.hpp"
#include "kernels/formats/codecs/compressors.hpp"
#include "kernels/formats/store/chunked_array.hpp"
#include "kernels/formats/tiff/description.hpp"
#include "kernels/formats/zarr/metadata.hpp"
#include "kernels/unpack/lz4_check.hpp"

namespace cudachunk::store {
namespace {

constexpr std::size_t kMostBytes = 1 << 14;

void try_chunk(ConstBytes data) {
  if (data.size() < 3) return;
  const auto choice = [&](std::size_t at) { return std::to_integer<std::size_t>(data[at]); };
  const Codec codec{static_cast<Codec::Kind>(choice(0) % 10), choice(1) % 16 + 1,
                    choice(1) / 16 * 4, static_cast<Method>(choice(0) / 10 % 3)};
  std::vector<std::byte> chunk(choice(2) * 8 + 1 - choice(2) % 2);
  // What a GPU may be given, liblz4 takes too.
  if (const ConstBytes block = data.subspan(3); is_lz4_block(
          reinterpret_cast<const std::uint8_t*>(block.data()), block.size(), chunk.size())) {
    try {
      check_unpacked(decompress_block(Method::kLz4, block, chunk), chunk.size());
    } catch (const InputError&) {
      if (CUDACHUNK_HAVE_LZ4) std::abort();
    }
  }
  unpack({&codec, 1}, data.subspan(3), chunk);
}

// Each sample of the items must be written by some chunk.
void try_metadata(std::string_view text) {
  const zarr::Metadata metadata = zarr::parse_metadata(text);
  const Grid grid{metadata.shape, metadata.chunk, info(metadata.type.type).bytes, metadata.order};
  const Interval items{grid.shape().front() / 3, grid.shape().front()};
  if (std::max(grid.chunk_bytes(), items.end * grid.item_bytes()) > kMostBytes || items.empty())
    return;
  const std::vector chunk(grid.chunk_bytes(), std::byte{1});
  std::vector<std::byte> result(items.size() * grid.item_bytes());
  const Interval numbers = grid.chunks_of(items);
  for (std::uint64_t number = numbers.first; number < numbers.end; ++number) {
    if (const auto offset = grid.offset_among(items, number)) {
      std::ranges::copy(chunk, result.data() + *offset);
    } else {
      grid.place(number, chunk, items, result);
    }
  }
  if (std::ranges::count(result, std::byte{}) != 0) std::abort();
}

}  // namespace
}  // namespace cudachunk::store

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace cudachunk::store;
  const std::string_view text{reinterpret_cast<const char*>(data), size};
  if (cudachunk::product_of(tiff::stated_axes(text, 6)) == 0) std::abort();
  text.starts_with('{') ? try_metadata(text) : try_chunk(std::as_bytes(std::span{data, size}));
  return 0;
} catch (const cudachunk::UserError&) {
  return 0;
}
