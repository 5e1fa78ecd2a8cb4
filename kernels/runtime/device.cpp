#include "kernels/runtime/device.hpp"

#include "config.hpp"

namespace cudachunk {

OutOfMemory::OutOfMemory(Space space, std::size_t bytes)
    : DeviceError{std::string{"Out of "} + (space == Space::kDevice ? "device" : "pinned host") +
                  " memory for a block of " + std::to_string(bytes) +
                  " bytes. Lower chunk-size or depth on cudaupload, hold fewer buffers, or free "
                  "memory that other programs use."} {}

const char* to_string(Backend backend) noexcept {
  return backend == Backend::kCuda ? "cuda" : "host";
}

#if !CUDACHUNK_HAVE_CUDA
std::shared_ptr<Device> open_cuda_device(int /*index*/) {
  throw NoGpu{"This build has no CUDA back end, because nvcc was not found"};
}
#endif

}  // namespace cudachunk
