// Compiled kernels on disk, so that a second start compiles nothing.
#pragma once

#include "kernels/jit/compiler.hpp"

namespace cudachunk {

/// jit::compile(), through the cache. Any number of threads and processes may share it. An entry
/// that is damaged, or a folder that cannot be written, only costs a compilation.
[[nodiscard]] jit::Binary compile_cached(const jit::Source& source);

}  // namespace cudachunk
