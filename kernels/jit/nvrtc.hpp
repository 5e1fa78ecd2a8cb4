#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

#include "kernels/runtime/cuda/toolkit_library.hpp"

namespace cudachunk::jit {

/// NVRTC's functions.
class Nvrtc : ToolkitLibrary {
  Nvrtc();

 public:
  struct Program;

  /// @throws UserError, which names the library and the remedy.
  [[nodiscard]] static const Nvrtc& get();

  using ToolkitLibrary::file;
  /// As "13.0".
  [[nodiscard]] std::string release() const;
  /// Those that it has machine code for, in rising order, as in sm_90.
  [[nodiscard]] std::vector<int> architectures() const;

  int (*version)(int*, int*) = find("nvrtcVersion");
  const char* (*error_string)(int) = find("nvrtcGetErrorString");
  int (*create)(Program**, const char*, const char*, int, const char* const*,
                const char* const*) = find("nvrtcCreateProgram");
  int (*destroy)(Program**) = find("nvrtcDestroyProgram");
  int (*add_name)(Program*, const char*) = find("nvrtcAddNameExpression");
  int (*compile)(Program*, int, const char* const*) = find("nvrtcCompileProgram");
  int (*lowered_name)(Program*, const char*, const char**) = find("nvrtcGetLoweredName");
  int (*log_size)(Program*, std::size_t*) = find("nvrtcGetProgramLogSize");
  int (*log)(Program*, char*) = find("nvrtcGetProgramLog");
  int (*image_size)(Program*, std::size_t*) = find("nvrtcGetCUBINSize");
  int (*image)(Program*, char*) = find("nvrtcGetCUBIN");
  int (*ptx_size)(Program*, std::size_t*) = find("nvrtcGetPTXSize");
  int (*ptx)(Program*, char*) = find("nvrtcGetPTX");
};

}  // namespace cudachunk::jit
