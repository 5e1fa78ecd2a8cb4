// GObject properties from a table: one row drives the GParamSpec, the getter and the setter.
#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <mutex>
#include <string>
#include <type_traits>
#include <vector>

namespace cudachunk {

/// How a C++ type appears as a property.
///
/// Numbers declare their whole range, because GObject answers a value outside it by logging and
/// keeping the default. Elements check them instead, and post an error.
template <class T>
struct PropertyType;

template <>
struct PropertyType<bool> {
  static GParamSpec* spec(const char* name, const char* blurb, bool initial, GParamFlags flags) {
    return g_param_spec_boolean(name, name, blurb, initial, flags);
  }
  static constexpr auto kRead = g_value_get_boolean;
  static constexpr auto kWrite = g_value_set_boolean;
};

template <>
struct PropertyType<int> {
  static GParamSpec* spec(const char* name, const char* blurb, int initial, GParamFlags flags) {
    return g_param_spec_int(name, name, blurb, G_MININT, G_MAXINT, initial, flags);
  }
  static constexpr auto kRead = g_value_get_int;
  static constexpr auto kWrite = g_value_set_int;
};

template <>
struct PropertyType<std::uint64_t> {
  static GParamSpec* spec(const char* name, const char* blurb, guint64 initial, GParamFlags flags) {
    return g_param_spec_uint64(name, name, blurb, 0, G_MAXUINT64, initial, flags);
  }
  static constexpr auto kRead = g_value_get_uint64;
  static constexpr auto kWrite = g_value_set_uint64;
};

template <>
struct PropertyType<double> {
  static GParamSpec* spec(const char* name, const char* blurb, double initial, GParamFlags flags) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    // Lax, because no range holds NaN.
    return g_param_spec_double(name, name, blurb, -kInfinity, kInfinity, initial,
                               static_cast<GParamFlags>(flags | G_PARAM_LAX_VALIDATION));
  }
  static constexpr auto kRead = g_value_get_double;
  static constexpr auto kWrite = g_value_set_double;
};

/// Empty stands for NULL.
template <>
struct PropertyType<std::string> {
  static GParamSpec* spec(const char* name, const char* blurb, const std::string& initial,
                          GParamFlags flags) {
    return g_param_spec_string(name, name, blurb, initial.empty() ? nullptr : initial.c_str(),
                               flags);
  }
  static constexpr auto kRead = [](const GValue* value) {
    const char* text = g_value_get_string(value);
    return std::string{text != nullptr ? text : ""};
  };
  static constexpr auto kWrite = [](GValue* value, const std::string& text) {
    g_value_set_string(value, text.empty() ? nullptr : text.c_str());
  };
};

/// An enumeration names its GType through a function `enum_type(T)` beside it.
template <class T>
  requires std::is_enum_v<T>
struct PropertyType<T> {
  static GParamSpec* spec(const char* name, const char* blurb, T initial, GParamFlags flags) {
    return g_param_spec_enum(name, name, blurb, enum_type(initial), static_cast<int>(initial),
                             flags);
  }
  static constexpr auto kRead = [](const GValue* value) {
    return static_cast<T>(g_value_get_enum(value));
  };
  static constexpr auto kWrite = [](GValue* value, T choice) {
    g_value_set_enum(value, static_cast<int>(choice));
  };
};

/// When a new value takes effect.
enum class Mutability : std::uint16_t {
  kAtStart = GST_PARAM_MUTABLE_READY,
  kPlaying = GST_PARAM_MUTABLE_PLAYING,
  kControllable = GST_PARAM_MUTABLE_PLAYING | GST_PARAM_CONTROLLABLE,
};

/// One row of the table. The default is the field's value in `Settings{}`.
template <class Settings>
struct Property {
  template <class T>
  Property(const char* name, T Settings::* field, Mutability mutability, const char* blurb)
      : make_spec{[=] {
          const int flags =
              G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | static_cast<int>(mutability);
          return PropertyType<T>::spec(name, blurb, Settings{}.*field,
                                       static_cast<GParamFlags>(flags));
        }},
        get{[=](const Settings& from, GValue* to) { PropertyType<T>::kWrite(to, from.*field); }},
        set{[=](Settings& to, const GValue* from) { to.*field = PropertyType<T>::kRead(from); }} {}

  std::function<GParamSpec*()> make_spec;
  std::function<void(const Settings&, GValue*)> get;
  std::function<void(Settings&, const GValue*)> set;
};

/// Base of an element with properties. Any thread may set them, so readers take a copy.
template <class SettingsType>
class Configurable {
 public:
  using Settings = SettingsType;
  using Properties = std::vector<Property<Settings>>;

  [[nodiscard]] Settings settings() const {
    const std::scoped_lock lock{mutex_};
    return settings_;
  }

  void set(const Property<Settings>& property, const GValue* value) {
    const std::scoped_lock lock{mutex_};
    property.set(settings_, value);
  }

 private:
  mutable std::mutex mutex_;
  Settings settings_;
};

/// Gives a class the table `T::properties()`. `Self` finds the Configurable of an instance.
template <class T, T& (*Self)(GObject*)>
void install_properties(GObjectClass* klass) {
  static const auto& table =
      *new typename T::Properties{T::properties()};  // As lasting as the class.
  klass->get_property = [](GObject* object, guint id, GValue* value, GParamSpec*) {
    table[id - 1].get(Self(object).settings(), value);
  };
  klass->set_property = [](GObject* object, guint id, const GValue* value, GParamSpec*) {
    Self(object).set(table[id - 1], value);
  };
  for (guint id = 0; const auto& property : table)
    g_object_class_install_property(klass, ++id, property.make_spec());
}

}  // namespace cudachunk
