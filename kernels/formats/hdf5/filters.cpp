#include "kernels/formats/hdf5/filters.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "kernels/formats/store/chunked_array.hpp"

namespace cudachunk::store::hdf5 {
namespace {

using Kind = Codec::Kind;

constexpr H5Z_filter_t kBloscFilter = 32001;
constexpr H5Z_filter_t kLz4Filter = 32004;
constexpr H5Z_filter_t kBitshuffleFilter = 32008;

struct Filter {
  Filter(const Id& creation, int index) {
    std::size_t count = values.size();
    id = checked(H5Pget_filter2(creation.get(), index, nullptr, &count, values.data(), name.size(),
                                name.data(), nullptr));
  }

  H5Z_filter_t id = 0;
  std::array<unsigned, 8> values{};  // Any that are left out mean 0.
  std::array<char, 40> name{};
};

// Bitshuffle's values are its version in two, the element's size, the block's, and the compression.
std::optional<Codec> codec_of(H5Z_filter_t id, std::span<const unsigned> values) {
  const auto value = [&](std::size_t n) { return n < values.size() ? values[n] : 0; };
  switch (id) {
    case H5Z_FILTER_DEFLATE:
      return Codec{Kind::kZlib};
    case H5Z_FILTER_SHUFFLE:
      return Codec{Kind::kShuffle, std::max(value(0), 1U)};
    case H5Z_FILTER_FLETCHER32:
      return Codec{Kind::kFletcher32};
    case kBloscFilter:
      return Codec{Kind::kBlosc};
    case kLz4Filter:
      return Codec{Kind::kHdf5Lz4, 1, value(0)};
    case kZstdFilter:
      return Codec{Kind::kZstd};
    case kBitshuffleFilter: {
      constexpr std::array kMethods{Method::kCopy, Method::kCopy, Method::kLz4, Method::kZstd};
      if (value(2) == 0 || value(4) >= kMethods.size()) return std::nullopt;
      return Codec{Kind::kBitshuffle, value(2), value(3), kMethods.at(value(4))};
    }
    default:
      return std::nullopt;
  }
}

// A filter is not told how large its result is, so it makes room for the largest chunk yet. The
// application's own calls of the library may run it too, without the Lock.
std::atomic<std::size_t> most_unpacked = 0;

template <H5Z_filter_t Filter>
std::size_t run_filter(unsigned flags, std::size_t count, const unsigned* values, std::size_t size,
                       std::size_t* capacity, void** buffer) noexcept try {
  const auto codec = codec_of(Filter, {values, count});
  if ((flags & H5Z_FLAG_REVERSE) == 0 || !codec) return 0;
  thread_local Scratch scratch;
  const Bytes bytes = about("a chunk", [&] {
    return decode(*codec, {static_cast<const std::byte*>(*buffer), size},
                  scratch.room(most_unpacked));
  });
  void* result = H5allocate_memory(bytes.size(), false);
  if (result == nullptr) return 0;
  std::ranges::copy(bytes, static_cast<std::byte*>(result));
  H5free_memory(std::exchange(*buffer, result));
  return *capacity = bytes.size();
} catch (const std::exception& error) {
  push_error(error.what());
  return 0;
}

template <H5Z_filter_t... Filters>
H5Z_func_t function_of(H5Z_filter_t id) {
  H5Z_func_t found = nullptr;
  ((found = id == Filters ? run_filter<Filters> : found), ...);
  return found;
}

}  // namespace

std::optional<Codecs> codecs_of(const Id& creation) {
  Codecs codecs;
  for (int n = 0; n < checked(H5Pget_nfilters(creation.get())); ++n) {
    const Filter filter{creation, n};
    const auto codec = codec_of(filter.id, filter.values);
    if (!codec) return std::nullopt;
    codecs.push_back(*codec);
  }
  return codecs;
}

void supply_filters(const Id& creation, std::size_t chunk_bytes) {
  most_unpacked = std::max(most_unpacked.load(), most_packed_bytes(chunk_bytes));
  for (int n = 0; n < checked(H5Pget_nfilters(creation.get())); ++n) {
    const Filter filter{creation, n};
    if (H5Zfilter_avail(filter.id) > 0) continue;
    const H5Z_class2_t own{
        .version = H5Z_CLASS_T_VERS,
        .id = filter.id,
        .decoder_present = 1,
        .name = "cudachunk",
        .filter = function_of<kBloscFilter, kLz4Filter, kBitshuffleFilter, kZstdFilter>(filter.id)};
    if (own.filter == nullptr) {
      throw InputError{"needs the HDF5 filter " + std::to_string(filter.id) + " \"" +
                       filter.name.data() +
                       "\". Set HDF5_PLUGIN_PATH to the folder of its plugin."};
    }
    checked(H5Zregister(&own));
  }
}

}  // namespace cudachunk::store::hdf5
