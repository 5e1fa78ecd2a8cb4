// Files that properties name. The functions throw UserError, whose text names the file and `role`.
#pragma once

#include <string>

#include "kernels/formats/npy/array.hpp"

namespace cudachunk {

/// All of a regular file of up to 256 MiB. `role` starts a sentence, as "The kernel".
[[nodiscard]] std::string read_file(const std::string& path, const std::string& role);

/// A .npy file. `role` ends the phrase "the file of", as "taps" or "the array 'dark'".
/// A small one is read at once. A large one stays open until its values are needed.
[[nodiscard]] npy::Array open_array(const std::string& path, const std::string& role);

/// The same for taps or a matrix: one or two axes, and finite numbers.
[[nodiscard]] npy::Array open_coefficients(const std::string& path, const std::string& role);

}  // namespace cudachunk
