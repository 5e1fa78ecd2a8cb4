// HDF5's filters as our codecs. The functions need the Lock.
#pragma once

#include "kernels/formats/codecs/codec.hpp"
#include "kernels/formats/hdf5/library.hpp"

namespace cudachunk::store::hdf5 {

inline constexpr H5Z_filter_t kZstdFilter = 32015;

/// From a dataset's creation properties. Empty if any is a filter that we do not know.
[[nodiscard]] std::optional<Codecs> codecs_of(const Id& creation);

/// Gives the library those of the dataset's filters that it lacks, and that we know. They stay for
/// the whole process.
/// @throws InputError, which continues a sentence, if neither has one.
void supply_filters(const Id& creation, std::size_t chunk_bytes);

}  // namespace cudachunk::store::hdf5
