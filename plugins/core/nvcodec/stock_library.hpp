#pragma once

#include "plugins/core/nvcodec/library.hpp"

namespace cudachunk::nvcodec {

/// The real libgstcuda, from 1.22 on. Defined only in builds with the bridge.
/// @throws FormatError if it is missing, lacks a function or finds no driver.
[[nodiscard]] const Library& stock_library();

}  // namespace cudachunk::nvcodec
