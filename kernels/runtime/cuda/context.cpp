#include "kernels/runtime/cuda/context.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <string>

#include "kernels/runtime/cuda/error.hpp"

namespace cudachunk {
namespace {

std::atomic<bool> exiting{false};

struct Driver {
  decltype(&cuDeviceGet) device = driver_function<decltype(cuDeviceGet)>("cuDeviceGet");
  decltype(&cuDevicePrimaryCtxRetain) retain =
      driver_function<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  decltype(&cuCtxPushCurrent) push =
      driver_function<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent_v2");
  decltype(&cuCtxPopCurrent) pop = driver_function<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent_v2");
  decltype(&cuThreadExchangeStreamCaptureMode) exchange_mode =
      driver_function<decltype(cuThreadExchangeStreamCaptureMode)>(
          "cuThreadExchangeStreamCaptureMode");
};

const Driver& driver() {
  static const Driver instance;
  return instance;
}

}  // namespace

void* driver_symbol(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr) throw DeviceError{std::string{"The NVIDIA driver lacks "} + name};
  return symbol;
}

CUctx_st* retain_primary_context(int index) {
  const RelaxedCapture relaxed;
  CUdevice device{};
  CUcontext context{};
  // The driver and the runtime number their errors alike.
  check(static_cast<cudaError_t>(driver().device(&device, index)), "find the GPU");
  check(static_cast<cudaError_t>(driver().retain(&context, device)), "open the GPU");
  // Registered after the runtime's own handler, so that it runs before it.
  static_cast<void>(std::atexit([] { exiting = true; }));
  pthread_atfork(nullptr, nullptr, [] { exiting = true; });
  return context;
}

// NOLINTBEGIN(bugprone-exception-escape): whoever has a context has loaded the driver.
void RelaxedCapture::exchange(int& mode) noexcept {
  auto typed = static_cast<CUstreamCaptureMode>(mode);
  driver().exchange_mode(&typed);
  mode = typed;
}

// If the push fails, so does the call that follows, with a better message.
ContextScope::ContextScope(CUctx_st* context) noexcept
    : pushed_{driver().push(context) == CUDA_SUCCESS} {}

ContextScope::~ContextScope() {
  CUcontext popped{};
  if (pushed_) driver().pop(&popped);
}
// NOLINTEND(bugprone-exception-escape)

int gpu_holding(const void* address) {
  static const auto describe =
      driver_function<decltype(cuPointerGetAttribute)>("cuPointerGetAttribute");
  int index = -1;
  const CUresult status =
      describe(&index, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, reinterpret_cast<CUdeviceptr>(address));
  return status == CUDA_SUCCESS ? index : -1;
}

bool process_is_exiting() noexcept { return exiting; }

}  // namespace cudachunk
