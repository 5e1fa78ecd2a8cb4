/* cudainvert: an element outside gst-cudachunk that owns a stream, and inverts every byte.
 *
 *   ... ! cudaupload ! cudainvert ! cudadownload ! ...
 */

#include <gst/base/gstbasetransform.h>
#include <gst/cudachunk/cudachunk.h>

#include "invert_kernel.h"

typedef struct {
  GstBaseTransform parent;
  struct CUstream_st* stream; /* On the GPU of the first buffer. */
  gint device_id;
} Invert;

static gboolean invert(Invert* self, GstBuffer* buffer, GError** error) {
  /* Without an access, a view only describes. */
  GstCudaChunkView* view = gst_cuda_chunk_borrow(buffer, NULL, 0, NULL, error);
  if (view == NULL) return FALSE;
  const gint device_id = view->device_id;
  gst_cuda_chunk_hand_back(view, NULL);

  const char* problem = NULL;
  if (device_id >= 0 && self->stream == NULL) {
    self->device_id = device_id;
    problem = invert_open(device_id, &self->stream);
  }
  if (problem == NULL) {
    /* Our stream waits for the stage before us, and the next will wait for ours. */
    view = gst_cuda_chunk_borrow(buffer, NULL, GST_MAP_READWRITE, self->stream, error);
    if (view == NULL) return FALSE;
    if (device_id >= 0) {
      problem = invert_launch(self->device_id, self->stream, view->data, view->size);
    } else {
      for (gsize i = 0; i < view->size; ++i) ((guint8*)view->data)[i] ^= 0xff;
    }
    if (!gst_cuda_chunk_hand_back(view, error)) return FALSE;
  }
  if (problem != NULL)
    g_set_error_literal(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED, problem);
  return problem == NULL;
}

static GstFlowReturn transform_ip(GstBaseTransform* base, GstBuffer* buffer) {
  g_autoptr(GError) error = NULL;
  if (invert((Invert*)base, buffer, &error)) return GST_FLOW_OK;
  gst_element_post_message(GST_ELEMENT(base), gst_message_new_error(GST_OBJECT(base), error, NULL));
  return GST_FLOW_ERROR;
}

static gboolean stop(GstBaseTransform* base) {
  Invert* self = (Invert*)base;
  g_clear_pointer(&self->stream, invert_close);
  return TRUE;
}

static void class_init(gpointer klass, G_GNUC_UNUSED gpointer data) {
  g_autoptr(GstCaps) caps =
      gst_caps_from_string("tensor/strided(" GST_CAPS_FEATURE_MEMORY_CUDA_CHUNK
                           "); video/x-raw(" GST_CAPS_FEATURE_MEMORY_CUDA_CHUNK ")");
  gst_element_class_add_pad_template(
      klass, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
  gst_element_class_add_pad_template(
      klass, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
  gst_element_class_set_static_metadata(klass, "CUDA invert", "Filter/Effect",
                                        "Inverts every byte, on the GPU",
                                        "The gst-cudachunk authors");
  GST_BASE_TRANSFORM_CLASS(klass)->transform_ip = transform_ip;
  GST_BASE_TRANSFORM_CLASS(klass)->stop = stop;
}

static gboolean plugin_init(GstPlugin* plugin) {
  const GType type = g_type_register_static_simple(GST_TYPE_BASE_TRANSFORM, "ExampleCudaInvert",
                                                   sizeof(GstBaseTransformClass), class_init,
                                                   sizeof(Invert), NULL, 0);
  return gst_element_register(plugin, "cudainvert", GST_RANK_NONE, type);
}

#define PACKAGE "cudainvert"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cudainvert,
                  "An example of gst-cudachunk's C API", plugin_init, "1.0", "MIT/X11", PACKAGE,
                  PACKAGE)
