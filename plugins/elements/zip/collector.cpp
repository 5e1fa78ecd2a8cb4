#include "plugins/elements/zip/collector.hpp"

#include <algorithm>
#include <ranges>

#include "kernels/runtime/block_pool.hpp"
#include "plugins/format/layouts.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/stream/metadata.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {
namespace {

constexpr std::chrono::seconds kStall{1};

std::string describe(unsigned number) {
  return "sink_" + std::to_string(number) + " (" + name_of_input(number) + ")";
}

bool is_caps(const EventPtr& event) {
  return event && GST_EVENT_TYPE(event.get()) == GST_EVENT_CAPS;
}

CapsPtr caps_of(const EventPtr& event) {
  GstCaps* caps = nullptr;
  gst_event_parse_caps(event.get(), &caps);
  return CapsPtr{gst_caps_ref(caps)};
}

}  // namespace

std::string name_of_input(unsigned number) { return {static_cast<char>('a' + number)}; }

std::size_t Collector::Input::buffers() const {
  return std::ranges::count_if(queue, [](const Entry& entry) { return entry.buffer != nullptr; });
}

void Collector::Input::drop_buffers() {
  std::erase_if(queue, [](const Entry& entry) { return entry.buffer != nullptr; });
}

std::size_t Collector::Entry::left_for(const Side& lead) const {
  const std::size_t own = samples - taken;
  return own != 0 && side->pairs_by_item(lead) ? own / side->item_samples * lead.item_samples : own;
}

std::size_t Collector::Input::samples_for(const Side& lead) const {
  std::size_t sum = 0;
  for (const Entry& entry : queue) sum += entry.left_for(lead);
  return sum;
}

// However short a chunk is, it takes up a block.
std::size_t Collector::Input::bytes() const {
  std::size_t sum = 0;
  for (const Entry& entry : queue)
    sum += entry.buffer ? std::max(gst_buffer_get_size(entry.buffer.get()), kLeastBlockBytes) : 0;
  return sum;
}

void Collector::Input::fail(std::string cause) {
  error = std::move(cause);
  end.reset(gst_event_new_eos());
}

void Collector::Input::require_same_caps(const Entry& head, unsigned number) {
  auto entry = queue.begin();
  for (std::size_t covered = 0; entry != queue.end() && entry->buffer; ++entry) {
    covered += entry->left_for(*head.side);
    if (covered >= head.samples) return;
  }
  const auto is_buffer = [](const Entry& later) { return later.buffer != nullptr; };
  if (std::none_of(entry, queue.end(), is_buffer)) return;
  queue.erase(std::remove_if(entry, queue.end(), is_buffer), queue.end());
  fail("The caps of " + describe(number) +
       " changed in the middle of the first input's chunk. Inputs must change their caps at the "
       "same sample.");
}

std::vector<Collector::Piece> Collector::Input::cut(std::size_t count, const Side& lead) {
  std::vector<Piece> pieces;
  while (count != 0) {
    Entry& entry = queue.front();
    std::size_t length = std::min(count, entry.left_for(lead));
    count -= length;
    if (entry.side->pairs_by_item(lead))
      length = length / lead.item_samples * entry.side->item_samples;
    pieces.push_back({BufferPtr{gst_buffer_ref(entry.buffer.get())}, entry.taken, length});
    entry.taken += length;
    if (entry.taken == entry.samples) queue.pop_front();
  }
  return pieces;
}

auto Collector::others() {
  return std::ranges::subrange{std::next(inputs_.begin()), inputs_.end()};
}

// Whether the next step waits for more of this input.
bool Collector::holds_up(const Input& input) const {
  const auto& queue = inputs_.begin()->second.queue;
  const auto next =
      std::ranges::find_if(queue, [](const Entry& entry) { return entry.buffer != nullptr; });
  if (input.end) return false;
  return &input.queue == &queue
             ? next == queue.end()
             : next != queue.end() && input.samples_for(*next->side) < next->samples;
}

// An input gets this far ahead only if it shares its source with one that is behind. A few buffers
// are always allowed, however large they are.
void Collector::check_ahead(const Input& input, unsigned number) {
  if (input.buffers() <= 2 * kDefaultDepth || input.bytes() <= most_bytes_ || holds_up(input))
    return;
  overflow_ =
      describe(number) + " is more than max-size-bytes=" + std::to_string(most_bytes_) +
      " ahead of another input. The branches of a tee must give equally many samples, so none may "
      "decimate or reduce alone. If one only lags, raise max-size-bytes.";
}

