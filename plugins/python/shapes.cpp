#include "plugins/python/shapes.hpp"

#include <numeric>
#include <set>

#include "plugins/format/caps.hpp"
#include "plugins/format/layouts.hpp"
#include "plugins/format/output_caps.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk::python {
namespace {

using kernels::parts_of;

// As GStreamer's audio has.
constexpr std::size_t kMostChannels = 64;

// A last group that is short may give one more, or none.
bool follows(Ratio ratio, std::uint64_t given, std::uint64_t count) {
  return count == given * ratio.out / ratio.in || count == parts_of(given * ratio.out, ratio.in);
}

// The K of "one for every K". It must divide all three counts, since otherwise even a full call
// fits several: 4 items for 13 may be one for 3, or for 4.
std::optional<std::uint64_t> decimation_of(std::uint64_t count, std::uint64_t given,
                                           const Grouping& grouping) {
  const std::uint64_t all = std::gcd(grouping.items, std::gcd(grouping.before, grouping.after));
  std::set<std::uint64_t> fitting;
  for (std::uint64_t divisor = 1; divisor * divisor <= all; ++divisor) {
    for (const std::uint64_t each : {divisor, all / divisor}) {
      if (all % divisor == 0 && follows({each, 1}, given, count)) fitting.insert(each);
    }
  }
  return fitting.size() == 1 ? std::optional{*fitting.begin()} : std::nullopt;
}

bool differs_only_in_size(const Layout& frame, Shape shape) {
  if (shape.size() != frame.shape.size()) return false;
  for (const std::size_t axis : {frame.row_axis(), frame.row_axis() + 1})
    shape[axis] = frame.shape[axis];
  return shape == frame.shape;
}

Media media_of(const Layout& item, const ResultKind& kind) {
  if (!kind.ratio) return Media::kTensor;
  const bool fits = item.media == Media::kVideo
                        ? kind.ratio->out == 1 && differs_only_in_size(item, kind.item)
                        : product_of(kind.item) <= kMostChannels;
  return fits ? item.media : Media::kTensor;
}

}  // namespace

Layout given_item(const Layout& input) {
  Layout item = input.array_item();
  if (item.media == Media::kVideo)
    item.type = item.encoding.bytes == 1 ? SampleType::kUint8 : SampleType::kUint16;
  if (!item.type || item.encoding.big_endian) {
    throw FormatError{"A function cannot be given a " + input.name +
                      ", since no array has such samples. Put audioconvert or videoconvert before "
                      "cudaupload, with caps such as audio/x-raw,format=F32LE after it."};
  }
  return item;
}

CapsPtr given_caps(const Layout& item, std::uint64_t count) {
  if (count > G_MAXINT)
    throw FormatError{"A function cannot be given more than 2147483647 items at a time."};
  TensorFormat tensor{.type = item.type.value_or(SampleType::kUint8),
                      .item_dims = {item.shape.begin(), item.shape.end()},
                      .is_stream = false};
  tensor.item_dims.insert(tensor.item_dims.begin(), static_cast<int>(count));
  return to_device_caps(tensor.to_caps().get());
}

kernels::Plan assumed_plan(const Layout& input, const Grouping& grouping) {
  const std::uint64_t group = std::max<std::uint64_t>(grouping.items, 1);
  kernels::Plan plan{.cadence = {.in = group,
                                 .out = group,
                                 .history = grouping.before,
                                 .lookahead = static_cast<std::int64_t>(grouping.after)},
                     .packed_inputs = {input.array_item()}};
  if (input.batched) plan.batch = grouping.items != 0 ? grouping.items : input.shape.front();
  return plan;
}

void complete(Result& result, const Format& input, const Layout& item, const Group& group) {
  Shape& shape = result.shape;
  if (const SampleType given = item.type.value_or(result.type);
      item.is_complex() && item.encoding.is_integer() && result.type == cudachunk::part_of(given) &&
      shape.size() == item.shape.size() + 2 && shape.back() == 2) {
    result.type = given;
    shape.pop_back();
  }
  if (is_framed(unbatched(input)) && group.given.size() == 1 && shape == item.shape)
    shape.insert(shape.begin(), 1);
}

std::optional<Ratio> ratio_of(std::uint64_t count, const Group& group, const Grouping& grouping) {
  const std::uint64_t given = group.given.size();
  if (count == given) return Ratio{};
  // How a stream is cut into chunks must not decide its rate.
  if (grouping.items == 0) return std::nullopt;
  if (count > given && count % given == 0) return Ratio{1, count / given};
  if (const auto fewer = decimation_of(count, given, grouping)) return Ratio{*fewer, 1};
  if (grouping.has_neighbours()) return std::nullopt;
  const std::uint64_t common = std::gcd(given, count);
  return Ratio{given / common, count / common};
}

Interval own_results(std::uint64_t count, const Group& group, const std::optional<Ratio>& ratio) {
  if (!ratio || !follows(*ratio, group.given.size(), count) || group.given.first % ratio->in != 0) {
    throw UserError{
        "The function returned " + std::to_string(count) + " items for " +
        std::to_string(group.given.size()) +
        ", so those of the neighbours cannot be told from the others. With before or after, it "
        "must return as many as it gets. Or set items, and return K for each, or one for every K, "
        "where K divides items, before and after."};
  }
  const auto place = [&](std::uint64_t item) {
    return std::min(parts_of((item - group.given.first) * ratio->out, ratio->in), count);
  };
  return {place(group.own.first), place(group.own.end)};
}

CapsPtr result_caps(GstCaps* input, const Layout& item, const ResultKind& kind) {
  const Ratio ratio = kind.ratio.value_or(Ratio{});
  kernels::Plan plan{.output = Layout::dense(kind.type, kind.item, media_of(item, kind)),
                     .cadence = {.in = ratio.in, .out = ratio.out},
                     .packed_inputs = {item},
                     .selects = !kind.ratio,
                     .batch = kind.batch};
  // Video of 10 bits stays so, though it has been in an array of 16.
  if (kind.type == item.type) plan.output.encoding = item.encoding;
  if (kind.item == item.shape) plan.output.spectrum = item.spectrum;
  return output_caps(input, parse_format(input), plan);
}

}  // namespace cudachunk::python
