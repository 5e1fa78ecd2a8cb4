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

#include "plugins/gobject/error.hpp"

namespace cudachunk {

/// How a C++ type appears as a property.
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
struct PropertyType<std::int64_t> {
  static GParamSpec* spec(const char* name, const char* blurb, gint64 initial, GParamFlags flags) {
    return g_param_spec_int64(name, name, blurb, G_MININT64, G_MAXINT64, initial, flags);
  }
  static constexpr auto kRead = g_value_get_int64;
  static constexpr auto kWrite = g_value_set_int64;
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

template <class T>
  requires std::is_enum_v<T>
struct PropertyType<T> {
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

/// The values that a number may have.
///
/// GObject is not told, because it answers a value outside the range by logging and keeping the
/// default. Configurable::checked_settings() throws instead, so that the element posts an error.
struct Range {
  /// @throws SettingsError
  void check(const char* name, int value) const { check(name, std::int64_t{value}); }
  void check(const char* name, std::int64_t value) const;
  void check(const char* name, std::uint64_t value) const;
  void check(const char* name, double value) const;
  /// As "1 to 64".
  [[nodiscard]] std::string to_string() const;

  double min;
  double max;
  const char* advice = nullptr;  ///< What to use, where the two numbers do not say enough.
};

inline constexpr Range kFinite{-G_MAXDOUBLE, G_MAXDOUBLE, "a finite number"};

/// One value of an enumeration.
struct Choice {
  Choice(auto enumerator, const char* nick, const char* blurb)
      : value{static_cast<int>(enumerator), blurb, nick} {}

  GEnumValue value;
};

/// Registers an enumeration, for one row of a table.
[[nodiscard]] GType enum_type(const char* name, std::initializer_list<Choice> choices);

/// One row of the table. The default is the field's value in `Settings{}`.
template <class Settings>
struct Property {
  template <class T, class Owner>
  Property(const char* name, T Owner::* field, Mutability mutability, const std::string& blurb,
           GType enumeration = G_TYPE_NONE)
      : get{[=](const Settings& from, GValue* to) { PropertyType<T>::kWrite(to, from.*field); }},
        set{[=](Settings& to, const GValue* from) { to.*field = PropertyType<T>::kRead(from); }} {
    const auto flags = static_cast<GParamFlags>(G_PARAM_READWRITE | static_cast<int>(mutability));
    const T initial = Settings{}.*field;
    if constexpr (std::is_enum_v<T>) {
      spec = g_param_spec_enum(name, name, blurb.c_str(), enumeration, static_cast<int>(initial),
                               flags);
    } else {
      spec = PropertyType<T>::spec(name, blurb.c_str(), initial, flags);
    }
  }

  template <class T, class Owner>
  Property(const char* name, T Owner::* field, Mutability mutability, const std::string& blurb,
           Range range)
      : Property{name, field, mutability, blurb + ". Use " + range.to_string()} {
    check = [=](const Settings& settings) { range.check(name, settings.*field); };
  }

  GParamSpec* spec = nullptr;  ///< For the class, which takes it.
  std::function<void(const Settings&, GValue*)> get;
  std::function<void(Settings&, const GValue*)> set;
  std::function<void(const Settings&)> check;
};

template <class Settings>
using Properties = std::vector<Property<Settings>>;

/// Base of an element whose properties are `Settings::properties()`. Any thread may set them, so
/// readers take a copy.
template <class SettingsType>
class Configurable {
 public:
  using Settings = SettingsType;

  [[nodiscard]] static const Properties<Settings>& table() {
    static const auto& rows =
        *new Properties<Settings>{Settings::properties()};  // As lasting as the class.
    return rows;
  }

  [[nodiscard]] Settings settings() const {
    const std::scoped_lock lock{mutex_};
    return settings_;
  }

  /// @throws SettingsError if a number is out of its range.
  [[nodiscard]] Settings checked_settings() const {
    Settings now = settings();
    for (const auto& property : table()) {
      if (property.check) property.check(now);
    }
    return now;
  }

  void set(const Property<Settings>& property, const GValue* value) {
    const std::scoped_lock lock{mutex_};
    property.set(settings_, value);
  }

 private:
  mutable std::mutex mutex_;
  Settings settings_;
};

/// Gives a class the table of `T`. `Self` finds the Configurable of an instance.
template <class T, T& (*Self)(GObject*)>
void install_properties(GObjectClass* klass) {
  klass->get_property = [](GObject* object, guint id, GValue* value, GParamSpec*) {
    T::table()[id - 1].get(Self(object).settings(), value);
  };
  klass->set_property = [](GObject* object, guint id, const GValue* value, GParamSpec*) {
    Self(object).set(T::table()[id - 1], value);
  };
  for (guint id = 0; const auto& property : T::table())
    g_object_class_install_property(klass, ++id, property.spec);
}

}  // namespace cudachunk
