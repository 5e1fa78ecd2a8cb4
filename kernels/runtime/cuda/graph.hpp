#pragma once

#include <functional>

#include "kernels/runtime/device.hpp"

namespace cudachunk {

/// Enqueues recorded work again, at the same addresses. It is a Kernel::cuda.
using Replay = std::function<int(CUstream_st*)>;

/// Records what `enqueue` puts on the stream, and does not run it. `context` must be current.
/// Meanwhile, another thread's wait for the whole GPU fails.
/// @returns null if the work cannot be recorded, or involves the host, whose part a replay would
/// lack.
[[nodiscard]] Replay capture_graph(CUctx_st* context, CUstream_st* stream,
                                   const std::function<void()>& enqueue);

}  // namespace cudachunk
