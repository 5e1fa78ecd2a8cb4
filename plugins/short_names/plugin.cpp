// The plugin "cudachunknames": cudaupload and cudadownload, as second names of our elements.

#include <gst/gst.h>

#include "config.hpp"
#include "plugins/download/download_stage.hpp"
#include "plugins/upload/upload_stage.hpp"

namespace {

gboolean plugin_init(GstPlugin* plugin) {
  using namespace cudachunk;
  return gst_element_register(plugin, "cudaupload", GST_RANK_NONE, upload_type()) &&
         gst_element_register(plugin, "cudadownload", GST_RANK_NONE, download_type());
}

}  // namespace

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cudachunknames,
                  "Short names for cudachunkupload and cudachunkdownload", plugin_init,
                  CUDACHUNK_VERSION, "MIT/X11", PACKAGE, PACKAGE)
