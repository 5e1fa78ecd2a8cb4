#include <algorithm>
#include <charconv>
#include <list>
#include <mutex>

#include "plugins/elements/map/map_settings.hpp"
#include "plugins/elements/zip/collector.hpp"
#include "plugins/elements/zip/zipped_shards.hpp"
#include "plugins/stage/shard_planning.hpp"
#include "plugins/stream/ending.hpp"
#include "plugins/stream/eos_cause.hpp"
#include "plugins/stream/negotiation.hpp"
#include "plugins/stream/segments.hpp"
#include "plugins/stream/trim.hpp"

namespace cudachunk {
namespace {

constexpr std::string_view kPadPrefix = "sink_";

unsigned number_in(std::string_view pad_name) {
  unsigned number = kernels::kMostInputs;
  if (pad_name.starts_with(kPadPrefix))
    std::from_chars(pad_name.begin() + kPadPrefix.size(), pad_name.end(), number);
  return number;
}

unsigned number_of(GstPad* pad) { return number_in(GST_PAD_NAME(pad)); }
std::string pad_name(unsigned number) { return std::string{kPadPrefix} + std::to_string(number); }

bool is_flushing_seek(GstEvent* seek) {
  GstSeekFlags flags{};
  gst_event_parse_seek(seek, nullptr, nullptr, &flags, nullptr, nullptr, nullptr, nullptr);
  return (flags & GST_SEEK_FLAG_FLUSH) != 0;
}

struct ZipSettings : MapSettings {
  using Self = ZipSettings;
  static constexpr ElementInfo kInfo{
      .type_name = "GstCudaChunkZip",
      .long_name = "CUDA chunk zip",
      .classification = "Filter/Effect/Hardware",
      .description = "Computes an expression of the samples of several inputs, on the GPU",
      .several_inputs = true};

  static Properties<Self> properties() {
    Properties<Self> all = MapSettings::properties<Self>();
    all.emplace_back("shortest", &Self::shortest, Mutability::kPlaying,
                     "Ends with the shortest input, as live sources need, rather than with an "
                     "error if the lengths differ");
    all.emplace_back("max-size-bytes", &Self::max_size_bytes, Mutability::kAtStart,
                     "Most that is held of an input that cannot be made to wait, as after a tee",
                     Range{1, kMostItemBytes, "1 byte to 1 TiB"});
    return all;
  }

  bool shortest = false;
  std::uint64_t max_size_bytes = std::uint64_t{256} << 20;
};

// The pads' threads only fill the collector. The task takes its steps, and is the streaming thread
// of the stage.
class Zip final : public ComputeElement<ZipSettings> {
 public:
  explicit Zip(GstElement* element) : ComputeElement{element, Task::kOwn} {}

  GstPad* request_pad(const char* name) noexcept {
    const bool named = name != nullptr && std::string_view{name} != "sink_%u";
    const auto number = collector_.reserve(named ? std::optional{number_in(name)} : std::nullopt);
    if (!number || *number >= kernels::kMostInputs) {
      GST_CAT_ERROR_OBJECT(log_category(), element(),
                           "Pads are sink_0 to sink_7, requested before the start");
      if (number) collector_.remove(*number);
      return nullptr;
    }
    GstPad* pad = gst_pad_new_from_template(gst_element_get_pad_template(element(), "sink_%u"),
                                            pad_name(*number).c_str());
    const GstPadActivateModeFunction on_activate =
        [](GstPad* which, GstObject* parent, GstPadMode mode, gboolean active) -> gboolean {
      static_cast<Zip&>(of(GST_ELEMENT(parent))).collector_.set_flushing(number_of(which), !active);
      return mode == GST_PAD_MODE_PUSH;
    };
    gst_pad_set_activatemode_function(pad, on_activate);
    add_pad(pad);
    return pad;
  }

  void release_pad(GstPad* pad) noexcept {
    gst_pad_set_active(pad, FALSE);
    collector_.remove(number_of(pad));
    gst_element_remove_pad(element(), pad);
  }

