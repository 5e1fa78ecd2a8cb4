// The text of an expression, as a tree. docs/expressions.md has the language.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/user_error.hpp"

namespace cudachunk::expression {

inline constexpr std::size_t kMostCharacters = 4096;
inline constexpr int kMostNesting = 64;

class ExpressionError : public UserError {
 public:
  /// Columns count characters from 1.
  ExpressionError(int column, const std::string& cause)
      : UserError{"Column " + std::to_string(column) + " of expr: " + cause + "."} {}
};

struct Node {
  enum class Kind : std::uint8_t { kNumber, kName, kCall, kOperator, kNeighbour };

  Kind kind;
  int column;
  std::string text;  ///< The name, or the operator; "?" stands for ?:.
  double number = 0;
  std::vector<std::size_t> operands;  ///< Of a neighbour, its offsets.
};

/// Operands come before their users, so the root is last, and nothing needs to recurse.
using Tree = std::vector<Node>;

/// @throws ExpressionError
[[nodiscard]] Tree parse(std::string_view text);

}  // namespace cudachunk::expression
