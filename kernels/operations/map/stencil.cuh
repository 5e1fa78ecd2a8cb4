// The kernel of a map with a Stencil. `Map` is generated: source.cpp lists its members.
//
// Neighbours would be read from the shared cache several times over, which is slower than one pass
// through memory. So a thread takes the same column of kRows rows, whose loads the compiler shares,
// and follows them through kTimes items, which it then finds in its own multiprocessor's cache.
// Edges and array values are the same in all those items, and are worked out once. Few of a
// thread's loads then go to memory, too few to keep it busy, so they are asked for one item ahead.
#pragma once

#include "kernels/operations/map/loops.cuh"

namespace cudachunk::kernels {

// The compiler may share or drop these loads, which it may not do across a store with plain ones.
template <std::size_t Size>
__device__ __forceinline__ Packet<16> load_unchanging(const std::uint8_t* from) {
  Packet<16> packet;
  auto& [a, b, c, d] = packet.words;
  if constexpr (Size == 16) {
    asm("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];"
        : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
        : "l"(from));
  } else if constexpr (Size == 8) {
    asm("ld.global.nc.v2.u32 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "l"(from));
  } else if constexpr (Size == 4) {
    asm("ld.global.nc.u32 %0, [%1];" : "=r"(a) : "l"(from));
  } else if constexpr (Size == 2) {
    asm("ld.global.nc.u16 %0, [%1];" : "=r"(a) : "l"(from));
  } else if constexpr (Size == 1) {
    asm("ld.global.nc.u8 %0, [%1];" : "=r"(a) : "l"(from));
  } else {
    std::memcpy(&packet, from, Size);
  }
  return packet;
}

__device__ __forceinline__ void prefetch(const std::uint8_t* from) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(from));
}

// Where a thread is, and what it has read there.
template <class Map>
struct Cursor {
  using Work = typename Map::Work;
  using Place = typename Map::SignedPlace;

  __device__ __forceinline__ Place place(int axis, int row) const {
    return places[axis] + (axis == Map::kRowAxis ? row : 0);
  }

  // Every address is valid, also for rows past the last, so that no load needs a branch.
  template <int Tap, int Input, int Time, int... Offsets>
  __device__ __forceinline__ void read(const Neighbourhood& items) {
    constexpr int kOffsets[] = {Offsets..., 0};
    constexpr std::size_t kBytes = Map::input(Input).sample_bytes();
    constexpr std::int64_t kItemBytes = kBytes * Map::samples_of(Input);
    const RunItems& in = items.in[Input];
    const std::uint8_t* from =
        Time == 0 ? in.at(item, kItemBytes) : in.find(Map::kEdge, item + Time, kItemBytes);
#pragma unroll
    for (int row = 0; row < Map::kRows; ++row) {
      typename Map::Place sample = 0;
      bool inside = Time == 0 || in.has(item + Time);
#pragma unroll
      for (int axis = 0; axis < Map::kAxes; ++axis) {
        const Place extent = Map::extent_of(Input, axis);
        Place at = (extent == 1 ? 0 : place(axis, row)) + kOffsets[axis];
        if (kOffsets[axis] != 0) inside = inside && is_inside(at, extent);
        if (kOffsets[axis] != 0 || axis == Map::kRowAxis) at = place_within(Map::kEdge, at, extent);
        sample = sample * extent + at;
      }
      const std::uint8_t* address = from + std::size_t{sample} * kBytes;
      const Packet<16> packet = load_unchanging<kBytes>(address);
      if constexpr (Time == Map::kLatest && ((Offsets == 0) && ...)) {
        if (item + Time >= 0 && item + Time + Map::kSpacing < in.count)
          prefetch(address + Map::kSpacing * kItemBytes);
      }
      const auto* bytes = reinterpret_cast<const std::uint8_t*>(&packet);
      const Encoding encoding = Map::input(Input);
#pragma unroll
      for (int part = 0; part < encoding.parts; ++part) {
        const Work value = decode<Work>(encoding, bytes + part * encoding.bytes);
        samples[row][2 * Tap + part] = inside || Map::kEdge != Edge::kConstant ? value : 0;
      }
    }
  }

