#include "plugins/settings/onnx_library.hpp"

#include <array>
#include <filesystem>
#include <mutex>

#include "kernels/runtime/cuda/toolkit_library.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {
namespace {

std::mutex mutex;  // Guards the next.
std::string package;

// It runs in the root folder, so that no module in the user's is imported.
std::string ask_python() {
  std::array<const char*, 4> command{
      "python3", "-c",
      "import importlib.util, os;"
      "os.write(1, os.fsencode(os.path.dirname(importlib.util.find_spec('onnxruntime').origin)))"};
  gchar* output = nullptr;
  g_spawn_sync("/", const_cast<char**>(command.data()), nullptr,
               static_cast<GSpawnFlags>(G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL), nullptr,
               nullptr, &output, nullptr, nullptr, nullptr);
  return output != nullptr ? StringPtr{output}.get() : "";
}

}  // namespace

std::string find_onnx_runtime() {
  const char* chosen = g_getenv(kOnnxRuntime.variable);
  if (chosen != nullptr && *chosen != '\0') return chosen;
  const std::scoped_lock lock{mutex};
  if (package.empty()) package = ask_python();
  std::error_code absent;
  for (const std::filesystem::path& file :
       std::filesystem::directory_iterator{package + "/capi", absent}) {
    if (file.filename().string().starts_with("libonnxruntime.so")) return file;
  }
  return kOnnxRuntime.file;
}

void set_onnx_runtime_package(const char* folder) {
  const std::scoped_lock lock{mutex};
  package = folder;
}

}  // namespace cudachunk
