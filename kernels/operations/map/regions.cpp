#include "kernels/operations/map/regions.hpp"

#include <algorithm>

namespace cudachunk::kernels {
namespace {

// Each has at least as many samples as the output beside it.
using Inputs = std::span<const Stretch>;

std::size_t bytes_of(const Stretch& stretch) { return stretch.items.encoding.sample_bytes(); }
bool is_planar(const Stretch& stretch) { return stretch.items.layout->planar; }

template <class Place>
Region region_over(Inputs inputs, const Stretch& output, Place place) {
  Region region{.out = place(output), .first = output.first};
  std::ranges::transform(inputs, std::begin(region.in), place);
  return region;
}

Region flat_region(Inputs inputs, const Stretch& output) {
  Region region = region_over(inputs, output, [](const Stretch& stretch) {
    return Strided{stretch.items.data + stretch.first * bytes_of(stretch), 0, bytes_of(stretch)};
  });
  region.columns = output.count;
  return region;
}

// A row for each channel. Samples are numbered as if interleaved, whatever the chunks' lengths.
Region channel_region(Inputs inputs, const Stretch& output) {
  const std::size_t channels = output.items.channels;
  Region region = region_over(inputs, output, [&](const Stretch& stretch) {
    const Items& items = stretch.items;
    return Strided{items.at(stretch.first / channels, 0), items.channel_stride, items.item_stride};
  });
  region.rows = channels;
  region.columns = output.count / channels;
  region.row_advance = 1;
  region.column_advance = channels;
  return region;
}

// A region for each place in a plane's groups.
void add_frame_regions(Inputs inputs, const Stretch& output, std::vector<Region>& regions) {
  std::size_t first = 0;
  for (std::size_t index = 0; const Layout& plane : inputs.front().items.layout->planes) {
    const std::size_t columns = plane.shape[1];
    const std::size_t group = plane.shape[2];
    for (std::size_t slot = 0; slot < group; ++slot) {
      Region& region =
          regions.emplace_back(region_over(inputs, output, [&](const Stretch& stretch) {
            const std::size_t bytes = bytes_of(stretch);
            const auto& planes = stretch.items.layout->planes;  // A tensor has none, and is dense.
            const std::size_t offset =
                planes.empty() ? (stretch.first + first) * bytes : planes[index].offset;
            const std::size_t stride =
                planes.empty() ? columns * group * bytes : planes[index].row_stride();
            return Strided{stretch.items.data + offset + slot * bytes, stride, group * bytes};
          }));
      region.rows = plane.rows();
      region.columns = columns;
      region.first = first + slot;
      region.row_advance = columns * group;
      region.column_advance = group;
      region.channel = plane.components[slot];
      if (!Layout::is_colour(region.channel))
        region.carry = alpha_factor(*inputs.front().items.layout, *output.items.layout);
    }
    first += plane.samples();
    ++index;
  }
}

}  // namespace

double alpha_factor(const Layout& input, const Layout& output) {
  if (output.media != Media::kVideo) return 1;
  const auto opaque = [](const Layout& frame) { return (1 << frame.encoding.bits) - 1.0; };
  return opaque(output) / opaque(input);
}

// A region ends wherever any input passes from one stretch to its next.
std::vector<Region> regions_of(const Chunk& chunk) {
  const std::size_t samples = chunk.in.count * chunk.in.channels;
  std::vector<Stretch> inputs(1 + chunk.others.size());
  inputs.front() = {chunk.in, 0, samples};
  std::vector<std::size_t> used(chunk.others.size());
  std::vector<Region> regions;
  for (std::size_t done = 0; done < samples;) {
    for (std::size_t other = 0; other < used.size(); ++other) {
      if (inputs[other + 1].count == 0) inputs[other + 1] = chunk.others[other][used[other]++];
    }
    const Stretch output{chunk.out, done, std::ranges::min(inputs, {}, &Stretch::count).count};
    if (chunk.in.layout->media == Media::kVideo) {
      add_frame_regions(inputs, output, regions);
    } else {
      regions.push_back(std::ranges::any_of(inputs, is_planar) ? channel_region(inputs, output)
                                                               : flat_region(inputs, output));
    }
    for (Stretch& input : inputs)
      input = {input.items, input.first + output.count, input.count - output.count};
    done += output.count;
  }
  for (Region& region : regions) region.origin = chunk.first * chunk.in.channels;
  return regions;
}

}  // namespace cudachunk::kernels
