#pragma once

#include <cufft.h>

#include "kernels/runtime/cuda/toolkit_library.hpp"

namespace cudachunk::kernels {

/// cuFFT's functions.
struct Cufft : ToolkitLibrary {
  [[nodiscard]] static const Cufft& get() {
    static const Cufft library{ToolkitLibrary{kCufft}};
    return library;
  }

  decltype(&cufftPlan1d) plan = find("cufftPlan1d");
  decltype(&cufftDestroy) destroy = find("cufftDestroy");
  decltype(&cufftGetSize) work_size = find("cufftGetSize");
  decltype(&cufftSetStream) set_stream = find("cufftSetStream");
  decltype(&cufftExecC2C) complex = find("cufftExecC2C");
  decltype(&cufftExecR2C) from_real = find("cufftExecR2C");
  decltype(&cufftExecC2R) to_real = find("cufftExecC2R");
};

}  // namespace cudachunk::kernels
