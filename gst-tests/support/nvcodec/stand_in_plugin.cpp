// A plugin that takes nvcodec's name, file name and element names, on any machine. Its elements
// pass everything through.

#include <gst/base/gstbasetransform.h>

#include <string>

namespace {

void class_init(gpointer klass, gpointer /*data*/) {
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Stand-in", "Filter",
                                        "Stands in for nvcodec", "The gst-cudachunk authors");
  GST_BASE_TRANSFORM_CLASS(klass)->passthrough_on_same_caps = TRUE;
  GstCaps* any = gst_caps_new_any();
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(klass), gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, any));
  gst_element_class_add_pad_template(GST_ELEMENT_CLASS(klass),
                                     gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, any));
  gst_caps_unref(any);
}

gboolean plugin_init(GstPlugin* plugin) {
  for (const std::string name : {"cudaupload", "cudadownload", "cudaconvert"}) {
    const GType type = g_type_register_static_simple(
        GST_TYPE_BASE_TRANSFORM, g_intern_string(("StandIn_" + name).c_str()),
        sizeof(GstBaseTransformClass), class_init, sizeof(GstBaseTransform), nullptr, GTypeFlags{});
    if (!gst_element_register(plugin, name.c_str(), GST_RANK_NONE, type)) return FALSE;
  }
  return TRUE;
}

}  // namespace

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, nvcodec, "Stands in for nvcodec",
                  plugin_init, "0", "MIT/X11", PACKAGE, PACKAGE)
