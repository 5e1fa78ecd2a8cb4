#pragma once

#include <string>

namespace cudachunk {

/// The library in the Python package onnxruntime, or else its name for the loader. The package is
/// that of this process's interpreter, or of the python3 on the PATH. Any thread.
[[nodiscard]] std::string find_onnx_runtime();

/// For this process's interpreter to tell where that package is.
void set_onnx_runtime_package(const char* folder);

}  // namespace cudachunk
