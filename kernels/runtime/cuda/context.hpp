#pragma once

#include "kernels/runtime/device.hpp"

namespace cudachunk {

/// Looked up late, so that the plugin loads on machines without a driver.
[[nodiscard]] void* driver_symbol(const char* name);

template <class Function>
[[nodiscard]] Function* driver_function(const char* name) {
  return reinterpret_cast<Function*>(driver_symbol(name));
}

/// The device's primary context, which runtime users such as PyTorch share. It is retained for
/// the life of the process: building it again would cost each pipeline a large part of a second.
[[nodiscard]] CUctx_st* retain_primary_context(int index);

/// Makes a context current on this thread, then puts back whatever was current before.
///
/// cudaSetDevice cannot do that: it would displace a private context such as nvcodec's, and
/// restoring "device 0" would build a context on a GPU that nobody uses.
class ContextScope : Immovable {
 public:
  explicit ContextScope(CUctx_st* context) noexcept;
  ~ContextScope();

 private:
  RelaxedCapture relaxed_;
  bool pushed_;
};

/// Once true, the runtime may be gone, and destructors leak instead of calling it. A forked child
/// never has it.
[[nodiscard]] bool process_is_exiting() noexcept;

}  // namespace cudachunk
