#pragma once

#include <memory>

namespace cudachunk {

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const noexcept { Release(handle); }
};

/// A handle of a C library, with the function that frees it.
template <class T, auto Release>
using Owned = std::unique_ptr<T, Releaser<Release>>;

}  // namespace cudachunk
