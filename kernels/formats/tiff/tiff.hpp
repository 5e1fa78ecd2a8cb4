// TIFF and BigTIFF stacks.
#pragma once

#include "kernels/formats/store/dataset.hpp"

namespace cudachunk::store {

/// Whether a file of this size, with these first bytes, is a TIFF file that is no BigTIFF.
[[nodiscard]] bool starts_tiff(std::string_view head, std::uint64_t size);

/// Either kind.
[[nodiscard]] bool is_tiff(const SeekableFile& file);

/// @throws InputError, whose text continues a sentence about the file.
[[nodiscard]] Dataset open_tiff(const std::string& title,
                                const std::shared_ptr<const SeekableFile>& file);

}  // namespace cudachunk::store
