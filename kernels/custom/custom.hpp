// Kernels from the user's own CUDA files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/custom/chunk.hpp"
#include "kernels/jit/compiler.hpp"
#include "kernels/runtime/device.hpp"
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

/// Enqueues the only entry of a module made from that. `params` are in the kernel's order.
void launch_custom(Stream& stream, const Module& module, const Geometry& geometry,
                   const std::byte* in, std::byte* out, KernelChunk chunk,
                   std::vector<double> params);

}  // namespace cudachunk::kernels
