#include "kernels/operations/select/select.hpp"

#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/common/rearrange.hpp"
#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/select/listing.hpp"

namespace cudachunk::kernels {
namespace {

// A map that gives a byte of 1 or 0. The comparison keeps a fraction from being rounded to 0.
MapOptions as_flags(MapOptions options) {
  using Kind = expression::Node::Kind;
  expression::Tree& tree = options.tree;
  const std::size_t root = tree.size() - 1;
  tree.push_back({.kind = Kind::kNumber, .column = 1});
  tree.push_back(
      {.kind = Kind::kOperator, .column = 1, .text = "!=", .operands = {root, root + 1}});
  options.type = SampleType::kUint8;
  options.needs_arrays = true;
  return options;
}

class Select final : public Operation {
 public:
  explicit Select(MapOptions condition) : map_{as_flags(std::move(condition))} {}

  Plan plan(const Layout& input) override {
    // As a tensor, because a map would pass the alpha of video by.
    const Layout item = array_of(input);
    const Layout samples{
        .encoding = item.encoding, .shape = item.shape, .rate = input.rate, .name = item.name};
    const Plan flagging = map_.plan(samples.packed());
    flag_layout_ = flagging.output;
    listing_ = {.encoding = item.encoding, .axes = static_cast<int>(item.shape.size())};
    std::ranges::transform(item.shape, listing_.extents.begin(),
                           [](std::size_t extent) { return Divisor{extent}; });
    return {.output =
                Layout::dense(SampleType::kFloat64, {item.shape.size() + 1 + item.encoding.parts}),
            .cadence = flagging.cadence,
            .packed_inputs = {item},
            .selects = true};
  }

  void prepare(const Setup& setup) override {
    map_.prepare({setup.device, setup.stream, setup.input, flag_layout_, setup.compile});
    for (Workspace* space : {&flags_, &samples_, &places_, &scratch_})
      *space = Workspace{setup.device};
    found_ =
        std::make_unique<Block>(Placement{setup.device}, Space::kPinned, sizeof(std::uint64_t));
    load_jobs<Listing>(setup.stream);
  }

  // The samples are copied aside, because the input is gone by the time that the rows are written.
  void enqueue(Stream& stream, const Chunk& chunk) override {
    if (chunk.out.count == 0) return;
    const std::size_t count = chunk.out.count * chunk.in.channels;
    Chunk flagging = chunk;
    flagging.out.data = flags_.reserve<std::uint8_t>(stream, count);
    map_.enqueue(stream, flagging);
    find(stream, flagging.out.data, count);

    const std::size_t bytes = chunk.in.channels * chunk.in.encoding.sample_bytes();
    auto* copy = samples_.reserve<std::uint8_t>(stream, chunk.out.count * bytes);
    const std::size_t held =
        chunk.start < 0 ? std::min<std::size_t>(-chunk.start, chunk.out.count) : 0;
    if (held != 0)
      copy_items(stream, chunk.in.held_items().slice(chunk.in.held_count + chunk.start, held),
                 copy);
    if (held != chunk.out.count)
      copy_items(stream, chunk.in.slice(chunk.start + held, chunk.out.count - held),
                 copy + held * bytes);
    listing_.samples = copy;
    listing_.first = chunk.first + chunk.start;
  }

  std::size_t selected() const override { return load<std::uint64_t>(found_->data()); }

  void write_selected(Stream& stream, const Items& out) override {
    listing_.rows = out.as<double>();
    for_each(stream, out.count, listing_);
  }

 private:
  void find(Stream& stream, const std::uint8_t* flags, std::size_t count) {
    auto* places = places_.reserve<std::uint64_t>(stream, count + 1);
    Finding job{flags, count, places, places + count};
    Kernel kernel{.host = [job] {
      *job.found = 0;
      for (std::size_t n = 0; n < job.count; ++n) {
        if (job.flags[n] != 0) job.places[(*job.found)++] = n;
      }
    }};
    if constexpr (CUDACHUNK_HAVE_CUDA) {
      kernel.cuda = [&](CUstream_st* handle) { return cuda::find(handle, job); };
      stream.launch({.cuda = kernel.cuda, .host = [] {}});
      job.scratch = scratch_.reserve<std::byte>(stream, job.scratch_bytes);
    }
    stream.launch(std::move(kernel));
    stream.copy(found_->data(), reinterpret_cast<const std::byte*>(job.found), sizeof *job.found);
    listing_.places = places;
  }

  Map map_;
  Layout flag_layout_;
  Listing listing_;
  Workspace flags_;
  Workspace samples_;
  Workspace places_;
  Workspace scratch_;
  std::unique_ptr<Block> found_;
};

}  // namespace

std::unique_ptr<Operation> make_select(MapOptions condition) {
  return std::make_unique<Select>(std::move(condition));
}

}  // namespace cudachunk::kernels
