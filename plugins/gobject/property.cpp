#include "plugins/gobject/property.hpp"

#include <cmath>
#include <list>

#include "kernels/layout.hpp"

namespace cudachunk {
namespace {

[[noreturn]] void refuse(const char* name, const std::string& value, const Range& range) {
  throw SettingsError{name + ('=' + value) + " is out of range. Use " + range.to_string() + "."};
}

}  // namespace

std::string Range::to_string() const {
  if (advice != nullptr) return advice;
  return to_text(min) + (max == G_MAXINT ? " or more" : " to " + to_text(max));
}

void Range::check(const char* name, std::int64_t value) const {
  if (static_cast<double>(value) < min || static_cast<double>(value) > max)
    refuse(name, std::to_string(value), *this);
}

// A launch line turns a negative number into a huge one.
void Range::check(const char* name, std::uint64_t value) const {
  if (static_cast<double>(value) >= min && static_cast<double>(value) <= max) return;
  const auto typed = static_cast<std::int64_t>(value);
  const std::string origin = std::string{" (as from "} + name + '=' + std::to_string(typed) + ')';
  refuse(name, std::to_string(value) + (typed < 0 ? origin : ""), *this);
}

void Range::check(const char* name, double value) const {
  if (!std::isfinite(value))
    throw SettingsError{name + ('=' + to_text(value)) + " is not a finite number."};
  if (value < min || value > max) refuse(name, to_text(value), *this);
}

GType enum_type(const char* name, std::initializer_list<Choice> choices) {
  static auto& tables = *new std::list<std::vector<GEnumValue>>;  // The types keep them for good.
  static std::mutex mutex;
  const std::scoped_lock lock{mutex};
  auto& values = tables.emplace_back();
  for (const Choice& choice : choices) values.push_back(choice.value);
  values.emplace_back();
  return g_enum_register_static(name, values.data());
}

}  // namespace cudachunk