  Demand demand_of(GstPad* pad, const Outline& input) override {
    const auto pads = input_pads();
    const auto shards = ZippedShards::before(pads);
    if (!shards) return {input.shard.share()};
    const auto n = std::ranges::find(pads, pad, &ObjectPtr<GstPad>::get) - pads.begin();
    return {shards->items_of(n, ComputeStage::demand_of(pad, shards->lead()).items)};
  }

  std::optional<Outline> outline() override {
    const auto shards = ZippedShards::before(input_pads());
    return shards ? outline_after(shards->lead()) : std::nullopt;
  }

 private:
  [[nodiscard]] std::vector<ObjectPtr<GstPad>> input_pads() const {
    std::vector<ObjectPtr<GstPad>> pads;
    for (const unsigned number : collector_.numbers())
      pads.emplace_back(gst_element_get_static_pad(element(), pad_name(number).c_str()));
    return pads;
  }

  [[nodiscard]] std::vector<std::string> input_names() const {
    std::vector<std::string> names;
    std::ranges::transform(collector_.numbers(), std::back_inserter(names), name_of_input);
    return names;
  }

  void start() override {
    collector_.start(checked_settings().max_size_bytes);
    eos_cause_.emplace(element());
    ComputeStage::start();
    for (std::size_t other = 1; other < collector_.numbers().size(); ++other)
      other_inputs_.emplace_back(element());
  }

  std::unique_ptr<kernels::Operation> make_operation() override {
    std::vector<std::string> names = input_names();
    if (names.empty())
      throw SettingsError{"There are no inputs. Link each from a cudaupload to a pad sink_%u."};
    return Settings::make_operation(*this, std::move(names));
  }

  void stop() noexcept override {
    {
      const std::scoped_lock lock{flush_mutex_};  // A seek may be under way.
      collector_.stop();
      flushing_ = false;
      flush_stop_.reset();
    }
    step_ = {};
    other_inputs_.clear();
    sides_.clear();
    trims_ = {};
    starts_.clear();
    eos_cause_.reset();
    ComputeStage::stop();
  }

  [[nodiscard]] kernels::Plan plan_with(kernels::Operation& operation, const Layout& lead,
                                        std::span<const Side> sides) const {
    const std::vector<std::string> names = input_names();
    std::vector<kernels::OtherInput> others;
    for (const Side& other : sides.subspan(1)) {
      others.push_back({other.layout, other.pairs_by_item(sides.front())});
      check_lines_up(sides.front(), other, names.front(), names.at(others.size()));
    }
    auto& map = static_cast<kernels::Map&>(operation);
    map.set_other_inputs(std::move(others));
    return map.plan(lead);
  }

  kernels::Plan make_plan(kernels::Operation& operation, const Layout& lead) override {
    return plan_with(operation, lead, sides_);
  }

  kernels::Plan plan_ahead(kernels::Operation& operation, const Layout& lead) override {
    const auto shards = ZippedShards::before(input_pads());
    if (!shards) throw FormatError{"The inputs are not known in advance."};
    return plan_with(operation, lead, shards->sides());
  }

  // The pads' threads

  GstFlowReturn receive(GstPad* pad, BufferPtr buffer) override {
    buffer = trims_.at(number_of(pad)).cut(std::move(buffer));
    return buffer ? collector_.add(number_of(pad), std::move(buffer)) : GST_FLOW_OK;
  }

  // Branches of a tee bring what any of them needs, so each input is cut to what goes with the
  // rest.
  EventPtr narrow(GstPad* pad, Shard shard) {
    const CapsPtr caps{gst_pad_get_current_caps(pad)};
    if (!caps) return shard.to_event();
    if (shard.is_part()) {
      const Interval wanted = demand_of(pad, {nullptr, shard}).items;
      shard = trims_.at(number_of(pad)).narrow(shard, wanted);
    }
    starts_.note(number_of(pad), parse_format(caps.get()), shard);
    return shard.to_event();
  }

