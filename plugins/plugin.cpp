// The plugin "cudachunk". It must not touch CUDA: plugins may be scanned inside an application
// that forks later, and the result is cached whether or not a GPU was there.

#include <gst/gst.h>

#include "config.hpp"
#include "plugins/download/download_stage.hpp"
#include "plugins/fft/fft_stage.hpp"
#include "plugins/filesink/file_sink.hpp"
#include "plugins/filesrc/file_source.hpp"
#include "plugins/fir/fir_stage.hpp"
#include "plugins/kernel/kernel_stage.hpp"
#include "plugins/map/map_stage.hpp"
#include "plugins/matmul/matmul_stage.hpp"
#include "plugins/reduce/reduce_stage.hpp"
#include "plugins/scale/scale_stage.hpp"
#include "plugins/tensor/tensor_stage.hpp"
#include "plugins/tracer/tracer.hpp"
#include "plugins/upload/upload_stage.hpp"
#include "plugins/zip/zip_stage.hpp"

namespace {

gboolean plugin_init(GstPlugin* plugin) {
  using namespace cudachunk;
  const auto add = [&](const char* name, GType type) {
    return gst_element_register(plugin, name, GST_RANK_NONE, type);
  };
  return add("cudachunkfilesrc", file_source_type()) && add("cudachunkupload", upload_type()) &&
         add("cudachunkscale", scale_type()) && add("cudachunkmap", map_type()) &&
         add("cudachunkzip", zip_type()) && add("cudachunkkernel", kernel_type()) &&
         add("cudachunktensor", tensor_type()) && add("cudachunkfir", fir_type()) &&
         add("cudachunkfft", fft_type()) && add("cudachunkreduce", reduce_type()) &&
         add("cudachunkmatmul", matmul_type()) && add("cudachunkdownload", download_type()) &&
         add("cudachunkfilesink", file_sink_type()) &&
         gst_tracer_register(plugin, "cudachunk", tracer_type());
}

}  // namespace

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cudachunk,
                  "Streams data through a GPU in chunks, overlapping copies and compute",
                  plugin_init, CUDACHUNK_VERSION, "MIT/X11", PACKAGE, PACKAGE)
