// From a location to its Dataset. The functions throw UserError, whose text names the file.
#pragma once

#include "kernels/formats/store/dataset.hpp"

namespace cudachunk::store {

/// Whether it is a folder, a pattern, or an HDF5 or TIFF file by its contents.
[[nodiscard]] bool is_store(const std::string& location);

/// `dataset` may be empty. One thread at a time may open the parts.
[[nodiscard]] Dataset open_dataset(const std::string& location, const std::string& dataset);

}  // namespace cudachunk::store
