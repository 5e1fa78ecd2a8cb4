#pragma once

#include "kernels/operations/common/axes.hpp"
#include "kernels/operations/common/walk.hpp"

struct CUstream_st;

namespace cudachunk::kernels {

/// Finds the places of the flags that are not 0, in order.
struct Finding {
  const std::uint8_t* flags = nullptr;
  std::size_t count = 0;
  std::uint64_t* places = nullptr;
  std::uint64_t* found = nullptr;  ///< How many.
  void* scratch = nullptr;
  std::size_t scratch_bytes = 0;
};

namespace cuda {
/// Without `scratch`, it only sets `scratch_bytes`.
int find(CUstream_st* stream, Finding& job);
}  // namespace cuda

/// One index is one of those places, and one row.
struct Listing {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    double* row = rows + index * (axes + 1 + encoding.parts);
    std::uint64_t place = places[index];
    const std::uint8_t* sample = samples + place * encoding.sample_bytes();
    for (int part = 0; part < encoding.parts; ++part)
      row[axes + 1 + part] = decode<double>(encoding, sample + part * encoding.bytes);
    for (int axis = axes; axis != 0; --axis) {
      const Divisor::Division at = extents[axis - 1].divide(place);
      row[axis] = static_cast<double>(at.remainder);
      place = at.quotient;
    }
    row[0] = static_cast<double>(first + place);
  }

  const std::uint64_t* places = nullptr;
  const std::uint8_t* samples = nullptr;
  Encoding encoding;
  std::uint64_t first = 0;  ///< The number in the stream of their first item.
  int axes = 0;             ///< Of an item.
  std::array<Divisor, kMostAxes> extents{};
  double* rows = nullptr;
};

}  // namespace cudachunk::kernels
