#pragma once

#include "kernels/runtime/device.hpp"

namespace cudachunk {

/// Device::load(), through the driver: the runtime can do this only from CUDA 12.8 on.
[[nodiscard]] std::unique_ptr<Module> load_cuda_module(CUctx_st* context, const std::string& image,
                                                       const std::vector<std::string>& entries,
                                                       int shared_bytes);

}  // namespace cudachunk