  bool receive(GstPad* pad, EventPtr event) override {
    const GstEventType type = GST_EVENT_TYPE(event.get());
    if (pad == src_pad())
      return type == GST_EVENT_SEEK ? seek(event.get())
                                    : ComputeStage::receive(pad, std::move(event));
    if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP) {
      flush(number_of(pad), std::move(event));
    } else if (GST_EVENT_IS_SERIALIZED(event.get())) {
      const auto shard = shard_arriving(pad, event.get());
      collector_.add(number_of(pad), shard ? narrow(pad, *shard)
                                           : trims_.at(number_of(pad)).note(std::move(event)));
    } else {
      return take(std::move(event));
    }
    return true;
  }

  // Downstream gets one flush, from the first input's start to the last one's stop.
  void flush(unsigned number, EventPtr event) {
    const bool starts = GST_EVENT_TYPE(event.get()) == GST_EVENT_FLUSH_START;
    const std::scoped_lock lock{flush_mutex_};
    collector_.set_flushing(number, starts);
    if (!flushing_.exchange(true))
      take(starts ? std::move(event) : EventPtr{gst_event_new_flush_start()});
    if (!starts) flush_stop_ = std::move(event);
    end_flush();
  }

  void end_flush() {
    if (!flush_stop_ || seeks_ != 0 || collector_.any_flushing()) return;
    flushing_ = false;
    collector_.resume();
    take(std::move(flush_stop_));
  }

  // The inputs seek one after the other. Until all have, new data must not meet old.
  bool seek(GstEvent* event) {
    if (!is_flushing_seek(event)) return false;  // Each input would jump at another sample.
    std::unique_lock lock{flush_mutex_};
    ++seeks_;
    lock.unlock();
    std::vector<bool> results;
    const auto numbers = collector_.numbers();
    for (const unsigned number : numbers) {
      const ObjectPtr<GstPad> pad{gst_element_get_static_pad(element(), pad_name(number).c_str())};
      EventPtr own = rescale_seek(event, collector_.sample_bytes(numbers.front()),
                                  collector_.sample_bytes(number));
      if (pad) results.push_back(gst_pad_push_event(pad.get(), own.release()) != FALSE);
    }
    lock.lock();
    --seeks_;
    const auto sought = std::ranges::count(results, true);
    end_flush();
    lock.unlock();
    if (sought == 0 || sought == std::ssize(results)) return sought != 0;
    throw FormatError{"Only some of the inputs could seek, so they no longer line up."};
  }

