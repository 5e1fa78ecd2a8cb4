#include "kernels/runtime/cuda_context.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <string>

#include "kernels/runtime/cuda_error.hpp"

namespace cudachunk {
namespace {

std::atomic<bool> exiting{false};

// Looked up late, so that the plugin loads on machines without a driver.
struct Driver {
  template <class Function>
  Function* find(const char* name) const {
    void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
    if (symbol == nullptr) throw DeviceError{std::string{"The NVIDIA driver lacks "} + name};
    return reinterpret_cast<Function*>(symbol);
  }

  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  decltype(&cuDeviceGet) device = find<decltype(cuDeviceGet)>("cuDeviceGet");
  decltype(&cuDevicePrimaryCtxRetain) retain =
      find<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  decltype(&cuCtxPushCurrent) push = find<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent_v2");
  decltype(&cuCtxPopCurrent) pop = find<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent_v2");
};

const Driver& driver() {
  static const Driver instance;
  return instance;
}

}  // namespace

CUctx_st* retain_primary_context(int index) {
  CUdevice device{};
  CUcontext context{};
  // The driver and the runtime number their errors alike.
  check(static_cast<cudaError_t>(driver().device(&device, index)), "find the GPU");
  check(static_cast<cudaError_t>(driver().retain(&context, device)), "open the GPU");
  // Registered after the runtime's own handler, so that it runs before it.
  static_cast<void>(std::atexit([] { exiting = true; }));
  return context;
}

// If the push fails, so does the call that follows, with a better message.
ContextScope::ContextScope(CUctx_st* context) noexcept
    : pushed_{driver().push(context) == CUDA_SUCCESS} {}

ContextScope::~ContextScope() {
  CUcontext popped{};
  if (pushed_) driver().pop(&popped);
}

bool process_is_exiting() noexcept { return exiting; }

}  // namespace cudachunk
