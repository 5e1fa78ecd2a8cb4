#include "kernels/unpack/nvcomp.hpp"

#include <array>

#include "kernels/formats/codecs/compressors.hpp"
#include "kernels/runtime/cuda/toolkit_library.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk::store {
namespace {

// Version 6 of its interface, declared here so that the build needs none of its files.
struct Nvcomp : ToolkitLibrary {
  // Both codecs have options of this size. Blackwell's hardware engine would report no damage, so
  // they ask for the kernels.
  struct Options {
    int backend = 2;
    std::array<int, 15> others{};
  };

  struct Functions {
    int (*alignments)(Options, std::array<std::size_t, 3>* of_input_output_and_scratch);
    int (*scratch_size)(std::size_t count, std::size_t most_bytes, Options, std::size_t* result,
                        std::size_t all_bytes, CUstream_st*);
    int (*decompress)(const std::byte* const* from, const std::size_t* packed_sizes,
                      const std::size_t* sizes, std::size_t* found_sizes, std::size_t count,
                      void* scratch, std::size_t scratch_bytes, std::byte* const* to, Options,
                      int* statuses, CUstream_st*);
  };

  [[nodiscard]] static const Nvcomp& get() {
    static const Nvcomp library{ToolkitLibrary{kNvcomp}};
    return library;
  }

  Functions lz4{find("nvcompBatchedLZ4DecompressGetRequiredAlignments"),
                find("nvcompBatchedLZ4DecompressGetTempSize"),
                find("nvcompBatchedLZ4DecompressAsync")};
  Functions zstd{find("nvcompBatchedZstdDecompressGetRequiredAlignments"),
                 find("nvcompBatchedZstdDecompressGetTempSize"),
                 find("nvcompBatchedZstdDecompressAsync")};
};

void check(int status) {
  if (status != 0) throw UserError{"nvCOMP failed with its error " + std::to_string(status) + "."};
}

void decompress_on_host(const Decompression& job) {
  for (std::size_t n = 0; n < job.count; ++n) {
    try {
      job.found_sizes[n] = decompress_block(job.method, {job.from[n], job.packed_sizes[n]},
                                            {job.to[n], job.sizes[n]});
    } catch (const InputError&) {
      job.statuses[n] = 1;
    }
  }
}

}  // namespace

void require_nvcomp(const Device& device) {
  if (device.backend() != Backend::kCuda) return;
  for (const Nvcomp::Functions& functions : {Nvcomp::get().lz4, Nvcomp::get().zstd}) {
    std::array<std::size_t, 3> least{};
    check(functions.alignments({}, &least));
    if (least[0] != 1 || least[1] != 1)
      throw UserError{
          "This nvCOMP needs its blocks aligned, which those of a file are not. Use version 6.0."};
  }
}

// Both calls are made as launches, because they need the device's context.
void decompress(Stream& stream, const Device& device, const Decompression& job,
                kernels::Workspace& scratch) {
  if (job.count == 0) return;
  if (device.backend() == Backend::kHost) {
    stream.launch({.host = [job] { decompress_on_host(job); }});
    return;
  }
  const Nvcomp::Functions& functions =
      job.method == Method::kLz4 ? Nvcomp::get().lz4 : Nvcomp::get().zstd;
  std::size_t bytes = 0;
  stream.launch({.cuda = [&](CUstream_st* handle) {
    check(functions.scratch_size(job.count, job.most_bytes, {}, &bytes, job.all_bytes, handle));
    return 0;
  }});
  void* room = scratch.reserve<std::byte>(stream, bytes);
  stream.launch({.cuda = [&](CUstream_st* handle) {
    check(functions.decompress(job.from, job.packed_sizes, job.sizes, job.found_sizes, job.count,
                               room, bytes, job.to, {}, job.statuses, handle));
    return 0;
  }});
}

}  // namespace cudachunk::store