  bool query(GstPad* pad, GstQuery* query) override {
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) return answer_caps(pad, query);
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) {
      foreign::declare_needs(query, 2 * kDefaultDepth);  // Those waiting, and those in flight.
      return pad != src_pad();
    }
    if (pad == src_pad() || !GST_QUERY_IS_SERIALIZED(query))
      return ComputeElement::query(pad, query);
    return collector_.drain(number_of(pad), precedes_error(query)) &&
           gst_pad_peer_query(src_pad(), query);
  }

  // Only the lead is bound by downstream. The others prefer the same caps.
  bool answer_caps(GstPad* pad, GstQuery* query) const {
    const auto numbers = collector_.numbers();
    const ObjectPtr<GstPad> lead{
        numbers.empty() ? nullptr
                        : gst_element_get_static_pad(element(), pad_name(numbers.front()).c_str())};
    if (!lead) return gst_pad_query_default(pad, GST_OBJECT(element()), query) != FALSE;
    const bool free = pad != src_pad() && pad != lead.get();
    answer_caps_query(
        element(), query, pad, pad == src_pad() ? lead.get() : src_pad(),
        [&](GstPadDirection direction, GstCaps* caps) {
          return union_of(transform_caps(direction, caps),
                          free ? sink_caps() : CapsPtr{gst_caps_new_empty()});
        },
        free ? "free" : "bound");
    return true;
  }

  void wake() noexcept override {
    if (failed() && !flushing_) collector_.set_flow(GST_FLOW_ERROR);
    collector_.wake();
  }

  // The task

  void iterate() override {
    auto step = collector_.take(interrupt());
    if (!step) return;
    step_ = std::move(*step);
    if (step_.event) {
      if (!step_.sides.empty()) take_sides();
      take(std::move(step_.event));
    } else {
      const GstFlowReturn flow = take(cut_to(std::move(step_.buffer), step_.samples));
      // The inputs may have ended, and could then not report it.
      if (flow == GST_FLOW_NOT_NEGOTIATED) GST_ELEMENT_FLOW_ERROR(element(), flow);
      if (!interrupt().raised()) collector_.set_flow(flow);
    }
    step_ = {};
  }

  // The batches of the other inputs are read as streams of their frames, of which they may have any
  // number.
  void take_sides() {
    sides_ = std::move(step_.sides);
    for (std::size_t n = 0; DeviceInput & other : other_inputs_) {
      CapsPtr caps = std::move(step_.caps[n]);
      if (const Side& side = sides_[++n]; side.layout.batched)
        caps = to_device_caps(std::get<TensorFormat>(side.format).frames().to_caps().get());
      if (!other.has_caps(caps.get())) invalidate_plan();
      other.set_caps(caps.get());
    }
  }

  // The work is cut short by others(); this is what the buffer says about its length.
  BufferPtr cut_to(BufferPtr buffer, std::size_t samples) {
    const Layout& item = *input().layout();
    const std::size_t whole =
        is_framed(input().format()) ? 1 : gst_buffer_get_size(buffer.get()) / item.bytes;
    items_.reset();
    if (samples == 0 || samples >= whole * item.samples()) return buffer;
    items_ = samples / item.samples();
    buffer.reset(gst_buffer_make_writable(buffer.release()));
    if (GST_BUFFER_DURATION_IS_VALID(buffer.get()))
      buffer->duration = gst_util_uint64_scale(buffer->duration, *items_, whole);
    buffer->offset = buffer->offset_end = GST_BUFFER_OFFSET_NONE;
    return buffer;
  }

  bool stream_event(EventPtr event) override {
    if (!step_.error.empty()) throw FormatError{step_.error};
    if (!step_.surplus.empty()) {
      if (!settings().shortest) {
        if (!eos_cause_ || !eos_cause_->is_application()) throw FormatError{step_.surplus};
        warn_user(
            "The application ended the stream where the inputs were not equally long. What "
            "only some of them had is left out.");
      }
      collector_.set_flow(GST_FLOW_EOS);
    }
    // The output is as long as all inputs are.
    if (auto shard = Shard::from_event(event.get()); shard && shard->whole) {
      const auto shards = ZippedShards::before(input_pads());
      shard->whole = shards ? shards->lead().shard.whole : std::nullopt;
      if (shard->whole) shard->items = shard->items.within({0, shard->whole->items});
      event = shard->to_event();
    }
    return ComputeStage::stream_event(std::move(event));
  }

  Others others(Lane& lane) override {
    Others found{.items = items_};
    for (auto other = other_inputs_.begin(); auto& pieces : step_.pieces) {
      auto& stretches = found.stretches.emplace_back();
      for (Collector::Piece& piece : pieces) {
        const Operand chunk = other->take(piece.buffer);
        if (chunk.block->placement().device != lane.device()) {
          throw FormatError{
              "The inputs lie on different devices. Give every cudaupload the same cuda-device-id "
              "and backend."};
        }
        const Operand& operand = found.operands.emplace_back(other->reachable(lane, chunk, pool()));
        stretches.push_back({operand.items(), piece.offset, piece.count});
      }
      ++other;
    }
    return found;
  }

  std::optional<EosCause> eos_cause_;
  Collector collector_;
  ShardStarts starts_;
  std::array<Trim, kernels::kMostInputs> trims_;  // Each is its pad's thread's own.

  // The task's own.
  std::vector<Side> sides_;
  std::list<DeviceInput> other_inputs_;  // Of the inputs after the lead.
  Collector::Step step_;
  std::optional<std::size_t> items_;

  std::mutex flush_mutex_;  // Guards the next three; wake() reads the first without it.
  std::atomic<bool> flushing_{false};
  int seeks_ = 0;
  EventPtr flush_stop_;
};

}  // namespace

extern GType zip_type() { return element_type<Zip>(); }

}  // namespace cudachunk
