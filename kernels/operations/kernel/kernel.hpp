#pragma once

#include <array>
#include <optional>

#include "kernels/operations/kernel/source.hpp"
#include "kernels/operations/operation.hpp"

namespace cudachunk::kernels {

struct KernelOptions {
  CustomKernel kernel;             ///< Its two types are left to the plan.
  std::optional<SampleType> type;  ///< Of the output; empty for the input's.
  LiveParams params;
  std::optional<std::array<unsigned, 3>> blocks;  ///< Empty for a thread for each sample.
  int threads_per_block;
  int shared_bytes;
  std::uint64_t history;  ///< Items that the kernel reads before its chunk, and after.
  std::int64_t lookahead;
};

/// Runs a kernel from the user's own CUDA file.
[[nodiscard]] std::unique_ptr<Operation> make_kernel(KernelOptions options);

}  // namespace cudachunk::kernels
