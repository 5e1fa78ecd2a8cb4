#pragma once

#include <cstddef>

namespace cudachunk::test {

/// How often this thread has called malloc, calloc or realloc, through `new` and GLib too. The
/// sanitizers need those names for themselves, so under them it stays 0.
[[nodiscard]] std::size_t heap_allocations() noexcept;

}  // namespace cudachunk::test
