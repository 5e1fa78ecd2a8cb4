#include "kernels/runtime/cuda/toolkit_library.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <vector>

#include "config.hpp"
#include "kernels/runtime/log.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk {

// NOLINTBEGIN(concurrency-mt-unsafe): nothing here sets variables, and glibc's dlerror is safe.
ToolkitLibrary::ToolkitLibrary(const char* title, const std::string& file, const char* variable,
                               const char* origin)
    : title_{title} {
  std::vector<std::string> paths{file, CUDACHUNK_CUDA_LIBDIR "/" + file,
                                 "/usr/local/cuda/lib64/" + file};
  if (const char* chosen = std::getenv(variable); chosen != nullptr && *chosen != '\0')
    paths = {chosen};
  std::string reason;
  for (const std::string& path : paths) {
    handle_ = dlopen(path.c_str(), RTLD_NOW);
    if (handle_ != nullptr) {
      log_info(std::string{"Opened "} + title + " as " + path);
      return;
    }
    if (reason.empty()) reason = dlerror();
  }
  throw UserError{std::string{"This element needs "} + title + " (" + reason + "). Install " +
                  origin + ' ' + file + ", or set " + variable + " to its path."};
}
// NOLINTEND(concurrency-mt-unsafe)

Symbol ToolkitLibrary::find(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw UserError{std::string{"This "} + title_ + " lacks " + name + "."};
  return {address};
}

}  // namespace cudachunk
