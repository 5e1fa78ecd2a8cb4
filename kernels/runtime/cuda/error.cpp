#include "kernels/runtime/cuda/error.hpp"

#include <string>

#include "kernels/runtime/device.hpp"

namespace cudachunk {
namespace {

const char* advice(cudaError_t status) {
  switch (status) {
    case cudaErrorIllegalAddress:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorHardwareStackError:
    case cudaErrorLaunchFailure:
    case cudaErrorLaunchTimeout:
    case cudaErrorAssert:
      return " A kernel in this process faulted, not necessarily this element's, and CUDA stays "
             "unusable until the process restarts. compute-sanitizer finds the kernel.";
    case cudaErrorInsufficientDriver:
    case cudaErrorUnsupportedPtxVersion:
      return " Update the NVIDIA driver, or build with an older CUDA toolkit.";
    case cudaErrorNoKernelImageForDevice:
      return " Build with this GPU's architecture in the cuda-archs option.";
    case cudaErrorLaunchOutOfResources:
      return " Lower threads-per-block or shared-memory.";
    case cudaErrorMemoryAllocation:
      return " Free device memory that other programs use.";
    default:
      return "";
  }
}

}  // namespace

void throw_cuda_error(cudaError_t status, const char* action) {
  static_cast<void>(cudaGetLastError());  // Or the next launch would report it again.
  throw DeviceError{std::string{"CUDA could not "} + action + ": " + cudaGetErrorString(status) +
                    " (" + cudaGetErrorName(status) + ")." + advice(status)};
}

}  // namespace cudachunk
