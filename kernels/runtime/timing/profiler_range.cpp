#include "kernels/runtime/timing/profiler_range.hpp"

#include "config.hpp"

#if CUDACHUNK_HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace cudachunk {

#if CUDACHUNK_HAVE_NVTX
ProfilerRange::ProfilerRange(const char* name) noexcept { nvtxRangePushA(name); }
ProfilerRange::~ProfilerRange() { nvtxRangePop(); }
#else
ProfilerRange::ProfilerRange(const char* /*name*/) noexcept {}
ProfilerRange::~ProfilerRange() = default;
#endif

}  // namespace cudachunk
