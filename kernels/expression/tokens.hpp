#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "kernels/expression/syntax.hpp"

namespace cudachunk::expression {

struct Token {
  enum class Kind : std::uint8_t { kNumber, kName, kSymbol, kEnd };

  Kind kind;
  int column;
  std::string_view text;
  double number = 0;
};

/// The last token is kEnd.
/// @throws ExpressionError
[[nodiscard]] std::vector<Token> tokenize(std::string_view text);

/// Whether the text is a letter or an underscore, followed by those and digits.
[[nodiscard]] bool is_name(std::string_view text);

/// A whole text as a number, as C writes it, with any sign. The locale plays no part.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);

}  // namespace cudachunk::expression
