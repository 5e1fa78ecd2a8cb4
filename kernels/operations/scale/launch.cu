
#include <algorithm>
#include <cstdint>

#include "kernels/operations/scale/arithmetic.hpp"

namespace cudachunk::kernels::cuda {
namespace {

constexpr unsigned kTunedThreads = 256;
constexpr std::size_t kMostBlocks = 0x7fffffff;
constexpr std::size_t kMostRowBlocks = 0xffff;

// The widest load and store that a thread can issue.
using Vector = uint4;

// Narrow values cost more arithmetic per byte, so more loads are put in flight to hide it.
template <class Function>
constexpr unsigned kVectorsPerThread = std::max<unsigned>(1, 4 / sizeof(typename Function::Value));

__device__ std::size_t first_index() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ std::size_t grid_size() { return std::size_t{gridDim.x} * blockDim.x; }

// Bytes are looked up instead: arithmetic in double could not keep up with memory.
template <class Function>
__device__ auto fastest_form(Function function) {
  using Value = typename Function::Value;
  if constexpr (sizeof(Value) == 1) {
    __shared__ Value table[256];
    for (unsigned i = threadIdx.x; i < 256; i += blockDim.x) {
      table[i] = function(static_cast<Value>(i));
    }
    __syncthreads();
    return [](Value x) { return table[static_cast<std::uint8_t>(x)]; };
  } else {
    return function;
  }
}

// The first `head` values, and those after the `vectors` aligned vectors, go one at a time.
template <class Function>
__global__ void __launch_bounds__(kMostThreadsPerBlock)
    scale_samples(Samples samples, std::size_t head, std::size_t vectors, Function function) {
  using Value = typename Function::Value;
  constexpr unsigned kUnroll = kVectorsPerThread<Function>;
  constexpr unsigned kLanes = sizeof(Vector) / sizeof(Value);
  const auto apply = fastest_form(function);

  const auto* in = reinterpret_cast<const Vector*>(samples.in + head * sizeof(Value));
  auto* out = reinterpret_cast<Vector*>(samples.out + head * sizeof(Value));
  for (std::size_t first = std::size_t{blockIdx.x} * blockDim.x * kUnroll + threadIdx.x;
       first < vectors; first += grid_size() * kUnroll) {
    // All loads come before any store, which the compiler cannot arrange as `in` may be `out`.
    Vector loaded[kUnroll];
#pragma unroll
    for (unsigned k = 0; k < kUnroll; ++k) {
      if (first + k * blockDim.x < vectors) loaded[k] = in[first + k * blockDim.x];
    }
#pragma unroll
    for (unsigned k = 0; k < kUnroll; ++k) {
      if (first + k * blockDim.x >= vectors) break;
      Value values[kLanes];
      std::memcpy(values, &loaded[k], sizeof values);
#pragma unroll
      for (Value& value : values) value = apply(value);
      out[first + k * blockDim.x] = load<Vector>(values);
    }
  }

  const std::size_t body = vectors * kLanes;
  const std::size_t edges = samples.bytes / sizeof(Value) - body;
  for (std::size_t i = first_index(); i < edges; i += grid_size()) {
    scale_value(samples, i < head ? i : i + body, function);
  }
}

__global__ void __launch_bounds__(kMostThreadsPerBlock)
    scale_cells(const __grid_constant__ Cells cells, double factor) {
  for (std::size_t row = blockIdx.y; row < cells.rows; row += gridDim.y) {
    for (std::size_t column = first_index(); column < cells.per_row; column += grid_size()) {
      scale_cell(cells, row, column, factor);
    }
  }
}

unsigned threads_of(const ScaleOptions& options) {
  return options.threads_per_block > 0 ? options.threads_per_block : kTunedThreads;
}

unsigned blocks_for(std::size_t items, std::size_t per_block) {
  return static_cast<unsigned>(std::min((items + per_block - 1) / per_block, kMostBlocks));
}

}  // namespace

int load_scale() {
  cudaFuncAttributes attributes{};
  cudaError_t status = cudaFuncGetAttributes(&attributes, scale_cells);
  for (const SampleInfo& sample : kSampleTypes) {
    // Whole and fractional factors have different kernels.
    for (const double factor : {1.0, 0.5}) {
      if (status != cudaSuccess) return status;
      status = with_scale_function(sample.type, factor, [&]<class Function>(Function) {
        return cudaFuncGetAttributes(&attributes, scale_samples<Function>);
      });
    }
  }
  return status;
}

int scale(CUstream_st* stream, const Samples& samples, const ScaleOptions& options) {
  return with_scale_function(samples.type, options.factor, [&]<class Function>(Function function) {
    constexpr std::size_t kSize = sizeof(typename Function::Value);
    const auto in = reinterpret_cast<std::uintptr_t>(samples.in);
    const auto out = reinterpret_cast<std::uintptr_t>(samples.out);
    // Vectors need a value boundary at which both sides are aligned.
    const bool alignable = in % kSize == 0 && (in - out) % sizeof(Vector) == 0;
    const std::size_t head_bytes =
        alignable ? std::min((0 - in) % sizeof(Vector), samples.bytes) : samples.bytes;
    const std::size_t vectors = (samples.bytes - head_bytes) / sizeof(Vector);

    const unsigned threads = threads_of(options);
    const unsigned blocks = vectors != 0
                                ? blocks_for(vectors, threads * kVectorsPerThread<Function>)
                                : blocks_for(samples.bytes / kSize, threads);
    scale_samples<<<blocks, threads, 0, stream>>>(samples, head_bytes / kSize, vectors, function);
    return cudaGetLastError();
  });
}

int scale(CUstream_st* stream, const Cells& cells, const ScaleOptions& options) {
  const unsigned threads = threads_of(options);
  const dim3 blocks{blocks_for(cells.per_row, threads),
                    static_cast<unsigned>(std::min(cells.rows, kMostRowBlocks))};
  scale_cells<<<blocks, threads, 0, stream>>>(cells, options.factor);
  return cudaGetLastError();
}

}  // namespace cudachunk::kernels::cuda
