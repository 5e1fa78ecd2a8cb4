#include "kernels/jit/nvrtc.hpp"

#include <dlfcn.h>

namespace cudachunk::jit {

Nvrtc::Nvrtc() : ToolkitLibrary{kNvrtc} {
  // NVRTC asks for this library by name alone, which outside the loader's path finds only one that
  // is loaded already. If it lies elsewhere, NVRTC finds it or says that it does not.
  std::error_code ignored;
  const auto folder = canonical(file(), ignored).parent_path();
  dlopen((folder / ("libnvrtc-builtins.so." + release())).c_str(), RTLD_NOW);
}

const Nvrtc& Nvrtc::get() {
  static const Nvrtc library;
  return library;
}

std::string Nvrtc::release() const {
  int major = 0;
  int minor = 0;
  version(&major, &minor);
  return std::to_string(major) + '.' + std::to_string(minor);
}

std::vector<int> Nvrtc::architectures() const {
  int (*count)(int*) = find("nvrtcGetNumSupportedArchs");
  int (*list)(int*) = find("nvrtcGetSupportedArchs");
  int size = 0;
  count(&size);
  std::vector<int> all(size);
  list(all.data());
  return all;
}

}  // namespace cudachunk::jit
