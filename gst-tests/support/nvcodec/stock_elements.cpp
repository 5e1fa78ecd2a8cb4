#include "gst-tests/support/nvcodec/stock_elements.hpp"

#include <stdexcept>

#include "config.hpp"
#include "gst-tests/support/pipeline.hpp"

namespace cudachunk::test {

bool register_stock_elements() {
  static const bool found = [] {
    // Ours load first, so that they keep the short names.
    const ObjectPtr<GstPlugin> ours{gst_plugin_load_by_name("cudachunknames")};
    if (!ours || !CUDACHUNK_HAVE_NVCODEC) return false;
    const ObjectPtr<GstPlugin> stock{gst_plugin_load_by_name("nvcodec")};
    const GType upload = g_type_from_name("GstCudaUpload");
    return upload != 0 && gst_element_register(nullptr, "stockupload", GST_RANK_NONE, upload) &&
           gst_element_register(nullptr, "stockdownload", GST_RANK_NONE,
                                g_type_from_name("GstCudaDownload"));
  }();
  return found;
}

std::string with_stock_elements(std::string line) {
  for (const std::string name : {"upload", "download"}) {
    for (std::size_t at = 0; (at = line.find("cuda" + name)) != std::string::npos;) {
      line.replace(at, 4, "stock");
    }
  }
  return line;
}

bool has_element(const char* name) {
  return ObjectPtr<GstElementFactory>{gst_element_factory_find(name)} != nullptr;
}

std::vector<std::string> without_our_plugins(const Scratch& files) {
  return {"env",
          "-u",
          "GST_PLUGIN_PATH",
          "-u",
          "GST_PLUGIN_PATH_1_0",
          "GST_REGISTRY=" + files.path("stock-registry.bin")};
}

std::string h264_source(const Scratch& files, int width, int height, int frames) {
  if (!has_element("openh264enc")) return {};
  const std::string clip = files.path("clip-" + std::to_string(width) + ".h264");
  const std::string outcome =
      Pipeline{
          "videotestsrc pattern=smpte75 horizontal-speed=3 num-buffers=" + std::to_string(frames) +
          " ! video/x-raw,width=" + std::to_string(width) + ",height=" + std::to_string(height) +
          " ! openh264enc bitrate=8000000 ! filesink location=" + clip}
          .run();
  if (!outcome.empty()) throw std::runtime_error{outcome};
  return "filesrc location=" + clip + " ! h264parse ! ";
}

}  // namespace cudachunk::test
