#include "kernels/runtime/cuda/module.hpp"

#include <cuda.h>

#include "kernels/runtime/cuda/context.hpp"
#include "kernels/runtime/cuda/error.hpp"
#include "kernels/user_error.hpp"

#define CUDACHUNK_DRIVER(function) driver_function<decltype(function)>(#function)

namespace cudachunk {
namespace {

void check(CUresult status, const char* action) {
  cudachunk::check(static_cast<cudaError_t>(status), action);
}

class CudaModule final : public Module {
 public:
  CudaModule(CUctx_st* context, const std::string& image, int shared_bytes)
      : context_{context}, shared_bytes_{shared_bytes} {
    const ContextScope scope{context_};
    check(CUDACHUNK_DRIVER(cuModuleLoadData)(&handle_, image.data()), "load a compiled kernel");
  }

  ~CudaModule() override {
    if (process_is_exiting()) return;
    const ContextScope scope{context_};
    unload_(handle_);
  }

  // Asking for a function also loads it, so its first launch does not wait for other streams.
  void add_entry(const std::string& name) {
    const ContextScope scope{context_};
    CUfunction& function = functions_.emplace_back();
    check(CUDACHUNK_DRIVER(cuModuleGetFunction)(&function, handle_, name.c_str()),
          "find a compiled kernel");
    if (shared_bytes_ != 0 && CUDACHUNK_DRIVER(cuFuncSetAttribute)(
                                  function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                  shared_bytes_) == CUDA_ERROR_INVALID_VALUE) {
      throw UserError{"shared-memory=" + std::to_string(shared_bytes_) +
                      " is more than this GPU has for one block of this kernel."};
    }
  }

  int launch(CUstream_st* stream, std::size_t entry, const Geometry& geometry,
             void** arguments) const override {
    const auto [x, y, z] = geometry.blocks;
    return launch_(functions_.at(entry), x, y, z, geometry.threads, 1, 1, shared_bytes_, stream,
                   arguments, nullptr);
  }

 private:
  decltype(&cuLaunchKernel) launch_ = CUDACHUNK_DRIVER(cuLaunchKernel);
  decltype(&cuModuleUnload) unload_ = CUDACHUNK_DRIVER(cuModuleUnload);
  CUctx_st* context_;
  int shared_bytes_;
  CUmodule handle_{};
  std::vector<CUfunction> functions_;
};

}  // namespace

std::unique_ptr<Module> load_cuda_module(CUctx_st* context, const std::string& image,
                                         const std::vector<std::string>& entries,
                                         int shared_bytes) {
  auto module = std::make_unique<CudaModule>(context, image, shared_bytes);
  for (const std::string& name : entries) module->add_entry(name);
  return module;
}

}  // namespace cudachunk