// Pads and states

std::optional<unsigned> Collector::reserve(std::optional<unsigned> number) {
  const std::scoped_lock lock{mutex_};
  unsigned lowest = 0;
  while (inputs_.contains(lowest)) ++lowest;
  const unsigned chosen = number.value_or(lowest);
  return !running_ && inputs_.try_emplace(chosen).second ? std::optional{chosen} : std::nullopt;
}

void Collector::remove(unsigned number) {
  const std::scoped_lock lock{mutex_};
  Input& input = inputs_.at(number);
  input.removed = true;
  if (!input.end) input.end.reset(gst_event_new_eos());
  if (!running_) inputs_.erase(number);
  changed_.notify_all();
}

std::vector<unsigned> Collector::numbers() const {
  const std::scoped_lock lock{mutex_};
  const auto keys = std::views::keys(inputs_);
  return {keys.begin(), keys.end()};
}

std::size_t Collector::sample_bytes(unsigned number) const {
  const std::scoped_lock lock{mutex_};
  const auto input = inputs_.find(number);
  const auto side = input != inputs_.end() ? input->second.arriving : nullptr;
  return side ? side->layout.encoding.sample_bytes() : 0;
}

void Collector::start(std::size_t most_bytes) {
  const std::scoped_lock lock{mutex_};
  most_bytes_ = most_bytes;
  running_ = true;
}

void Collector::stop() {
  const std::scoped_lock lock{mutex_};
  std::erase_if(inputs_, [](const auto& entry) { return entry.second.removed; });
  for (auto& [number, input] : inputs_) input = Input{};
  running_ = stepping_ = ended_ = caps_changed_ = false;
  common_ = 0;
  overflow_.clear();
  segment_.reset();
  flow_ = GST_FLOW_OK;
}

void Collector::set_flushing(unsigned number, bool flushing) {
  const std::scoped_lock lock{mutex_};
  Input& input = inputs_.at(number);
  input.flushing = flushing;
  changed_.notify_all();
  if (flushing) return;
  std::erase_if(input.queue, [](const Entry& entry) {
    return !entry.event || !outlasts_flush(entry.event.get());
  });
  input.end.reset();
  input.failing = false;
  input.error.clear();
  overflow_.clear();
  if (number == inputs_.begin()->first) segment_.reset();
  flow_ = GST_FLOW_OK;
}

bool Collector::any_flushing() const {
  const std::scoped_lock lock{mutex_};
  return std::ranges::any_of(
      inputs_, [](const auto& entry) { return entry.second.flushing && !entry.second.removed; });
}

void Collector::resume() {
  const std::scoped_lock lock{mutex_};
  if (segment_) inputs_.begin()->second.queue.push_front({.event = std::move(segment_)});
  stepping_ = ended_ = false;
  common_ = 0;
  changed_.notify_all();
}

void Collector::set_flow(GstFlowReturn flow) {
  const std::scoped_lock lock{mutex_};
  flow_ = flow;
  if (!refuses()) return;
  for (auto& [number, input] : inputs_) input.drop_buffers();
  changed_.notify_all();
}

void Collector::wake() {
  const std::scoped_lock lock{mutex_};
  changed_.notify_all();
}

// Adding

