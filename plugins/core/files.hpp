#pragma once

#include <string>

#include "kernels/npy/header.hpp"
#include "kernels/series/series.hpp"

namespace cudachunk {

/// All of a regular file.
/// @throws ElementError, whose text starts with `role`, as in "The array 'dark'".
[[nodiscard]] std::string read_file(const std::string& path, const std::string& role);

/// Taps, or a matrix.
struct Coefficients {
  kernels::Numbers values;  ///< Row-major.
  npy::Shape shape;
  bool is_complex = false;
};

/// Reads the .npy file that `property` names. It has one or two axes, and finite numbers.
/// @throws ElementError
[[nodiscard]] Coefficients read_coefficients(const std::string& path, const std::string& property);

}  // namespace cudachunk
