#include "plugins/doctor/doctor.hpp"

#include <dlfcn.h>

#include <array>
#include <iomanip>
#include <iostream>

#include "config.hpp"
#include "kernels/runtime/cuda/toolkit_library.hpp"
#include "kernels/user_error.hpp"
#include "plugins/gobject/owned.hpp"
#include "plugins/settings/onnx_library.hpp"

namespace cudachunk::doctor {
namespace {

std::string resolved(const std::filesystem::path& file) {
  std::error_code ignored;
  return weakly_canonical(file, ignored);
}

ObjectPtr<GstPlugin> plugin_of(const char* element) {
  const ObjectPtr<GstPluginFeature> feature{
      gst_registry_lookup_feature(gst_registry_get(), element)};
  return ObjectPtr<GstPlugin>{feature ? gst_plugin_feature_get_plugin(feature.get()) : nullptr};
}

std::string file_of(GstPlugin* plugin) {
  const char* file = gst_plugin_get_filename(plugin);
  return file != nullptr ? resolved(file) : "no file";
}

bool print_installation(std::ostream& out, const std::string& unused) {
  out << "gst-cudachunk " CUDACHUNK_VERSION "\n";
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&print_report), &own);
  print_row(out, "library", resolved(own.dli_fname));
  const auto plugin = plugin_of("cudachunkupload");
  print_row(out, "plugin",
            plugin ? file_of(plugin.get())
                   : "GStreamer does not find it. Add the folder of "
                     "libgstcudachunk.so to GST_PLUGIN_PATH.");
  if (!unused.empty()) print_row(out, "not loaded", resolved(unused));
  return plugin != nullptr;
}

void print_gstreamer(std::ostream& out) {
  out << '\n' << StringPtr{gst_version_string()}.get() << '\n';
  struct Package {
    const char* element;
    const char* name;
    const char* serves;
  };
  for (const auto& [element, name, serves] :
       {Package{"appsink", "plugins-base", "Python's apply and pull, and decodebin"},
        Package{"qtdemux", "plugins-good", "WAV, MP4 and Matroska"},
        Package{"h264parse", "plugins-bad", "H.264, H.265 and nvcodec"}}) {
    print_row(out, name,
              plugin_of(element)
                  ? "found"
                  : std::string{"missing, for "} + serves + ". Install gstreamer1.0-" + name + '.');
  }
  print_row(out, "NVDEC",
            plugin_of("nvh264dec") ? "found" : "missing, so videos are decoded on the host");
  for (const char* name : {"cudaupload", "cudadownload"}) {
    const auto owner = plugin_of(name);
    if (!owner) {
      print_row(out, name, "nobody's; but ours in lines given to the Python package");
      continue;
    }
    const std::string plugin = gst_plugin_get_name(owner.get());
    print_row(
        out, name,
        (plugin == "cudachunknames" ? "ours" : plugin + "'s") + ", from " + file_of(owner.get()));
  }
}

// Returns its file; empty if it is missing.
std::filesystem::path print_library(std::ostream& out, const OptionalLibrary& library,
                                    const char* serves, const std::string& name = {}) try {
  std::string file = resolved(ToolkitLibrary{library, name}.file());
  print_row(out, library.title, file);
  return file;
} catch (const UserError&) {
  print_row(out, library.title, std::string{"missing, for "} + serves + ". " + library.remedy());
  return {};
}

void print_libraries(std::ostream& out) {
  out << "\nOptional libraries\n";
  print_library(out, kNvrtc, "expressions and your own kernels");
  print_library(out, kCufft, "cudachunkfft");
  print_library(out, kCublas, "cudachunkmatmul");
  print_library(out, kNvcomp, "unpacking stores on the GPU");
  const auto onnx = print_library(out, kOnnxRuntime, "cudachunkinfer", find_onnx_runtime());
  if (!onnx.empty() && !exists(onnx.parent_path() / "libonnxruntime_providers_cuda.so"))
    print_row(out, "", "That is for the host alone. A GPU needs onnxruntime-gpu in its place.");
  constexpr auto kLinked =
      std::to_array<std::pair<const char*, int>>({{"HDF5", CUDACHUNK_HAVE_HDF5},
                                                  {"libtiff", CUDACHUNK_HAVE_TIFF},
                                                  {"Blosc", CUDACHUNK_HAVE_BLOSC},
                                                  {"libdeflate", CUDACHUNK_HAVE_DEFLATE},
                                                  {"ISA-L", CUDACHUNK_HAVE_ISAL},
                                                  {"LZ4", CUDACHUNK_HAVE_LZ4},
                                                  {"zstd", CUDACHUNK_HAVE_ZSTD}});
  for (const auto& [name, is_linked] : kLinked) {
    print_row(
        out, name,
        is_linked != 0 ? "built in" : "missing, for stores. Install its headers, and build again.");
  }
}

}  // namespace

void print_row(std::ostream& out, std::string_view label, std::string_view text) {
  out << "  " << std::left << std::setw(14) << label << text << '\n';
}

int print_report(const std::string& unused) noexcept try {
  const bool has_plugin = print_installation(std::cout, unused);
  print_gstreamer(std::cout);
  const bool gpus_work = print_gpus(std::cout);
  print_libraries(std::cout);
  std::cout.flush();
  return has_plugin && gpus_work ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "cudachunk-doctor: " << error.what() << '\n';
  return 1;
}

}  // namespace cudachunk::doctor
