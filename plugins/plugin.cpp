// The plugin "cudachunk". It must not touch CUDA: plugins may be scanned inside an application
// that forks later, and the result is cached whether or not a GPU was there.

#include <gst/gst.h>

#include "config.hpp"
#include "plugins/types.hpp"

namespace {

gboolean plugin_init(GstPlugin* plugin) {
#define CUDACHUNK_REGISTER(name)                                                                 \
  if (!gst_element_register(plugin, "cudachunk" #name, GST_RANK_NONE, cudachunk::name##_type())) \
    return FALSE;
  CUDACHUNK_FOR_EACH_ELEMENT(CUDACHUNK_REGISTER)
  return gst_tracer_register(plugin, "cudachunk", cudachunk::tracer_type());
}

}  // namespace

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cudachunk,
                  "Streams data through a GPU in chunks, overlapping copies and compute",
                  plugin_init, CUDACHUNK_VERSION, "MIT/X11", PACKAGE, PACKAGE)
