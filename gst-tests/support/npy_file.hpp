#pragma once

#include <string>

#include "gst-tests/support/data.hpp"

namespace cudachunk::test {

/// A .npy file around `data`. `descr` and `shape` are Python, as "'<f4'" and "(2, 3)".
[[nodiscard]] inline std::string npy_file(const std::string& descr, const std::string& shape,
                                          ByteView data, bool fortran_order = false,
                                          int version = 1) {
  std::string header = "{'descr': " + descr +
                       ", 'fortran_order': " + (fortran_order ? "True" : "False") +
                       ", 'shape': " + shape + ", }";
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  header.append(63 - (8 + length_bytes + header.size()) % 64, ' ') += '\n';
  std::string file = std::string{"\x93NUMPY"} + static_cast<char>(version) + '\0';
  for (std::size_t i = 0; i < length_bytes; ++i) file += static_cast<char>(header.size() >> 8 * i);
  return file + header + std::string{data.begin(), data.end()};
}

}  // namespace cudachunk::test
