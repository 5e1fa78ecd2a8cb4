// From a location to its Dataset. The functions throw UserError, whose text names the file.
#pragma once

#include "kernels/formats/store/dataset.hpp"

namespace cudachunk::store {

/// Whether it is a folder, a pattern, or an HDF5 or TIFF file by its contents.
[[nodiscard]] bool is_store(const std::string& location);

/// `dataset` may be empty.
[[nodiscard]] Dataset open_dataset(const std::string& location, const std::string& dataset);

/// The location itself if it exists; else what its `*` matches, with numbers in their order.
[[nodiscard]] std::vector<std::string> paths_matching(const std::string& location);

}  // namespace cudachunk::store
