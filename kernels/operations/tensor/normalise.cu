#include "kernels/operations/tensor/normalise.hpp"

namespace cudachunk::kernels::cuda {
namespace {

constexpr unsigned kThreads = 256;

// A frame is under 4 GiB, so its pixels fit an unsigned.
template <class Word>
__global__ void normalise_frame(const __grid_constant__ Normalisation job) {
  const unsigned pixel = blockIdx.x * kThreads + threadIdx.x;
  if (pixel < job.width * job.height)
    normalise_pixel<Word>(job, pixel / job.width, pixel % job.width);
}

}  // namespace

int load_normalise(const Normalisation& job) {
  return with_word(job.output, []<class Word>(Word) {
    cudaFuncAttributes attributes{};
    return cudaFuncGetAttributes(&attributes, normalise_frame<Word>);
  });
}

int normalise(CUstream_st* stream, const Normalisation& job) {
  const unsigned blocks = (job.width * job.height - 1) / kThreads + 1;
  with_word(job.output,
            [&]<class Word>(Word) { normalise_frame<Word><<<blocks, kThreads, 0, stream>>>(job); });
  return cudaGetLastError();
}

}  // namespace cudachunk::kernels::cuda
