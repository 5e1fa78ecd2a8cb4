// Zarr arrays in a folder. The functions throw UserError, whose text names the folder or the file.
#pragma once

#include <filesystem>

#include "kernels/formats/store/chunk_sink.hpp"
#include "kernels/formats/store/dataset.hpp"

namespace cudachunk::store {

/// Version 2 or 3. `dataset` is the array's path within a group, and may be empty.
[[nodiscard]] Dataset open_zarr(const std::string& folder, const std::string& dataset);

/// Whether the folder itself is one.
[[nodiscard]] bool is_zarr_array(const std::filesystem::path& folder);

/// Writes version 3 into a folder that exists. `location` is for errors.
[[nodiscard]] std::unique_ptr<ChunkSink> make_zarr_sink(std::filesystem::path folder,
                                                        std::string location,
                                                        const Chunking& chunking,
                                                        Compression compression);

/// The file or folder in which such a sink keeps a row of chunks.
[[nodiscard]] std::filesystem::path zarr_row(const std::filesystem::path& folder,
                                             std::uint64_t row);

}  // namespace cudachunk::store
