// Kernels from the user's own CUDA files.
#pragma once

#include <string>
#include <vector>

#include "kernels/jit/compiler.hpp"
#include "kernels/sample_type.hpp"

namespace cudachunk::kernels {

struct CustomKernel {
  jit::File file;
  std::string entry;                ///< Names, joined by "::".
  std::vector<std::string> params;  ///< Names.
  SampleType in;
  SampleType out;
};

/// The file, between the declarations that it may use and a check of the entry's signature.
[[nodiscard]] jit::Source custom_source(const CustomKernel& kernel, int architecture);

}  // namespace cudachunk::kernels
