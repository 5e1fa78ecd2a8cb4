#pragma once

#include <cstddef>

#include "kernels/packing.hpp"
#include "kernels/sample_type.hpp"

struct CUstream_st;

namespace cudachunk {
class Stream;
}

namespace cudachunk::kernels {

inline constexpr int kMostThreadsPerBlock = 1024;

struct ScaleOptions {
  double factor = 1;          ///< Finite.
  int threads_per_block = 0;  ///< Up to kMostThreadsPerBlock; 0 picks the tuned value.
};

/// Whole samples in device memory, at any alignment. `out` is `in`, or does not overlap it.
struct Samples {
  const std::byte* in;
  std::byte* out;
  std::size_t bytes;
  SampleType type;
};

/// Rows of cells in device memory, under the same rules. Bytes between rows are not touched.
struct Cells {
  const std::byte* in;
  std::byte* out;
  std::size_t in_stride;
  std::size_t out_stride;
  std::size_t rows;
  std::size_t per_row;
  Packing packing;
};

/// Loads the kernels now. A first launch would do it, but may then wait for unrelated streams.
void load_scale(Stream& stream);

/// Enqueues `out = in * factor`, with the arithmetic of docs/elements.md.
void scale(Stream& stream, const Samples& samples, const ScaleOptions& options);
void scale(Stream& stream, const Cells& cells, const ScaleOptions& options);

/// The same on a GPU. Each returns a cudaError_t.
namespace cuda {
int load_scale();
int scale(CUstream_st* stream, const Samples& samples, const ScaleOptions& options);
int scale(CUstream_st* stream, const Cells& cells, const ScaleOptions& options);
}  // namespace cuda

}  // namespace cudachunk::kernels
