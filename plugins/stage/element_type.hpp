// The GObject adapter: makes a GType of a C++ stage.
#pragma once

#include <gst/gst.h>

#include "plugins/gobject/owned.hpp"
#include "plugins/gobject/property.hpp"
#include "plugins/stage/stage.hpp"

namespace cudachunk {

struct ElementInfo {
  const char* type_name;
  const char* long_name;
  const char* classification;
  const char* description;
  /// It has request pads, and the members `request_pad(name)` and `release_pad(pad)`.
  bool several_inputs = false;
  /// The same, for source pads src_NAME beside src.
  bool several_outputs = false;
  /// Its first buffer in gives one out, unless it looks_ahead(). Sinks after a tee wait to preroll
  /// only behind such elements, so leaving it unset is always safe.
  bool never_holds_back = false;
};

/// Null unless the element is one of our stages.
[[nodiscard]] Stage* as_stage(GstElement* element);

/// Whether it is a stage that may take any amount of input before its first output.
[[nodiscard]] bool may_hold_back(GstElement* element);

namespace detail {

struct StageInstance {
  GstElement parent;
  Stage* stage;
};

/// The abstract GstCudaChunkStage, which has `stats`, `post-messages` and the state changes.
GType stage_type();

void describe(GstElementClass* klass, const ElementInfo& info, CapsPtr sink_caps, CapsPtr src_caps);

template <class T>
struct Adapter {
  static T& self(GObject* object) { return static_cast<T&>(Stage::of(GST_ELEMENT(object))); }

  static void class_init(gpointer klass, gpointer /*data*/) noexcept {
    install_properties<T, self>(G_OBJECT_CLASS(klass));
    if constexpr (T::kInfo.several_inputs || T::kInfo.several_outputs) {
      GST_ELEMENT_CLASS(klass)->request_new_pad = [](GstElement* element, GstPadTemplate*,
                                                     const gchar* name, const GstCaps*) {
        return self(G_OBJECT(element)).request_pad(name);
      };
      GST_ELEMENT_CLASS(klass)->release_pad = [](GstElement* element, GstPad* pad) {
        self(G_OBJECT(element)).release_pad(pad);
      };
    }
    describe(GST_ELEMENT_CLASS(klass), T::kInfo, T::sink_caps(), T::src_caps());
  }

  static void instance_init(GTypeInstance* instance, gpointer /*klass*/) {
    reinterpret_cast<StageInstance*>(instance)->stage = new T{GST_ELEMENT(instance)};
  }
};

}  // namespace detail

/// The GType of `T`, which derives from Stage and Configurable, is built from its GstElement,
/// and has the static members `kInfo`, `sink_caps()` and `src_caps()`.
template <std::derived_from<Stage> T>
GType element_type() {
  static const GType type = g_type_register_static_simple(
      detail::stage_type(), T::kInfo.type_name, sizeof(GstElementClass),
      detail::Adapter<T>::class_init, sizeof(detail::StageInstance),
      detail::Adapter<T>::instance_init, GTypeFlags{});
  return type;
}

}  // namespace cudachunk
