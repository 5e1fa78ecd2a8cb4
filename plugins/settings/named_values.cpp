#include "plugins/settings/named_values.hpp"

#include <algorithm>
#include <string_view>

#include "kernels/expression/tokens.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/settings/trim.hpp"

namespace cudachunk {
namespace {

constexpr std::size_t kMostEntries = 256;
constexpr std::string_view kBlanks = " \t\r\n";

std::string_view unquote(std::string_view text) {
  const bool quoted =
      text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

std::string_view name_at(std::string_view text) {
  const std::size_t equals = text.find('=');
  const std::string_view name = trim(text.substr(0, equals), kBlanks);
  return equals != std::string_view::npos && expression::is_name(name) ? name : "";
}

std::vector<NamedValue> split(const char* property, std::string_view text,
                              std::string_view separators) {
  std::vector<NamedValue> entries;
  for (text = trim(text, " \t\r\n,;"); !text.empty();) {
    const std::string name{name_at(text)};
    if (name.empty()) {
      throw SettingsError{std::string{property} + " has \"" + std::string{text} +
                          "\" where name=value "
                          "belongs. A name is letters, digits and _, and starts with no digit."};
    }
    text.remove_prefix(text.find('=') + 1);
    std::size_t end = text.find_first_of(separators);
    while (end != std::string_view::npos && name_at(text.substr(end + 1)).empty()) {
      end = text.find_first_of(separators, end + 1);
    }
    if (std::ranges::count(entries, name, &NamedValue::name) != 0) {
      throw SettingsError{std::string{property} + " gives '" + name + "' twice."};
    }
    entries.push_back({name, std::string{unquote(trim(text.substr(0, end), " \t\r\n,;"))}});
    if (entries.size() > kMostEntries)
      throw SettingsError{std::string{property} + " has more than the limit of 256 names."};
    text = end == std::string_view::npos ? "" : text.substr(end + 1);
  }
  return entries;
}

// Numbers have no blanks, so those may part them too.
std::vector<NamedValue> split_params(const std::string& text) {
  return split("params", text, ",; \t\r\n");
}

double number_in(const NamedValue& entry) {
  if (const auto number = expression::parse_number(entry.value)) return *number;
  throw SettingsError{"params gives " + entry.name + " the value \"" + entry.value +
                      "\", which is not a number such as 2, -0.5 or 1e-3."};
}

std::vector<double> values_in(const std::string& text, const std::vector<std::string>& names) {
  const auto entries = split_params(text);
  std::vector<double> values;
  for (const std::string& name : names) {
    const auto entry = std::ranges::find(entries, name, &NamedValue::name);
    if (entry == entries.end()) {
      throw SettingsError{"params no longer gives '" + name +
                          "'. While playing, set all the names that it had at the start."};
    }
    values.push_back(number_in(*entry));
  }
  return values;
}

}  // namespace

std::vector<NamedValue> parse_named_values(const char* property, const std::string& text) {
  return split(property, text, ",;\n");
}

Params::Params(const std::function<std::string()>& text) {
  std::string parsed = text();
  for (const NamedValue& entry : split_params(parsed)) names.push_back(entry.name);
  values = [text, parsed, known = names,
            numbers = values_in(parsed, names)]() mutable -> const std::vector<double>& {
    if (std::string now = text(); now != parsed) {
      numbers = values_in(now, known);
      parsed = std::move(now);
    }
    return numbers;
  };
}

}  // namespace cudachunk
