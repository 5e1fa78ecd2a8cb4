#pragma once

#include "kernels/formats/hdf5/array.hpp"

namespace cudachunk::store::hdf5 {

/// Whole items that come from one source are read from there, as from any dataset. The library puts
/// all others together. It would give the fill value for a source that is missing, so each is
/// looked for first. Needs the Lock, and throws as make_array() does.
[[nodiscard]] Dataset open_virtual(Stored stored);

}  // namespace cudachunk::store::hdf5
