// What each operator and function does with real and with complex values.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "kernels/expression/program.hpp"

namespace cudachunk::expression {

struct Function {
  std::string_view name;
  std::size_t arguments;
  bool takes_complex;
  /// Null for index(), whose argument is no value but an axis.
  Value (*lower)(Program&, std::span<const Value>);
  std::size_t most_arguments = arguments;
  bool is_reserved = true;  ///< No param or array may have its name.
};

/// The function or operator of this name: the one for that many arguments, else any, else null.
[[nodiscard]] const Function* find_function(std::string_view name, std::size_t arguments);

/// The functions' names, separated by commas.
[[nodiscard]] std::string function_names();

}  // namespace cudachunk::expression
