#pragma once

#include <span>

#include "kernels/formats/npy/header.hpp"

namespace cudachunk::npy {

/// Fills `to` with the row-major samples from number `first` on, of an array in Fortran order.
/// `stored` is all its data.
void gather_rows(const Header& header, std::span<const std::byte> stored, std::size_t first,
                 std::span<std::byte> to);

}  // namespace cudachunk::npy
