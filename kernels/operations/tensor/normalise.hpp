// A video frame as a tensor: (x * scale - mean) / deviation, in float32.
#pragma once

#include <array>

#include "kernels/encoding.hpp"

struct CUstream_st;

namespace cudachunk::kernels {

struct Normalisation {
  static constexpr std::size_t kMostChannels = 4;

  struct Channel {
    const std::uint8_t* from = nullptr;  ///< Its value in the first pixel.
    std::size_t row_stride = 0;          ///< In bytes.
    float mean = 0;
    float deviation = 1;
  };

  std::array<Channel, kMostChannels> channel;
  unsigned channels = 0;
  unsigned width = 0;
  unsigned height = 0;
  unsigned pixel_stride = 0;  ///< In bytes.
  bool wide = false;          ///< The input has 16 bits.
  bool big_endian = false;
  float scale = 1;

  std::uint8_t* to = nullptr;  ///< Aligned for the output's samples.
  Encoding output;
  bool channels_first = true;
};

/// `Word` is an integer as wide as the output's samples.
template <class Word>
CUDACHUNK_SHARED void normalise_pixel(const Normalisation& job, std::size_t row,
                                      std::size_t column) {
  Encoding output = job.output;
  output.bytes = sizeof(Word);  // As a constant, it removes most of encode().
  const std::size_t pixel = row * job.width + column;
  for (unsigned index = 0; index < Normalisation::kMostChannels && index < job.channels; ++index) {
    const Normalisation::Channel& channel = job.channel[index];
    const std::uint8_t* from = channel.from + row * channel.row_stride + column * job.pixel_stride;
    const unsigned stored = job.wide ? load<std::uint16_t>(from) : *from;
    const auto x = static_cast<float>(job.big_endian ? reversed(stored, 2) : stored);
    std::array<std::uint8_t, sizeof(std::uint64_t)> word{};
    encode(output, word.data(), (x * job.scale - channel.mean) / channel.deviation);
    const std::size_t place = job.channels_first
                                  ? std::size_t{index} * job.height * job.width + pixel
                                  : pixel * job.channels + index;
    reinterpret_cast<Word*>(job.to)[place] = load<Word>(word.data());
  }
}

/// Calls `function` with a value of that `Word`.
template <class Function>
auto with_word(const Encoding& encoding, Function function) {
  if (encoding.bytes == 1) return function(std::uint8_t{});
  if (encoding.bytes == 2) return function(std::uint16_t{});
  if (encoding.bytes == 4) return function(std::uint32_t{});
  return function(std::uint64_t{});
}

/// Each returns a cudaError_t. Loading spares the first launch a wait for other streams.
namespace cuda {
int load_normalise(const Normalisation& job);
int normalise(CUstream_st* stream, const Normalisation& job);
}  // namespace cuda

}  // namespace cudachunk::kernels
