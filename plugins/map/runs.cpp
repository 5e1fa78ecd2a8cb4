#include "plugins/map/runs.hpp"

#include <algorithm>
#include <functional>

namespace cudachunk {
namespace {

using kernels::Run;
using kernels::Strided;

std::uint8_t* data_of(const Cursor& cursor) {
  return reinterpret_cast<std::uint8_t*>(cursor.operand->data());
}
std::size_t bytes_of(const Cursor& cursor) { return cursor.item->encoding.sample_bytes(); }
bool is_planar(const Cursor& cursor) { return is_planar_audio(*cursor.operand->format); }

Run run_over(std::span<const Cursor> inputs, const Cursor& output,
             const std::function<Strided(const Cursor&)>& place) {
  Run run{.out = place(output), .first = output.offset};
  std::ranges::transform(inputs, std::begin(run.in), place);
  return run;
}

Run flat_run(std::span<const Cursor> inputs, const Cursor& output, std::size_t count) {
  Run run = run_over(inputs, output, [](const Cursor& cursor) {
    return Strided{data_of(cursor) + cursor.offset * bytes_of(cursor), 0, bytes_of(cursor)};
  });
  run.columns = count;
  return run;
}

// A row for each channel. Samples are numbered as if interleaved, whatever the chunks' lengths.
Run channel_run(std::span<const Cursor> inputs, const Cursor& output, std::size_t count) {
  const std::size_t channels = inputs.front().item->samples;
  Run run = run_over(inputs, output, [&](const Cursor& cursor) {
    const std::size_t bytes = bytes_of(cursor);
    if (!is_planar(cursor))
      return Strided{data_of(cursor) + cursor.offset * bytes, bytes, channels * bytes};
    return Strided{data_of(cursor) + cursor.offset / channels * bytes,
                   cursor.operand->size / channels, bytes};
  });
  run.rows = channels;
  run.columns = count / channels;
  run.row_advance = 1;
  run.column_advance = channels;
  return run;
}

// In video, opaque stays opaque at another depth. A tensor gets the number as it is.
double alpha_factor(const Cursor& input, const Cursor& output) {
  if (output.operand->layout() == nullptr) return 1;
  const auto opaque = [](const Cursor& cursor) { return (1 << cursor.item->encoding.bits) - 1.0; };
  return opaque(output) / opaque(input);
}

// A run for each place in a plane's groups.
std::vector<Run> frame_runs(std::span<const Cursor> inputs, const Cursor& output) {
  std::vector<Run> runs;
  std::size_t first = 0;
  for (std::size_t index = 0; const PlaneSamples& plane : inputs.front().item->planes) {
    const std::size_t group = plane.slots.size();
    for (std::size_t slot = 0; slot < group; ++slot) {
      Run& run = runs.emplace_back(run_over(inputs, output, [&](const Cursor& cursor) {
        const std::size_t bytes = bytes_of(cursor);
        const GstVideoInfo* video = cursor.operand->layout();
        const std::size_t offset =
            video != nullptr ? video->offset[index] : (cursor.offset + first) * bytes;
        const std::size_t stride =
            video != nullptr ? video->stride[index] : plane.columns * group * bytes;
        return Strided{data_of(cursor) + offset + slot * bytes, stride, group * bytes};
      }));
      run.rows = plane.rows;
      run.columns = plane.columns;
      run.first = first + slot;
      run.row_advance = plane.columns * group;
      run.column_advance = group;
      run.channel = plane.slots[slot];
      if (run.channel == PlaneSamples::kPadding || run.channel == GST_VIDEO_COMP_A) {
        run.carry = alpha_factor(inputs.front(), output);
      }
    }
    first += plane.count();
    ++index;
  }
  return runs;
}

}  // namespace

std::vector<Run> runs_of(std::span<const Cursor> inputs, const Cursor& output, std::size_t count) {
  if (!inputs.front().item->planes.empty()) return frame_runs(inputs, output);
  return {std::ranges::any_of(inputs, is_planar) ? channel_run(inputs, output, count)
                                                 : flat_run(inputs, output, count)};
}

}  // namespace cudachunk
