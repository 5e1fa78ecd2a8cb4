#include "plugins/elements/view/index.hpp"

#include <algorithm>
#include <charconv>

#include "plugins/gobject/error.hpp"
#include "plugins/gobject/regex.hpp"
#include "plugins/settings/trim.hpp"

namespace cudachunk {
namespace {

using kernels::Subscript;
using Kind = Subscript::Kind;

constexpr std::string_view kBlanks = " \t\r\n";

// A number beyond any axis is as good as the next smaller one.
std::optional<std::int64_t> number_of(std::string_view digits) {
  constexpr std::int64_t kMost = std::int64_t{1} << 56;
  if (digits.empty()) return std::nullopt;
  std::int64_t number = digits.starts_with('-') ? -kMost : kMost;
  std::from_chars(digits.begin() + (digits.starts_with('+') ? 1 : 0), digits.end(), number);
  return std::clamp(number, -kMost, kMost);
}

// Empty if it is none.
std::optional<Subscript> parse_entry(std::string_view entry) {
  if (entry == "..." || entry == "…" || entry == "Ellipsis") return Subscript{Kind::kEllipsis};
  if (entry == "None" || entry.ends_with("newaxis")) return Subscript{Kind::kNewAxis};
  static const Regex slice{
      R"(^(?:([-+]?\d+)|None)?\s*(?:(:)\s*(?:([-+]?\d+)|None)?\s*(?::\s*(?:([-+]?\d+)|None)?)?)?$)"};
  const auto parts = slice.find(entry);
  if (entry.empty() || parts.empty()) return std::nullopt;
  return Subscript{parts[2].empty() ? Kind::kNumber : Kind::kSlice, number_of(parts[1]),
                   number_of(parts[3]), number_of(parts[4]).value_or(1)};
}

}  // namespace

std::vector<Subscript> parse_index(const std::string& text) {
  const auto refuse = [&](const std::string& cause) {
    throw SettingsError{"index=\"" + text + "\" " + cause + "."};
  };
  std::string_view rest = trim(text, kBlanks);
  if (rest.starts_with('[') && rest.ends_with(']')) rest = rest.substr(1, rest.size() - 2);
  std::vector<Subscript> index;
  while (!trim(rest, kBlanks).empty()) {
    const std::size_t end = std::min(rest.find(','), rest.size());
    const std::string_view entry = trim(rest.substr(0, end), kBlanks);
    rest.remove_prefix(std::min(end + 1, rest.size()));
    if (const auto subscript = parse_entry(entry)) {
      index.push_back(*subscript);
    } else {
      refuse("has \"" + std::string{entry} +
             "\", which is no slice, whole number, ... or None. Write it as ::10,100:200,::-1");
    }
  }
  if (std::ranges::count(index, 0, &Subscript::step) != 0) refuse("has a step of 0");
  if (std::ranges::count(index, Kind::kEllipsis, &Subscript::kind) > 1)
    refuse("has ... more than once");
  return index;
}

}  // namespace cudachunk
