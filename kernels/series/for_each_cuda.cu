#include <algorithm>

#include "kernels/fft/framing.hpp"
#include "kernels/fir/convolution.hpp"
#include "kernels/reduce/lanes.hpp"
#include "kernels/series/for_each.hpp"
#include "kernels/series/window.hpp"

namespace cudachunk::kernels::cuda {
namespace {

constexpr std::size_t kThreads = 256;
constexpr std::size_t kMostBlocks = std::size_t{1} << 20;

template <class Job>
__global__ void run(std::size_t count, const Job job) {
  for (std::size_t index = blockIdx.x * kThreads + threadIdx.x; index < count;
       index += gridDim.x * kThreads)
    job(index);
}

}  // namespace

template <class Job>
int for_each(CUstream_st* stream, std::size_t count, const Job& job) {
  if (count == 0) {
    cudaFuncAttributes attributes{};
    return cudaFuncGetAttributes(&attributes, run<Job>);
  }
  const auto blocks = static_cast<unsigned>(std::min((count - 1) / kThreads + 1, kMostBlocks));
  run<<<blocks, kThreads, 0, stream>>>(count, job);
  return cudaGetLastError();
}

template int for_each(CUstream_st*, std::size_t, const Accumulation&);
template int for_each(CUstream_st*, std::size_t, const Convolution<float, float>&);
template int for_each(CUstream_st*, std::size_t, const Convolution<float, Pair>&);
template int for_each(CUstream_st*, std::size_t, const Convolution<Pair, float>&);
template int for_each(CUstream_st*, std::size_t, const Convolution<Pair, Pair>&);
template int for_each(CUstream_st*, std::size_t, const Fold&);
template int for_each(CUstream_st*, std::size_t, const Framing&);
template int for_each(CUstream_st*, std::size_t, const Gathering&);

}  // namespace cudachunk::kernels::cuda
