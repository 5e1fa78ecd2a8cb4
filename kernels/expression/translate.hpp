// From the tree and what its names mean, to a program.
#pragma once

#include <string>
#include <vector>

#include "kernels/expression/program.hpp"
#include "kernels/expression/syntax.hpp"

namespace cudachunk::expression {

inline constexpr std::size_t kMostInstructions = 4096;
inline constexpr std::size_t kMostUniforms = 256;
inline constexpr std::size_t kMostNeighbours = 256;
/// How far from a sample its neighbours may lie, along each axis.
inline constexpr std::int64_t kMostOffset = 65536;

struct Variable {
  std::string name;
  bool complex = false;
  std::size_t axes = 1;  ///< Of an input, with time.
};

/// The names beyond the built-in ones. A program refers to each by its place here.
struct Scope {
  std::vector<Variable> inputs;
  std::vector<Variable> arrays;
  std::vector<Variable> params;
  bool wide = false;     ///< Samples are computed in float64.
  std::size_t axes = 1;  ///< Of the output, with time.
  double rate = 0;       ///< Of the first input; 0 if nobody knows.
};

/// Refuses what is wrong whatever the samples' types are: unknown and doubled names, and calls
/// with the wrong number of arguments.
/// @throws UserError
void check_names(const Tree& tree, const Scope& scope);

/// Whether it has neighbours or index(), which need the stream's axes.
[[nodiscard]] bool uses_axes(const Tree& tree);

/// @throws UserError for the same, for a complex value where a real one is needed, and beyond the
/// limits above.
[[nodiscard]] Program translate(const Tree& tree, const Scope& scope);

}  // namespace cudachunk::expression
