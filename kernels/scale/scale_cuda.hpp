// The CUDA forms of the scale kernels. Each returns a cudaError_t.
#pragma once

#include "kernels/scale/scale.hpp"

namespace cudachunk::kernels::cuda {

int load_scale();
int scale(CUstream_st* stream, const Samples& samples, const ScaleOptions& options);
int scale(CUstream_st* stream, const Cells& cells, const ScaleOptions& options);

}  // namespace cudachunk::kernels::cuda
