#include "invert_kernel.h"

namespace {

__global__ void invert(unsigned char* bytes, size_t size) {
  const size_t step = size_t{gridDim.x} * blockDim.x;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += step) bytes[i] ^= 0xff;
}

const char* problem() {
  const cudaError_t status = cudaGetLastError();
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

}  // namespace

const char* invert_open(int device, CUstream_st** stream) {
  if (cudaSetDevice(device) == cudaSuccess)
    cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
  return problem();
}

const char* invert_launch(int device, CUstream_st* stream, void* bytes, size_t size) {
  if (cudaSetDevice(device) == cudaSuccess)
    invert<<<1024, 256, 0, stream>>>(static_cast<unsigned char*>(bytes), size);
  return problem();
}

// Work that is still queued goes on, and the events that order it stay valid.
void invert_close(CUstream_st* stream) { cudaStreamDestroy(stream); }
