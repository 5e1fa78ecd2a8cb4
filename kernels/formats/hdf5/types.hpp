// Between HDF5's datatypes and ours. The functions need the Lock.
#pragma once

#include "kernels/formats/hdf5/library.hpp"

namespace cudachunk::store::hdf5 {

/// How a dataset's samples are read.
struct Type {
  /// Empty unless they are numbers of a type that we have, or that the library can make into one.
  [[nodiscard]] static std::optional<Type> of(const Id& dataset);

  StoredType stored;
  Id id;
  bool is_converted =
      false;  ///< The file's bytes are not yet those, so the library must read them.
};

/// As h5py stores it. It must be a type that NumPy has.
[[nodiscard]] Id make_type(SampleType type);

}  // namespace cudachunk::store::hdf5