GstFlowReturn Collector::add(unsigned number, BufferPtr buffer) {
  std::unique_lock lock{mutex_};
  Input& input = inputs_.at(number);
  const Input& lead = inputs_.begin()->second;
  // However finely an input is cut, it must be able to cover the lead's next buffer. And behind a
  // tee, the input that is awaited may come only once this call has returned: certainly if it has
  // the same thread, and most likely if it has been missing for long.
  const auto awaits_us = [&](const auto& entry) {
    const Input& other = entry.second;
    return (other.feeder == input.feeder || (input.has_stalled && other.stream == input.stream)) &&
           holds_up(other);
  };
  const auto may_go_on = [&] {
    // After an overflow the task has all that it needs, and the error must come before our result.
    return input.flushing || refuses() ||
           (overflow_.empty() &&
            (input.buffers() < kDefaultDepth || std::ranges::any_of(inputs_, awaits_us)));
  };
  if (!changed_.wait_for(lock, kStall, may_go_on)) {
    input.has_stalled = true;
    changed_.wait(lock, may_go_on);
  }
  if (input.flushing) return GST_FLOW_FLUSHING;
  if (refuses()) return flow_;
  if (!input.error.empty()) return flow_;
  if (!input.arriving) return GST_FLOW_NOT_NEGOTIATED;

  // A buffer that does not fit its caps is refused once it is taken.
  const std::size_t size = gst_buffer_get_size(buffer.get());
  const Format format = unbatched(input.arriving->format);
  const std::size_t items =
      std::max<std::size_t>(is_framed(format) ? 1 : size / unit_bytes(format), 1);
  if (size != 0 || &input == &lead) {
    input.queue.push_back({.buffer = std::move(buffer),
                           .side = input.arriving,
                           .samples = size != 0 ? items * input.arriving->item_samples : 0});
    check_ahead(input, number);
  }
  changed_.notify_all();
  return flow_;
}

void Collector::add(unsigned number, EventPtr event) {
  const std::scoped_lock lock{mutex_};
  Input& input = inputs_.at(number);
  const bool leads = number == inputs_.begin()->first;
  changed_.notify_all();
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_EOS) {
    input.end = std::move(event);
    return;
  }
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_STREAM_START && ended_) {
    input.end.reset();
    ended_ =
        std::ranges::any_of(inputs_, [](const auto& entry) { return entry.second.end != nullptr; });
  }
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_STREAM_START)
    input.stream = gst_event_get_seqnum(event.get());
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_SEGMENT) input.feeder = std::this_thread::get_id();
  if (is_caps(event)) {
    CapsPtr caps = caps_of(event);
    if (input.arriving_caps && gst_caps_is_equal(caps.get(), input.arriving_caps.get())) return;
    try {
      const Format format = parse_format(caps.get());
      // Only the lead's batches cut the output. Of the others, the frames count.
      if (!leads && input.arriving && have_same_frames(input.arriving->format, format)) return;
      input.arriving =
          std::make_shared<Side>(format, input.arriving ? input.arriving->length : std::nullopt);
    } catch (const FormatError& error) {
      input.fail(error.what());
      return;
    }
    input.arriving_caps = std::move(caps);
  }
  if (const auto shard = Shard::from_event(event.get()); shard && input.arriving) {
    input.arriving = std::make_shared<Side>(
        input.arriving->format, shard->whole ? std::optional{shard->whole->items} : std::nullopt);
  }
  if (leads || is_caps(event)) input.queue.push_back({.event = std::move(event)});
}

bool Collector::drain(unsigned number, bool failing) {
  std::unique_lock lock{mutex_};
  Input& input = inputs_.at(number);
  if (failing) {
    input.failing = true;
    input.end.reset(gst_event_new_eos());
    changed_.notify_all();
  }
  changed_.wait(lock, [&] {
    return input.flushing || refuses() ||
           (!stepping_ && (input.buffers() == 0 || holds_up(input) || ended_));
  });
  return !input.flushing && !refuses();
}

// Taking

std::optional<Collector::Step> Collector::take(const Interrupt& interrupt) {
  std::unique_lock lock{mutex_};
  stepping_ = false;
  std::optional<Step> step;
  while (!interrupt.raised() && !step) {
    step = next_step();
    if (!step && !overflow_.empty() && !ended_) step = finish(EventPtr{gst_event_new_eos()}, "");
    changed_.notify_all();
    if (!step) changed_.wait(lock);
  }
  stepping_ = step.has_value();
  return step;
}

std::optional<Collector::Step> Collector::next_step() {
  if (ended_) return std::nullopt;
  for (auto& [number, input] : others()) {
    for (; !input.queue.empty() && input.queue.front().event; input.queue.pop_front()) {
      input.caps = caps_of(input.queue.front().event);
      caps_changed_ = true;
    }
  }
  Input& lead = inputs_.begin()->second;
  if (lead.queue.empty()) return lead.end ? end_step() : std::nullopt;
  Entry& head = lead.queue.front();
  if (is_caps(head.event) || (head.buffer && caps_changed_)) return caps_step();
  if (head.buffer) return buffer_step();
  Step step{.event = std::move(head.event)};
  lead.queue.pop_front();
  if (GST_EVENT_TYPE(step.event.get()) == GST_EVENT_SEGMENT)
    segment_.reset(gst_event_ref(step.event.get()));
  return step;
}

