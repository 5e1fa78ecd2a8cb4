#include "plugins/settings/number_list.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "plugins/settings/trim.hpp"

namespace cudachunk {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

// Removes the number from the start of `text`.
std::optional<double> take_real(std::string_view& text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || !std::isfinite(value)) return std::nullopt;
  text.remove_prefix(stop - text.begin());
  return value;
}

std::optional<std::complex<double>> parse_number(std::string_view word) {
  const auto is_unit = [&] { return word == "j" || word == "i"; };
  const auto first = take_real(word);
  if (!first) return std::nullopt;
  if (word.empty()) return *first;
  if (is_unit()) return std::complex{0.0, *first};
  const auto second =
      word.starts_with('+') || word.starts_with('-') ? take_real(word) : std::nullopt;
  if (!second || !is_unit()) return std::nullopt;
  return std::complex{*first, *second};
}

}  // namespace

std::optional<std::vector<std::complex<double>>> parse_numbers(std::string_view text) {
  text = trim(text, " \t\r\n()[]<>{}");
  std::vector<std::complex<double>> numbers;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(",; \t\r\n"), text.size());
    const auto number = parse_number(trim(text.substr(0, end), "()"));
    if (!number) return std::nullopt;
    numbers.push_back(*number);
    text = trim(text.substr(end), kBlanks);
    if (text.starts_with(',') || text.starts_with(';')) text = trim(text.substr(1), kBlanks);
  }
  return numbers;
}

}  // namespace cudachunk
