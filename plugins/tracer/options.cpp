// GstStructure's parser would refuse spaces and accents in a file name, and turn "1.50" into 1.5.

#include "plugins/tracer/options.hpp"

#include <glib.h>

#include <algorithm>

#include "plugins/gobject/owned.hpp"
#include "plugins/settings/home.hpp"
#include "plugins/tracer/text.hpp"

namespace cudachunk::tracer {
namespace {

std::string trimmed(const std::string& text) {
  const StringPtr copy{g_strdup(text.c_str())};
  return g_strstrip(copy.get());
}

// At commas outside double quotes.
std::vector<std::string> split(std::string_view text) {
  std::vector<std::string> parts(1);
  for (bool quoted = false; const char c : text) {
    quoted = quoted != (c == '"');
    if (c == ',' && !quoted) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

bool apply(Options& options, const std::string& key, std::string value) {
  if (value.starts_with("(string)")) value.erase(0, value.find(')') + 1);
  if (value.size() >= 2 && value.starts_with('"') && value.ends_with('"')) {
    value = value.substr(1, value.size() - 2);
  }
  if (value.empty() || value.find('"') != std::string::npos) return false;
  if (key == "file") options.file = expand_home(value);
  if (key == "svg") options.svg = expand_home(value);
  if (key == "svg-from") {
    return g_ascii_string_to_unsigned(value.c_str(), 10, 0, G_MAXINT64, &options.svg_from, nullptr);
  }
  return key == "file" || key == "svg" || key == "name";  // Every tracer takes a name.
}

}  // namespace

Options Options::parse(std::string_view text) {
  Options options;
  for (const std::string& part : split(text)) {
    const std::size_t equals = part.find('=');
    if (trimmed(part).empty() ||
        (equals != std::string::npos &&
         apply(options, trimmed(part.substr(0, equals)), trimmed(part.substr(equals + 1))))) {
      continue;
    }
    options.problems.push_back("ignoring '" + printable(trimmed(part)) +
                               "'. The parameters are file=PATH, svg=PATH and svg-from=CHUNK.");
  }
  if (!options.svg.empty() && options.svg == options.file) {
    options.problems.emplace_back("ignoring svg, which names the same file as file.");
    options.svg.clear();
  }
  return options;
}

}  // namespace cudachunk::tracer
