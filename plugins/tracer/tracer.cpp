#include "plugins/gobject/error.hpp"
#include "plugins/tracer/recorder.hpp"

namespace cudachunk {
namespace {

struct Instance {
  GstTracer parent;
  tracer::Recorder* recorder;
};

GObjectClass* parent_class() { return G_OBJECT_CLASS(g_type_class_peek(GST_TYPE_TRACER)); }

void constructed(GObject* object) noexcept try {
  parent_class()->constructed(object);
  gchar* raw = nullptr;
  g_object_get(object, "params", &raw, nullptr);
  const StringPtr params{raw};
  reinterpret_cast<Instance*>(object)->recorder =
      new tracer::Recorder{tracer::Options::parse(params ? params.get() : "")};
  // The stages report to us directly, but only a hook keeps a tracer alive.
  gst_tracing_register_hook(GST_TRACER(object), "element-new",
                            G_CALLBACK(+[](GstTracer*, GstClockTime, GstElement*) {}));
} catch (...) {
  log_current_exception("start the tracer");
}

void class_init(gpointer klass, gpointer /*data*/) {
  G_OBJECT_CLASS(klass)->constructed = constructed;
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    delete reinterpret_cast<Instance*>(object)->recorder;
    parent_class()->finalize(object);
  };
}

}  // namespace

extern GType tracer_type() {
  static const GType type =
      g_type_register_static_simple(GST_TYPE_TRACER, "GstCudaChunkTracer", sizeof(GstTracerClass),
                                    class_init, sizeof(Instance), nullptr, GTypeFlags{});
  return type;
}

}  // namespace cudachunk
