#include "kernels/runtime/cuda/toolkit_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <mutex>
#include <vector>

#include "config.hpp"
#include "kernels/runtime/log.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk {

// Code from another major version of NVRTC may not suit the driver that this build asks for.
const OptionalLibrary kNvrtc{"NVRTC", "libnvrtc.so." CUDACHUNK_CUDA_MAJOR, "GST_CUDACHUNK_NVRTC",
                             "nvrtc", "the CUDA toolkit"};
const OptionalLibrary kCufft{"cuFFT", "libcufft.so." CUDACHUNK_CUFFT_MAJOR, "GST_CUDACHUNK_CUFFT",
                             "cufft", "the CUDA toolkit"};
const OptionalLibrary kCublas{"cuBLAS", "libcublasLt.so." CUDACHUNK_CUDA_MAJOR,
                              "GST_CUDACHUNK_CUBLASLT", "cublas", "the CUDA toolkit"};
const OptionalLibrary kNvcomp{"nvCOMP", "libnvcomp.so.6", "GST_CUDACHUNK_NVCOMP", "nvcomp",
                              "NVIDIA's nvCOMP"};
const OptionalLibrary kOnnxRuntime{
    "ONNX Runtime", "libonnxruntime.so.1", "GST_CUDACHUNK_ONNXRUNTIME", "onnx",
    "the Python package onnxruntime-gpu (without a GPU, onnxruntime)"};

namespace {

std::mutex folders_mutex;  // Guards the next.
std::vector<std::filesystem::path> added_folders;

// NOLINTBEGIN(concurrency-mt-unsafe): nothing here sets variables, and glibc's dlerror is safe.
std::vector<std::filesystem::path> paths_of(const char* variable, const std::string& file) {
  if (const char* chosen = std::getenv(variable); chosen != nullptr && *chosen != '\0')
    return {chosen};
  std::vector<std::filesystem::path> paths{file};
  const std::scoped_lock lock{folders_mutex};
  for (const auto& folder : added_folders) paths.push_back(folder / file);
  for (const char* folder : {CUDACHUNK_CUDA_LIBDIR, "/usr/local/cuda/lib64"})
    paths.push_back(std::filesystem::path{folder} / file);
  return paths;
}

}  // namespace

std::string OptionalLibrary::remedy() const {
  return std::string{"Install the Python package's extra gstcudachunk["} + extra + "] or " +
         origin + ", or set " + variable + " to the path of " + file + '.';
}

ToolkitLibrary::ToolkitLibrary(const OptionalLibrary& library, const std::string& file)
    : title_{library.title} {
  std::string reason;
  for (const auto& path : paths_of(library.variable, file.empty() ? library.file : file)) {
    handle_ = dlopen(path.c_str(), RTLD_NOW);
    if (handle_ != nullptr) {
      log_info(std::string{"Opened "} + title_ + " as " + path.string());
      return;
    }
    if (reason.empty()) reason = dlerror();
  }
  throw UserError{std::string{"This element needs "} + title_ + " (" + reason + "). " +
                  library.remedy()};
}
// NOLINTEND(concurrency-mt-unsafe)

void ToolkitLibrary::add_folder(std::filesystem::path folder) {
  const std::scoped_lock lock{folders_mutex};
  added_folders.push_back(std::move(folder));
}

Symbol ToolkitLibrary::find(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw UserError{std::string{"This "} + title_ + " lacks " + name + "."};
  return {address};
}

std::filesystem::path ToolkitLibrary::file() const {
  const link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

}  // namespace cudachunk
