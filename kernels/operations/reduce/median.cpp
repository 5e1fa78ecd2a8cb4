#include <algorithm>
#include <bit>

#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/common/held_items.hpp"
#include "kernels/operations/reduce/reduce.hpp"
#include "kernels/operations/reduce/sorting.hpp"

namespace cudachunk::kernels {
namespace {

constexpr std::size_t kSortedAtOnce = std::size_t{1} << 22;  // Unless one output has more terms.

class Median final : public Operation {
 public:
  Median(Grouping grouping, std::optional<SampleType> type)
      : grouping_{std::move(grouping)}, type_{type} {}

  Plan plan(const Layout& input) override {
    require_real(input, "median");
    Plan plan = grouping_.plan(input, false);
    plan.output = plan.output.with_type(type_.plan(input, float_type_for(input, false), false));
    return plan;
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    device_ = setup.device;
    item_bytes_ = setup.input.bytes;
    if (grouping_.items() != Cadence::kWholeRun) check_fits(grouping_.items());
    type_.prepare(device_);
    held_ = HeldItems{device_};
    keys_ = Workspace{device_};
    scratch_ = Workspace{device_};
    load_jobs<Keying, Middle>(setup.stream);
    // CUB has some kernels for few keys, and others for many.
    for (const std::size_t count : {std::size_t{1}, std::size_t{1} << 16}) {
      auto* keys = keys_.reserve<SortKey>(setup.stream, 2 * count);
      setup.stream.zero(reinterpret_cast<std::byte*>(keys), count * sizeof(SortKey));
      Sorting sorting{keys, keys + count, count, 0, 64};
      sort(setup.stream, sorting);
    }
  }

  // A group that an earlier chunk began is completed among the held items.
  void enqueue(Stream& stream, const Chunk& chunk) override try {
    review();
    const std::uint64_t group = grouping_.items();
    const std::size_t begun = chunk.earlier % group;
    const std::size_t head = begun != 0 ? std::min(group - begun, chunk.in.count) : 0;
    const std::size_t whole = (chunk.in.count - head) / group;
    const std::size_t tail = chunk.in.count - head - whole * group;
    Items out = chunk.out;
    if (head != 0) {
      check_fits(begun + head);
      held_.keep(stream, chunk.in.slice(0, head), begun + head);
    }
    if (head != 0 && begun + head == group) {
      find(stream, held_.before(chunk.in).held, group, out.slice(0, 1));
      out = out.slice(1, whole);
    }
    if (whole != 0) find(stream, chunk.in.at(head, 0), group, out);
    if (tail != 0) held_.keep(stream, chunk.in.slice(chunk.in.count - tail, tail), tail);
  } catch (const OutOfMemory&) {
    refuse(std::min(chunk.earlier + chunk.in.count, grouping_.items()));
  }

  void finish(Stream& stream, const Chunk& chunk) override try {
    find(stream, held_.before(chunk.in).held, chunk.earlier % grouping_.items(), chunk.out);
  } catch (const OutOfMemory&) {
    refuse(chunk.earlier % grouping_.items());
  }

  void review() override { type_.review(); }

 private:
  [[noreturn]] void refuse(std::uint64_t items) const {
    throw UserError{"The median needs its whole group on the device, but " + std::to_string(items) +
                    " items of " + std::to_string(item_bytes_) +
                    " bytes, with room to gather and to sort them, do not fit " + device_->name() +
                    ". Lower items, or crop the input with cudachunkview."};
  }

  // Held items are copied when they outgrow their place, and the keys have two sides.
  void check_fits(std::uint64_t items) const {
    const std::size_t each = 3 * (item_bytes_ + grouping_.rows_per_item() * sizeof(SortKey));
    if (items > device_->memory_bytes() / each) refuse(items);
  }

  // Each of the outputs has so many of the items at `data`.
  void find(Stream& stream, const std::uint8_t* data, std::size_t items, const Items& out) {
    Terms terms = grouping_.terms_of(data, items * out.count, 0);
    terms.group = items * grouping_.rows_per_item();
    const std::size_t all = out.count * terms.columns;
    const std::size_t batch = std::clamp<std::size_t>(kSortedAtOnce / terms.group, 1, all);
    auto* keys = keys_.reserve<SortKey>(stream, 2 * batch * terms.group);
    for (std::size_t first = 0; first < all; first += batch) {
      const std::size_t outputs = std::min(batch, all - first);
      const std::size_t count = outputs * terms.group;
      for_each(stream, count, Keying{terms, Divisor{terms.columns}, Divisor{outputs}, first, keys});
      // A double that a float32 holds has 29 bits to spare.
      const Encoding& encoding = terms.reader.encoding();
      Sorting sorting{keys, keys + count, count,
                      encoding.bytes <= (encoding.is_integer() ? 3 : 4) ? 29 : 0,
                      64 + static_cast<int>(std::bit_width(outputs - 1))};
      sort(stream, sorting);
      for_each(stream, outputs, Middle{sorting.keys, terms.group, first, type_.at(out.data)});
    }
  }

  void sort(Stream& stream, Sorting& job) {
    Kernel kernel{.host = [job] { std::sort(job.keys, job.keys + job.count); }};
    if constexpr (CUDACHUNK_HAVE_CUDA) {
      kernel.cuda = [&](CUstream_st* handle) { return cuda::sort(handle, job); };
      stream.launch({.cuda = kernel.cuda});
      job.scratch = scratch_.reserve<std::byte>(stream, job.scratch_bytes);
    }
    stream.launch(std::move(kernel));
  }

  Grouping grouping_;
  ResultType type_;
  std::shared_ptr<Device> device_;
  std::size_t item_bytes_ = 0;
  HeldItems held_;  // Of a group that is not yet whole.
  Workspace keys_;
  Workspace scratch_;
};

}  // namespace

std::unique_ptr<Operation> make_median(Grouping grouping, std::optional<SampleType> type) {
  return std::make_unique<Median>(std::move(grouping), type);
}

}  // namespace cudachunk::kernels
