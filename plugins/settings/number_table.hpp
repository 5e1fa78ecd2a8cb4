// Numbers as people and their tools write them. docs/filters.md lists the forms.
#pragma once

#include <complex>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/layout.hpp"

namespace cudachunk {

struct NumberTable {
  std::vector<std::complex<double>> numbers;  ///< Row after row; all are finite.
  Shape shape;                                ///< (rows, columns), but (rows,) for one column.
  /// Empty, or what else the text may mean. It continues a sentence, as the errors do.
  std::string doubt;
};

enum class TextOf : std::uint8_t {
  kFile,        ///< It may have titles.
  kMatrixFile,  ///< Likewise, and is likely to have several columns.
  kMatrix,      ///< A property, in which semicolons and lines part rows.
  kList,        ///< A property, which has rows only within brackets.
};

/// @throws UserError, whose text continues a sentence that starts with the text's name.
[[nodiscard]] NumberTable parse_table(std::string_view text, TextOf source);

}  // namespace cudachunk
