#pragma once

#include <filesystem>

#include "kernels/formats/store/dataset.hpp"
#include "kernels/formats/zarr/metadata.hpp"

namespace cudachunk::store::zarr {

/// `described_by` is the file of the metadata, beside which the chunks lie.
/// @throws InputError, whose text continues a sentence about the array.
[[nodiscard]] ArrayPtr make_array(std::string title, std::filesystem::path described_by,
                                  Metadata metadata);

}  // namespace cudachunk::store::zarr
