// HDF5 files, which include NeXus, netCDF-4 and MATLAB 7.3. The functions throw UserError.
#pragma once

#include "kernels/formats/store/chunk_sink.hpp"
#include "kernels/formats/store/dataset.hpp"

namespace cudachunk::store {

/// By its signature, which may follow a user block.
[[nodiscard]] bool is_hdf5(const SeekableFile& file);

/// `dataset` may be empty.
[[nodiscard]] Dataset open_hdf5(const std::string& path, const std::string& dataset);

/// Writes a file with one dataset through `descriptor`, which must outlive the sink. `path` is for
/// errors.
[[nodiscard]] std::unique_ptr<ChunkSink> make_hdf5_sink(int descriptor, const std::string& path,
                                                        const std::string& dataset,
                                                        const Chunking& chunking,
                                                        Compression compression);

}  // namespace cudachunk::store
