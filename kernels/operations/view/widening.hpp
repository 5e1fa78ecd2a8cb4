#pragma once

#include "kernels/encoding.hpp"

namespace cudachunk::kernels {

/// Gives real samples another encoding that holds their values. One index is one sample.
struct Widening {
  CUDACHUNK_SHARED void operator()(std::size_t index) const {
    encode(output, to + index * output.bytes, decode<double>(input, from + index * input.bytes));
  }

  const std::uint8_t* from = nullptr;
  Encoding input;
  std::uint8_t* to = nullptr;
  Encoding output;
};

}  // namespace cudachunk::kernels
