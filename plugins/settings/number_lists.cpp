#include "plugins/settings/number_lists.hpp"

#include <cmath>

#include "kernels/expression/tokens.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/gobject/regex.hpp"
#include "plugins/settings/trim.hpp"

namespace cudachunk {
namespace {

// Empty if anything else is among them.
std::optional<std::vector<double>> split_numbers(const std::string& text, const char* separator) {
  std::string list = Regex{separator}.replace(trim(text, " \t\r\n()[]<>"), ",");
  if (!list.empty() && !list.ends_with(',')) list += ',';
  std::vector<double> numbers;
  for (std::size_t at = 0, end = 0; at < list.size(); at = end + 1) {
    end = list.find(',', at);
    const auto number = expression::parse_number(std::string_view{list}.substr(at, end - at));
    if (!number || !std::isfinite(*number)) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

[[noreturn]] void refuse(const std::string& property, const std::string& text, const char* kind,
                         const char* example) {
  throw SettingsError{property + "=\"" + text + "\" is not a list of " + kind + " numbers, as " +
                      example + "."};
}

}  // namespace

std::vector<double> parse_numbers(const std::string& property, const std::string& text,
                                  const char* example) {
  const auto numbers = split_numbers(text, R"(\s*,\s*|\s+)");
  if (!numbers || numbers->empty()) refuse(property, text, "finite", example);
  return *numbers;
}

std::optional<std::vector<std::int64_t>> parse_integers(const std::string& property,
                                                        const std::string& text,
                                                        const char* example) {
  if (text.empty()) return std::nullopt;
  const auto numbers = split_numbers(text, R"(\s*(,|[xX*]|\xC3\x97)\s*|\s+)");
  if (!numbers) refuse(property, text, "whole", example);
  std::vector<std::int64_t> integers;
  for (const double number : *numbers) {
    if (number != std::rint(number) || std::abs(number) > 0x1p53)
      refuse(property, text, "whole", example);
    integers.push_back(static_cast<std::int64_t>(number));
  }
  return integers;
}

}  // namespace cudachunk
