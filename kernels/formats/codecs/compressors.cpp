#include "kernels/formats/codecs/compressors.hpp"

#include <algorithm>
#include <climits>

#include "config.hpp"
#include "kernels/owned.hpp"
#include "kernels/user_error.hpp"

#if CUDACHUNK_HAVE_BLOSC
#include <blosc.h>
#endif
#if CUDACHUNK_HAVE_DEFLATE
#include <libdeflate.h>
#endif
#if CUDACHUNK_HAVE_LZ4
#include <lz4.h>
#endif
#if CUDACHUNK_HAVE_ZSTD
#include <zstd.h>
#endif

namespace cudachunk::store {
namespace {

[[noreturn, maybe_unused]] void refuse_damaged(const std::string& codec,
                                               const std::string& cause = "") {
  throw InputError{"is damaged: " + codec + " cannot unpack it" +
                   (cause.empty() ? "." : " (" + cause + ").")};
}

template <class T>
T* allocated(T* context) {
  if (context == nullptr) throw std::bad_alloc{};
  return context;
}

#if CUDACHUNK_HAVE_LZ4
std::size_t decompress_lz4(ConstBytes packed, Bytes to) {
  if (std::max(packed.size(), to.size()) > INT_MAX) refuse_damaged("LZ4");
  const int size = LZ4_decompress_safe(
      reinterpret_cast<const char*>(packed.data()), reinterpret_cast<char*>(to.data()),
      static_cast<int>(packed.size()), static_cast<int>(to.size()));
  if (size < 0) refuse_damaged("LZ4");
  return size;
}
#else
std::size_t decompress_lz4(ConstBytes, Bytes) { refuse_without("liblz4"); }
#endif

#if CUDACHUNK_HAVE_ZSTD
std::size_t decompress_zstd(ConstBytes packed, Bytes to) {
  thread_local const Owned<ZSTD_DCtx, ZSTD_freeDCtx> context{allocated(ZSTD_createDCtx())};
  const std::size_t size =
      ZSTD_decompressDCtx(context.get(), to.data(), to.size(), packed.data(), packed.size());
  if (ZSTD_isError(size) != 0) refuse_damaged("zstd", ZSTD_getErrorName(size));
  return size;
}
#else
std::size_t decompress_zstd(ConstBytes, Bytes) { refuse_without("libzstd"); }
#endif

}  // namespace

void refuse_without(const char* library) {
  throw InputError{std::string{"needs "} + library +
                   ", which this build lacks. Install that, and build again."};
}

std::size_t decompress_block(Method method, ConstBytes packed, Bytes to) {
  if (method == Method::kLz4) return decompress_lz4(packed, to);
  if (method == Method::kZstd) return decompress_zstd(packed, to);
  check_unpacked(packed.size(), to.size());
  std::ranges::copy(packed, to.begin());
  return to.size();
}

#if CUDACHUNK_HAVE_ZSTD
std::size_t compress_zstd(ConstBytes bytes, Bytes to) {
  thread_local const Owned<ZSTD_CCtx, ZSTD_freeCCtx> context{allocated(ZSTD_createCCtx())};
  const std::size_t size = ZSTD_compressCCtx(context.get(), to.data(), to.size(), bytes.data(),
                                             bytes.size(), kZstdLevel);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc{};  // There is room enough in `to`.
  return size;
}

bool is_simple_zstd_frame(ConstBytes packed, std::size_t size) {
  constexpr std::size_t kDescriptor = 4;  // The byte after the magic number.
  constexpr std::byte kChecksumAndDictionary{0b111};
  const auto stated = ZSTD_getFrameContentSize(packed.data(), packed.size());
  return (stated == size || stated == ZSTD_CONTENTSIZE_UNKNOWN) &&
         packed.front() == static_cast<std::byte>(ZSTD_MAGICNUMBER & 0xff) &&
         (packed[kDescriptor] & kChecksumAndDictionary) == std::byte{} &&
         ZSTD_findFrameCompressedSize(packed.data(), packed.size()) == packed.size();
}
#else
std::size_t compress_zstd(ConstBytes, Bytes) { refuse_without("libzstd"); }
bool is_simple_zstd_frame(ConstBytes, std::size_t) { return false; }
#endif

#if CUDACHUNK_HAVE_BLOSC
std::size_t decompress_blosc(ConstBytes packed, Bytes to) {
  std::size_t size = 0;
  if (blosc_cbuffer_validate(packed.data(), packed.size(), &size) != 0) refuse_damaged("Blosc");
  if (size > to.size()) check_unpacked(size, to.size());
  if (blosc_decompress_ctx(packed.data(), to.data(), size, 1) != static_cast<int>(size))
    refuse_damaged("Blosc");
  return size;
}
#else
std::size_t decompress_blosc(ConstBytes, Bytes) { refuse_without("c-blosc"); }
#endif

#if CUDACHUNK_HAVE_DEFLATE
std::size_t inflate(bool is_gzip, ConstBytes packed, Bytes to) {
  thread_local const Owned<libdeflate_decompressor, libdeflate_free_decompressor> context{
      allocated(libdeflate_alloc_decompressor())};
  const auto decompress = is_gzip ? libdeflate_gzip_decompress : libdeflate_zlib_decompress;
  std::size_t size = 0;
  if (decompress(context.get(), packed.data(), packed.size(), to.data(), to.size(), &size) !=
      LIBDEFLATE_SUCCESS)
    refuse_damaged("deflate");
  return size;
}

std::size_t deflate(bool is_gzip, ConstBytes bytes, Bytes to) {
  thread_local const Owned<libdeflate_compressor, libdeflate_free_compressor> context{
      allocated(libdeflate_alloc_compressor(kDeflateLevel))};
  const auto compress = is_gzip ? libdeflate_gzip_compress : libdeflate_zlib_compress;
  return compress(context.get(), bytes.data(), bytes.size(), to.data(), to.size());
}
#else
std::size_t inflate(bool, ConstBytes, Bytes) { refuse_without("libdeflate"); }
std::size_t deflate(bool, ConstBytes, Bytes) { refuse_without("libdeflate"); }
#endif

}  // namespace cudachunk::store
