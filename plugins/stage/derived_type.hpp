// The GObject adapter for elements that derive from one of GStreamer's base classes.
#pragma once

#include "plugins/gobject/error.hpp"
#include "plugins/gobject/log.hpp"
#include "plugins/gobject/property.hpp"
#include "plugins/stream/launch.hpp"

namespace cudachunk {

/// The GType of `T`, which derives from Configurable and is built from its instance. It has the
/// static members `Instance`, `Class`, `kTypeName`, `parent_type()` and `set_up(Class*)`.
template <class T>
class DerivedType {
 public:
  static GType get() {
    static const GType type =
        g_type_register_static_simple(T::parent_type(), T::kTypeName, sizeof(typename T::Class),
                                      class_init, sizeof(Instance), instance_init, GTypeFlags{});
    return type;
  }

  static typename T::Class* parent_class() {
    return static_cast<typename T::Class*>(g_type_class_peek(T::parent_type()));
  }

  /// A virtual function that calls `Member`. If that throws, it posts the error and returns
  /// `OnFailure`.
  template <auto Member, auto OnFailure, class... Arguments>
  static decltype(OnFailure) call(typename T::Instance* base, Arguments... arguments) noexcept {
    const LogScope scope{GST_ELEMENT(base)};
    try {
      return (self(G_OBJECT(base)).*Member)(arguments...);
    } catch (...) {
      current_error().post(GST_ELEMENT(base));
      return OnFailure;
    }
  }

 private:
  struct Instance {
    typename T::Instance parent;
    T* self;
  };

  static T& self(GObject* object) { return *reinterpret_cast<Instance*>(object)->self; }

  static void class_init(gpointer klass, gpointer /*data*/) noexcept {
    install_properties<T, self>(G_OBJECT_CLASS(klass));
    G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
      delete &self(object);
      G_OBJECT_CLASS(parent_class())->finalize(object);
    };
    T::set_up(static_cast<typename T::Class*>(klass));
    // This is the one that `T` has just set, or else its base class's.
    static const auto change_state = GST_ELEMENT_CLASS(klass)->change_state;
    GST_ELEMENT_CLASS(klass)->change_state = [](GstElement* element, GstStateChange transition) {
      end_gst_launch_on_error(element);
      return change_state(element, transition);
    };
  }

  static void instance_init(GTypeInstance* instance, gpointer /*klass*/) {
    auto& made = *reinterpret_cast<Instance*>(instance);
    made.self = new T{&made.parent};
  }
};

}  // namespace cudachunk
