// The first step of reading a table: all that surrounds its numbers goes.
#pragma once

#include <string>
#include <string_view>

namespace cudachunk {

struct NumberText {
  /// Numbers, with blanks, separators and brackets between them. Each has no blank inside, and is
  /// on its own line still. What is not understood stays, to be refused.
  std::string body;
  std::string title;        ///< The last line before them that has words.
  std::string doubt;        ///< As a NumberTable's.
  double factor = 1;        ///< That MATLAB prints above small numbers.
  bool transposed = false;  ///< They end in MATLAB's apostrophe.
};

/// @throws UserError, as parse_table() does.
[[nodiscard]] NumberText isolate_numbers(std::string_view text, bool has_titles);

/// Turns decimal commas into points. It sets a doubt if the commas that stay may be decimal.
/// @throws UserError if nothing tells which they are.
void settle_commas(NumberText& text, bool is_file, bool is_matrix);

/// The start of it in quotes, for a message.
[[nodiscard]] std::string excerpt(std::string_view text);

}  // namespace cudachunk
