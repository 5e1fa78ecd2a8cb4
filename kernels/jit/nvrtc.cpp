#include "kernels/jit/nvrtc.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "config.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk::jit {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): nothing here sets variables, and glibc's dlerror is safe.
void* open_library() {
  // Code from another major version may not suit the driver that this build asks for.
  const std::string name = "libnvrtc.so." CUDACHUNK_CUDA_MAJOR;
  std::vector<std::string> files{name, CUDACHUNK_CUDA_LIBDIR "/" + name,
                                 "/usr/local/cuda/lib64/" + name};
  if (const char* chosen = std::getenv("GST_CUDACHUNK_NVRTC");
      chosen != nullptr && *chosen != '\0') {
    files = {chosen};
  }
  std::string reason;
  for (const std::string& file : files) {
    if (void* library = dlopen(file.c_str(), RTLD_NOW)) return library;
    if (reason.empty()) reason = dlerror();
  }
  throw UserError{"This element needs NVRTC, the CUDA run-time compiler (" + reason +
                  "). Install the "
                  "CUDA toolkit's " +
                  name + ", or set GST_CUDACHUNK_NVRTC to its path."};
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

Nvrtc::Nvrtc() : library_{open_library()} {}

Symbol Nvrtc::find(const char* name) const {
  void* address = dlsym(library_, name);
  if (address == nullptr) throw UserError{std::string{"This NVRTC lacks "} + name + "."};
  return {address};
}

const Nvrtc& Nvrtc::get() {
  static const Nvrtc library;
  return library;
}

std::filesystem::path Nvrtc::file() const {
  Dl_info info{};
  return dladdr(reinterpret_cast<void*>(version), &info) != 0 ? info.dli_fname : "";
}

}  // namespace cudachunk::jit
