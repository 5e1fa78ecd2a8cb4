#pragma once

#include <filesystem>
#include <string>

#include "kernels/runtime/cuda/symbol.hpp"

namespace cudachunk {

/// A library that only some elements need.
struct OptionalLibrary {
  /// How to get it, as a sentence.
  [[nodiscard]] std::string remedy() const;

  const char* title;
  const char* file;
  const char* variable;  ///< It may give a path instead.
  const char* extra;     ///< Of the Python package, which brings it.
  const char* origin;    ///< Where else it is.
};

extern const OptionalLibrary kNvrtc;
extern const OptionalLibrary kCufft;
extern const OptionalLibrary kCublas;
extern const OptionalLibrary kNvcomp;
extern const OptionalLibrary kOnnxRuntime;

/// One of those, opened. That happens late, so that its absence disables only what needs it. It is
/// never closed.
class ToolkitLibrary {
 public:
  /// `file` is tried instead of the library's usual name.
  /// @throws UserError, which names the library and the remedy, as does find().
  explicit ToolkitLibrary(const OptionalLibrary& library, const std::string& file = {});

  /// Makes later ones look there too, as in the folders of NVIDIA's wheels. Any thread.
  static void add_folder(std::filesystem::path folder);

  [[nodiscard]] Symbol find(const char* name) const;
  [[nodiscard]] std::filesystem::path file() const;

 private:
  const char* title_;
  void* handle_ = nullptr;
};

}  // namespace cudachunk
