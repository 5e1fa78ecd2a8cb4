#include "kernels/operations/infer/onnx_runtime.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "kernels/runtime/cuda/toolkit_library.hpp"
#include "kernels/runtime/log.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk::kernels::onnx {
namespace {

// That of release 1.23, the first to tell in which memory a model wants its input and outputs.
constexpr std::uint32_t kVersion = 23;
constexpr int kWarnings = 2;

struct ApiBase {
  void* const* (*table)(std::uint32_t version);
  const char* (*release)();
};

Api load(const std::string& file) {
  const ToolkitLibrary library{kOnnxRuntime, file};
  const ApiBase* (*get_base)() = library.find("OrtGetApiBase");
  void* const* table = get_base()->table(kVersion);
  if (table == nullptr) {
    throw UserError{"This element needs ONNX Runtime 1.23 or later, but " +
                    library.file().string() + " is " + get_base()->release() + "."};
  }
  Api api{table, library.file()};
  const Logger to_log = [](void*, int, const char*, const char*, const char*, const char* message) {
    log_info(std::string{"ONNX Runtime: "} + message);
  };
  api.check(api.create_environment(to_log, nullptr, kWarnings, "cudachunk", &api.environment));
  api.check(api.disable_telemetry(api.environment));
  return api;
}

}  // namespace

const Api& Api::open(const std::string& file) {
  static const Api& api = *new Api{load(file)};  // Sessions may outlive static objects.
  return api;
}

void Api::check(Status status, const std::string& context) const {
  if (const Object failure{status, release_status}) {
    std::string reason = error_message(status);
    reason.erase(reason.find_last_not_of(" \n") + 1);
    throw UserError{context + ": " + reason};
  }
}

// This one is SITE/onnxruntime/capi/libonnxruntime.so.VERSION, and those SITE/nvidia/*/lib/*.
void Api::preload_cuda_libraries() const {
  namespace fs = std::filesystem;
  const fs::path nvidia = path.parent_path().parent_path().parent_path() / "nvidia";
  constexpr std::array kNeeded{"libcudart.so", "libcublas.so", "libcublasLt.so", "libcurand.so",
                               "libcufft.so",  "libnvrtc.so",  "libcudnn.so"};
  std::error_code absent;
  for (const fs::path& package : fs::directory_iterator{nvidia, absent}) {
    for (const fs::path& library : fs::directory_iterator{package / "lib", absent}) {
      if (std::ranges::count(kNeeded, library.stem().string()) != 0 &&
          dlopen(library.filename().c_str(), RTLD_LAZY | RTLD_NOLOAD) == nullptr &&
          dlopen(library.c_str(), RTLD_LAZY) != nullptr)
        log_info("Opened " + library.string() + " for ONNX Runtime");
    }
  }
}

// Providers find their runtime by this global symbol, from a small library that lies beside it.
void Api::refuse_second_copy() const {
  Dl_info first{};
  if (dladdr(dlsym(RTLD_DEFAULT, "Provider_GetHost"), &first) == 0) return;
  const std::filesystem::path loaded = first.dli_fname;
  if (std::error_code absent; equivalent(loaded, path.parent_path() / loaded.filename(), absent))
    return;
  throw UserError{path.string() + " cannot use the GPU, because this process has loaded another " +
                  "ONNX Runtime from " + loaded.parent_path().string() + ". Use one for both: " +
                  "install onnxruntime-gpu in place of that one, and unset " +
                  kOnnxRuntime.variable + "."};
}

}  // namespace cudachunk::kernels::onnx
