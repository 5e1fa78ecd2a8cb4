// The one ONNX model of the suite in C++, as protocol buffers.
#pragma once

#include <glib.h>

#include <string>

#include "kernels/runtime/cuda/toolkit_library.hpp"

namespace cudachunk::test {

/// `./dev test` names the library.
[[nodiscard]] inline bool has_onnx_runtime() { return g_getenv(kOnnxRuntime.variable) != nullptr; }

/// It takes float32 of the shape (4, columns) as x, and gives the operation of x as y, and y + y as
/// z.
[[nodiscard]] inline std::string onnx_file(int columns = 2, const std::string& operation = "Neg") {
  const auto number = [](int field, int value) {
    return std::string{static_cast<char>(field << 3), static_cast<char>(value)};
  };
  const auto text = [](int field, const std::string& bytes) {
    return std::string{static_cast<char>(field << 3 | 2), static_cast<char>(bytes.size())} + bytes;
  };
  const std::string shape = text(1, number(1, 4)) + text(1, number(1, columns));
  const std::string type = text(2, text(1, number(1, 1) + text(2, shape)));
  const std::string graph = text(1, text(1, "x") + text(2, "y") + text(4, operation)) +
                            text(1, text(1, "y") + text(1, "y") + text(2, "z") + text(4, "Add")) +
                            text(11, text(1, "x") + type) + text(12, text(1, "y") + type) +
                            text(12, text(1, "z") + type);
  return number(1, 8) + text(7, graph) + text(8, number(2, 17));
}

}  // namespace cudachunk::test