std::shared_ptr<const Side> Collector::next_side(const Input& input) {
  for (const Entry& entry : input.queue) {
    if (entry.buffer) return entry.side;
  }
  return input.arriving;
}

// Only an input's next buffer shows that it has no further caps to come at this sample.
std::optional<Collector::Step> Collector::caps_step() {
  Step step;
  for (auto& [number, input] : others()) {
    if (input.queue.empty() && !input.end) return std::nullopt;
    if (!input.caps) {
      if (input.error.empty()) input.fail(describe(number) + " ended before it had caps.");
      return finish(EventPtr{gst_event_new_eos()}, "");
    }
    step.caps.emplace_back(gst_caps_ref(input.caps.get()));
    step.sides.push_back(*next_side(input));
  }
  Input& lead = inputs_.begin()->second;
  if (lead.buffers() == 0 && !lead.end) return std::nullopt;
  for (auto entry = lead.queue.begin(); entry != lead.queue.end() && !entry->buffer;) {
    if (is_caps(entry->event)) lead.caps = caps_of(entry->event);
    entry = is_caps(entry->event) ? lead.queue.erase(entry) : std::next(entry);
  }
  step.event.reset(gst_event_new_caps(lead.caps.get()));
  step.sides.insert(step.sides.begin(), *next_side(lead));
  caps_changed_ = false;
  return step;
}

std::optional<Collector::Step> Collector::buffer_step() {
  auto& [lead_number, lead] = *inputs_.begin();
  Entry& head = lead.queue.front();
  std::size_t count = head.samples;
  unsigned shortest = lead_number;
  for (auto& [number, input] : others()) {
    input.require_same_caps(head, number);
    const std::size_t available = input.samples_for(*head.side);
    if (available < head.samples && !input.end) return std::nullopt;
    if (available < count) std::tie(count, shortest) = std::pair{available, number};
  }
  if (count != head.samples) count -= count % head.side->layout.samples();
  if (head.taken != 0 || (count == 0 && head.samples != 0)) return unequal(lead_number, shortest);

  Step step{.buffer = BufferPtr{gst_buffer_ref(head.buffer.get())}, .samples = count};
  for (auto& [number, input] : others()) step.pieces.push_back(input.cut(count, *head.side));
  common_ += count;
  head.taken = count;
  if (count == head.samples) lead.queue.pop_front();
  return step;
}

std::optional<Collector::Step> Collector::end_step() {
  auto& [lead_number, lead] = *inputs_.begin();
  bool all_ended = true;
  for (auto& [number, input] : others()) {
    if (input.buffers() != 0) return unequal(number, lead_number);
    all_ended = all_ended && input.end;
  }
  if (!all_ended) return std::nullopt;
  return finish(EventPtr{gst_event_ref(lead.end.get())}, "");
}

std::optional<Collector::Step> Collector::unequal(unsigned longer, unsigned shorter) {
  const auto& few = inputs_.at(shorter).arriving;
  const auto& many = inputs_.at(longer).arriving;
  const bool may_mean_items = few && many && few->is_plain() && many->item_samples > 1;
  return finish(EventPtr{gst_event_new_eos()},
                "The inputs differ in length: " + describe(longer) + " is longer than " +
                    describe(shorter) + ". The " + std::to_string(common_) +
                    " samples that they have in common were "
                    "delivered. Set shortest=true to end there without an error." +
                    (may_mean_items ? " If each of its samples is for a whole item, put "
                                      "cudachunkview reshape=1 after the shorter."
                                    : ""));
}

std::optional<Collector::Step> Collector::finish(EventPtr end, std::string surplus) {
  ended_ = true;
  if (std::ranges::any_of(inputs_, [](const auto& entry) { return entry.second.failing; }))
    return std::nullopt;
  Step step{.event = std::move(end), .surplus = std::move(surplus), .error = overflow_};
  for (const auto& [number, input] : inputs_) {
    if (step.error.empty()) step.error = input.error;
  }
  return step;
}

}  // namespace cudachunk
