#include "kernels/jit/nvrtc.hpp"

#include <dlfcn.h>

#include "config.hpp"

namespace cudachunk::jit {

// Code from another major version may not suit the driver that this build asks for.
Nvrtc::Nvrtc()
    : ToolkitLibrary{"NVRTC", "libnvrtc.so." CUDACHUNK_CUDA_MAJOR, "GST_CUDACHUNK_NVRTC"} {}

const Nvrtc& Nvrtc::get() {
  static const Nvrtc library;
  return library;
}

std::filesystem::path Nvrtc::file() const {
  Dl_info info{};
  return dladdr(reinterpret_cast<void*>(version), &info) != 0 ? info.dli_fname : "";
}

}  // namespace cudachunk::jit
