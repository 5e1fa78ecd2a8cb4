// Files that properties name. The functions throw UserError, whose text names the file and `role`.
#pragma once

#include <string>

#include "kernels/formats/npy/array.hpp"

namespace cudachunk {

/// All of a regular file of up to 256 MiB. `role` starts a sentence, as "The kernel".
[[nodiscard]] std::string read_file(const std::string& path, const std::string& role);

/// Its first bytes, or as many as it has.
[[nodiscard]] std::string read_start(const std::string& path, const std::string& role,
                                     std::size_t bytes);

/// Text as editors on Windows save it, in UTF-8 and without a byte order mark.
[[nodiscard]] std::string as_utf8(std::string text);

/// A .npy file. `role` ends the phrase "the file of", as "taps" or "the array 'dark'".
/// A small one is read at once. A large one stays open until its values are needed.
[[nodiscard]] npy::Array open_array(const std::string& path, const std::string& role);

}  // namespace cudachunk