  std::int64_t item;
  Place places[Map::kAxes + 1];  // Of the first row.
  Work samples[Map::kRows][2 * Map::kTaps];
};

template <class Map>
__device__ __forceinline__ void store_sample(std::uint8_t* to, const typename Map::Result* result) {
  constexpr Encoding kOutput = Map::output();
  Packet<16> packet;
  auto* bytes = reinterpret_cast<std::uint8_t*>(&packet);
  encode(Map::output(), bytes, result[0]);
  if constexpr (kOutput.parts == 2) encode(Map::output(), bytes + kOutput.bytes, result[1]);
  if constexpr (kOutput.bytes == 3) {
    std::memcpy(to, bytes, kOutput.bytes);
  } else {
    using Stored = Packet<kOutput.sample_bytes()>;
    *reinterpret_cast<Stored*>(to) = load<Stored>(bytes);
  }
}

template <class Map>
__device__ __forceinline__ void map_stencil(const MapArguments& arguments) {
  using Place = typename Map::Place;
  const Neighbourhood& items = arguments.neighbourhood;
  const std::size_t thread = std::size_t{blockIdx.x} * kMapThreads + threadIdx.x;
  // Items too small for a warp are shared out side by side, kSpacing at a time.
  const std::size_t series = thread / Map::kItemThreads;
  const std::int64_t first =
      series / Map::kSpacing * (Map::kSpacing * Map::kTimes) + series % Map::kSpacing;

  Cursor<Map> cursor;
  Place rest = thread % Map::kItemThreads;
  Place start = 0;
  Place pitch = 0;
  Place stride = 1;
  int rows = 1;
#pragma unroll
  for (int axis = Map::kAxes - 1; axis >= 0; stride *= Map::extent(axis--)) {
    const Place step = axis == Map::kRowAxis ? Map::kRows : 1;
    const Place steps = (Map::extent(axis) + step - 1) / step;
    cursor.places[axis] = rest % steps * step;
    rest /= steps;
    start += cursor.places[axis] * stride;
    if (axis != Map::kRowAxis) continue;
    pitch = stride;
    const Place left = Map::extent(axis) - cursor.places[axis];
    rows = Map::extent(axis) % step == 0 || left > step ? step : left;
  }
  Table<Map> tables[Map::kRows];
#pragma unroll
  for (int row = 0; row < Map::kRows; ++row)
    Map::look_up(arguments, start + (row < rows ? row : 0) * pitch, tables[row].values);

#pragma unroll 1
  for (int time = 0; time < Map::kTimes; ++time) {
    const std::int64_t output = first + time * Map::kSpacing;
    if (output >= items.count) return;
    cursor.item = items.start + output;
    Map::read_taps(items, cursor);
    std::uint8_t* out = items.out + (output * Map::kItem + start) * Map::output().sample_bytes();
#pragma unroll
    for (int row = 0; row < Map::kRows; ++row) {
      const Place sample = start + row * pitch;
      double places[Map::kAxes + 1] = {static_cast<double>(items.first + output)};
#pragma unroll
      for (int axis = 0; axis < Map::kAxes; ++axis) places[axis + 1] = cursor.place(axis, row);
      typename Map::Result result[2] = {};
      Map::compute(arguments, cursor.samples[row], tables[row].values, places,
                   static_cast<double>((items.first + output) * Map::kItem + sample),
                   Map::channel(sample), result);
      if (Map::is_carried(sample)) {
        result[0] = static_cast<float>(cursor.samples[row][0]) * Map::kCarry;
        result[1] = 0;
      }
      if (row < rows)
        store_sample<Map>(out + std::size_t{pitch} * row * Map::output().sample_bytes(), result);
    }
  }
}

}  // namespace cudachunk::kernels
