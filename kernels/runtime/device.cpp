#include "kernels/runtime/device.hpp"

#include "config.hpp"

namespace cudachunk {

OutOfMemory::OutOfMemory(Space space, std::size_t bytes)
    : DeviceError{std::string{"Out of "} + (space == Space::kDevice ? "device" : "pinned host") +
                  " memory for a block of " + std::to_string(bytes) +
                  " bytes. Lower chunk-size or depth on cudaupload, or the size of one item "
                  "(dims); hold fewer buffers; or free "
                  "memory that other programs use."} {}

const char* to_string(Backend backend) noexcept {
  return backend == Backend::kCuda ? "cuda" : "host";
}

CUstream_st* cuda_handle(Stream& stream) {
  CUstream_st* found = nullptr;
  stream.launch({.cuda = [&](CUstream_st* handle) {
    found = handle;
    return 0;
  }});
  return found;
}

#if !CUDACHUNK_HAVE_CUDA
int count_gpus() { throw NoGpu{"This build has no CUDA back end, because nvcc was not found"}; }

std::shared_ptr<Device> open_cuda_device(int /*index*/) {
  static_cast<void>(count_gpus());
  return nullptr;
}

std::string bus_id_of(int /*index*/) { return {}; }

int gpu_holding(const void* /*address*/) { return -1; }

void RelaxedCapture::exchange(int& /*mode*/) noexcept {}
#endif

}  // namespace cudachunk
