#include "kernels/operations/common/rearrange.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/interval.hpp"

namespace cudachunk::kernels {
namespace {

template <class Function>
void with_word(std::size_t bytes, Function function) {
  if (bytes == 1) function(std::uint8_t{});
  if (bytes == 2) function(std::uint16_t{});
  if (bytes == 4) function(std::uint32_t{});
  if (bytes == 8) function(std::uint64_t{});
  if (bytes == 16) function(Word128{});
}

// Empty unless the axes, of words, are worth turning in tiles.
std::optional<Transposition> as_transposition(const std::uint8_t* from, const Axes& axes,
                                              std::int64_t word, std::uint8_t* to) {
  constexpr std::size_t kLeastSide = 16;
  const auto rows =
      std::ranges::find_if(axes, [&](const Axis& axis) { return std::abs(axis.stride) == word; });
  if (rows == axes.end() || std::abs(axes.back().stride) == word ||
      std::min(rows->extent, axes.back().extent) < kLeastSide)
    return std::nullopt;
  Transposition job{.from = from, .rows = *rows, .columns = axes.back(), .matrices = 1};
  job.to = to;
  Axes inputs;
  Axes outputs;
  auto stride = static_cast<std::int64_t>(job.columns.extent) * word;
  for (auto axis = std::next(axes.rbegin()); axis != axes.rend(); ++axis) {
    if (&*axis == &*rows) {
      job.output_row_stride = stride;
    } else {
      inputs.insert(inputs.begin(), *axis);
      outputs.insert(outputs.begin(), {axis->extent, stride});
      job.matrices *= axis->extent;
    }
    stride *= static_cast<std::int64_t>(axis->extent);
  }
  job.inputs = Walk{inputs};
  job.outputs = Walk{outputs};
  return job;
}

template <class Word>
void launch(Stream& stream, const Picking<Word>& job, const std::optional<Transposition>& tiled) {
  Kernel kernel = host_loop(job.indices, job);
  if constexpr (CUDACHUNK_HAVE_CUDA) {
    kernel.cuda = [&](CUstream_st* handle) {
      return tiled ? cuda::transpose<Word>(handle, *tiled)
                   : cuda::for_each(handle, job.indices, job);
    };
  }
  stream.launch(std::move(kernel));
}

}  // namespace

void rearrange(Stream& stream, const std::uint8_t* from, Axes axes, std::size_t bytes,
               std::uint8_t* to) {
  // The bytes that lie together are moved in the widest words that every address allows.
  std::erase_if(axes, [](const Axis& axis) { return axis.extent == 1; });
  for (; !axes.empty() && std::cmp_equal(axes.back().stride, bytes); axes.pop_back())
    bytes *= axes.back().extent;
  std::size_t count = bytes;
  std::uintptr_t all = sizeof(Word128) | bytes | reinterpret_cast<std::uintptr_t>(from) |
                       reinterpret_cast<std::uintptr_t>(to);
  for (const Axis& axis : axes) {
    all |= axis.stride;
    count *= axis.extent;
  }
  if (count == 0) return;
  const std::size_t word = all & -all;
  axes.push_back({bytes / word, static_cast<std::int64_t>(word)});
  axes = merged(axes);

  const auto tiled = as_transposition(from, axes, static_cast<std::int64_t>(word), to);
  with_word(word, [&]<class Word>(Word) {
    const auto [extent, stride] = axes.front();
    const std::size_t steps = parts_of(extent, Picking<Word>::kWords);
    launch<Word>(stream,
                 {from, reinterpret_cast<Word*>(to), count / word, count / word / extent * steps,
                  static_cast<std::int64_t>(steps) * stride, Walk{axes}},
                 tiled);
  });
}

void copy_items(Stream& stream, const Items& from, std::uint8_t* to) {
  rearrange(stream, from.data,
            {{from.count, static_cast<std::int64_t>(from.item_stride)},
             {from.channels, static_cast<std::int64_t>(from.channel_stride)}},
            from.encoding.sample_bytes(), to);
}

void load_rearrange(Stream& stream) {
  for (std::size_t word = 1; word <= sizeof(Word128); word *= 2) {
    with_word(word, [&]<class Word>(Word) {
      launch<Word>(stream, {}, std::nullopt);
      launch<Word>(stream, {}, Transposition{});
    });
  }
}

}  // namespace cudachunk::kernels
