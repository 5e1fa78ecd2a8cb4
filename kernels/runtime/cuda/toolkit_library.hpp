#pragma once

#include <string>

#include "kernels/runtime/cuda/symbol.hpp"

namespace cudachunk {

/// A library of the CUDA toolkit, or one that is installed beside it. It is opened late, so that
/// its absence disables only what needs it, and never closed.
class ToolkitLibrary {
 public:
  /// `title` is its name in errors. The environment `variable` may give a path instead of `file`.
  /// @throws UserError, which names the library and the remedy, as does find().
  ToolkitLibrary(const char* title, const std::string& file, const char* variable,
                 const char* origin = "the CUDA toolkit's");

  [[nodiscard]] Symbol find(const char* name) const;

 private:
  const char* title_;
  void* handle_ = nullptr;
};

}  // namespace cudachunk
