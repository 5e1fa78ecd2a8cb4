// The plugin "cudachunk". It must not touch CUDA: plugins may be scanned inside an application
// that forks later, and the result is cached whether or not a GPU was there.

#include <gst/gst.h>

#include "config.hpp"
#include "plugins/download/download_stage.hpp"
#include "plugins/kernel/kernel_stage.hpp"
#include "plugins/map/map_stage.hpp"
#include "plugins/scale/scale_stage.hpp"
#include "plugins/tensor/tensor_stage.hpp"
#include "plugins/tracer/tracer.hpp"
#include "plugins/upload/upload_stage.hpp"
#include "plugins/zip/zip_stage.hpp"

namespace {

gboolean plugin_init(GstPlugin* plugin) {
  using namespace cudachunk;
  return gst_element_register(plugin, "cudachunkupload", GST_RANK_NONE, upload_type()) &&
         gst_element_register(plugin, "cudachunkscale", GST_RANK_NONE, scale_type()) &&
         gst_element_register(plugin, "cudachunkmap", GST_RANK_NONE, map_type()) &&
         gst_element_register(plugin, "cudachunkzip", GST_RANK_NONE, zip_type()) &&
         gst_element_register(plugin, "cudachunkkernel", GST_RANK_NONE, kernel_type()) &&
         gst_element_register(plugin, "cudachunktensor", GST_RANK_NONE, tensor_type()) &&
         gst_element_register(plugin, "cudachunkdownload", GST_RANK_NONE, download_type()) &&
         gst_tracer_register(plugin, "cudachunk", tracer_type());
}

}  // namespace

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cudachunk,
                  "Streams data through a GPU in chunks, overlapping copies and compute",
                  plugin_init, CUDACHUNK_VERSION, "MIT/X11", PACKAGE, PACKAGE)
