// The two loops of a map's kernels. `Map` is generated: source.cpp lists its members.
#pragma once

#include "kernels/operations/map/region.hpp"

namespace cudachunk::kernels {

// The array values of one place in an item. They are the same in every item.
template <class Map>
struct Table {
  typename Map::Work values[2 * kMostArrays];
};

template <class Map>
__device__ __forceinline__ void map_sample(const MapArguments& arguments,
                                           const std::uint8_t* const* in, std::uint8_t* out,
                                           const Table<Map>& table, std::uint64_t number,
                                           unsigned channel) {
  typename Map::Work samples[2 * Map::kInputs];
#pragma unroll
  for (int n = 0; n < Map::kInputs; ++n) {
    const Encoding encoding = Map::input(n);
    samples[2 * n] = decode<typename Map::Work>(encoding, in[n]);
    if (encoding.parts == 2) {
      samples[2 * n + 1] = decode<typename Map::Work>(encoding, in[n] + encoding.bytes);
    }
  }
  typename Map::Result result[2] = {};
  Map::compute(arguments, samples, table.values, nullptr,
               static_cast<double>(arguments.region.origin + number), channel, result);
  constexpr Encoding kOutput = Map::output();
  encode(Map::output(), out, result[0]);
  if constexpr (kOutput.parts == 2) encode(Map::output(), out + kOutput.bytes, result[1]);
}

// Any region, a sample at a time.
template <class Map>
__device__ __forceinline__ void map_strided(const MapArguments& arguments) {
  const Region& region = arguments.region;
  for (std::size_t row = blockIdx.y; row < region.rows; row += gridDim.y) {
    for (std::size_t column = std::size_t{blockIdx.x} * kMapThreads + threadIdx.x;
         column < region.columns; column += std::size_t{gridDim.x} * kMapThreads) {
      const std::uint8_t* in[Map::kInputs];
#pragma unroll
      for (int n = 0; n < Map::kInputs; ++n) in[n] = region.in[n].at(row, column);
      std::uint8_t* out = region.out.at(row, column);
      if (region.carry != 0) {
        carry_sample(Map::input(0), in[0], Map::output(), out, region.carry);
        continue;
      }
      const std::uint64_t number = region.number(row, column);
      Table<Map> table;
      Map::look_up(arguments, number % Map::kItem, table.values);
      map_sample<Map>(arguments, in, out, table, number,
                      region.channel < 0 ? number % Map::kChannels : region.channel);
    }
  }
}

// Up to the widest load and store that a thread can issue.
template <std::size_t Size>
struct alignas(Size) Packet {
  std::uint32_t words[Size / 4];
};
template <>
struct Packet<2> {
  std::uint16_t word;
};
template <>
struct Packet<1> {
  std::uint8_t word;
};

template <class Map, int N = 0>
__device__ __forceinline__ void load_packets(const Region& region, std::size_t at, Packet<16>* to) {
  if constexpr (N < Map::kInputs) {
    constexpr std::size_t kBytes = Map::input(N).sample_bytes();
    const auto packet =
        *reinterpret_cast<const Packet<kBytes * Map::kLanes>*>(region.in[N].data + at * kBytes);
    store(to + N, packet);
    load_packets<Map, N + 1>(region, at, to);
  }
}

// One aligned row of whole vectors. It is seen as lines of kPeriod samples, whole items each, and
// a thread takes the same vector of kLines of them. So it looks its array values up just once;
// read for every sample, they would be more bytes than the samples are. Neighbouring blocks take
// the same vectors of further lines, and find those values in the cache.
template <class Map>
__device__ __forceinline__ void map_vectors(const MapArguments& arguments) {
  constexpr int kLanes = Map::kLanes;
  constexpr std::size_t kBytes = Map::output().sample_bytes();
  constexpr unsigned kTiles = (Map::kPeriod / kLanes + kMapThreads - 1) / kMapThreads;
  const Region& region = arguments.region;
  const unsigned groups = gridDim.x / kTiles;
  const unsigned tile = kTiles == 1 ? 0 : blockIdx.x / groups;
  const std::size_t place = (std::size_t{tile} * kMapThreads + threadIdx.x) * kLanes;
  const std::size_t start =
      std::size_t{blockIdx.x - tile * groups} * Map::kLines * Map::kPeriod + place;
  if (place >= Map::kPeriod || start >= region.columns) return;

  Table<Map> tables[kLanes];
  unsigned channels[kLanes];
  const typename Map::Place phase = (region.first + place) % Map::kItem;
#pragma unroll
  for (int lane = 0; lane < kLanes; ++lane) {
    const typename Map::Place in_item = (phase + lane) % Map::kItem;
    Map::look_up(arguments, in_item, tables[lane].values);
    channels[lane] = in_item % Map::kChannels;
  }

#pragma unroll 1
  for (int line = 0; line < Map::kLines; line += Map::kUnroll) {
    // All loads come before any store, which the compiler cannot arrange as the two may alias.
    Packet<16> loaded[Map::kUnroll][Map::kInputs];
#pragma unroll
    for (int k = 0; k < Map::kUnroll; ++k) {
      const std::size_t at = start + (line + k) * Map::kPeriod;
      if (at < region.columns) load_packets<Map>(region, at, loaded[k]);
    }
#pragma unroll
    for (int k = 0; k < Map::kUnroll; ++k) {
      const std::size_t at = start + (line + k) * Map::kPeriod;
      if (at >= region.columns) return;
      Packet<kBytes * kLanes> result;
#pragma unroll
      for (int lane = 0; lane < kLanes; ++lane) {
        const std::uint8_t* in[Map::kInputs];
#pragma unroll
        for (int n = 0; n < Map::kInputs; ++n) {
          in[n] = reinterpret_cast<const std::uint8_t*>(&loaded[k][n]) +
                  lane * Map::input(n).sample_bytes();
        }
        map_sample<Map>(arguments, in, reinterpret_cast<std::uint8_t*>(&result) + lane * kBytes,
                        tables[lane], region.first + at + lane, channels[lane]);
      }
      *reinterpret_cast<decltype(result)*>(region.out.data + at * kBytes) = result;
    }
  }
}

}  // namespace cudachunk::kernels
