// Compiling CUDA source while running, with NVRTC. It needs no GPU.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace cudachunk::jit {

struct File {
  std::string name;
  std::string text;
};

struct Source {
  File file;
  /// Included before the file's first line. Both may include our own shared headers.
  std::string prelude;
  std::vector<std::string> entries;  ///< The kernels' names, as C++ spells them.
  std::vector<std::string> options;
  int architecture = 0;  ///< As in sm_90.
};

struct Binary {
  bool operator==(const Binary&) const = default;

  std::string image;                 ///< Machine code, or PTX for a GPU that NVRTC does not know.
  std::vector<std::string> entries;  ///< As the image spells them.
  std::string warnings;
};

using Compile = std::function<Binary(const Source&)>;

/// Opens NVRTC on the first call. Thread-safe.
/// @throws UserError with the compiler's messages, or if the library is missing.
[[nodiscard]] Binary compile(const Source& source);

/// A text of all that decides the binary, but for the files that the source includes from disk.
[[nodiscard]] std::string identify(const Source& source);

/// The toolkit's include folders near the library, as options; none if it has no headers.
[[nodiscard]] std::vector<std::string> toolkit_includes();

/// How often this process has run the compiler.
[[nodiscard]] std::size_t compilations() noexcept;

}  // namespace cudachunk::jit
