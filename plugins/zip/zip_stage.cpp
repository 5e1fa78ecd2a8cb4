#include "plugins/zip/zip_stage.hpp"

#include <algorithm>
#include <charconv>
#include <list>
#include <map>
#include <mutex>

#include "plugins/core/element_type.hpp"
#include "plugins/core/log.hpp"
#include "plugins/core/negotiation.hpp"
#include "plugins/core/neighbours.hpp"
#include "plugins/core/shard.hpp"
#include "plugins/map/mapper.hpp"
#include "plugins/zip/collector.hpp"
#include "plugins/zip/lining_up.hpp"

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

// The pads' threads only fill the collector. The task takes its steps, and is the streaming thread
// of the stage.
class Zip final : public Mapper {
 public:
  static constexpr ElementInfo kInfo{
      "GstCudaChunkZip", "CUDA chunk zip", "Filter/Effect/Hardware",
      "Computes an expression of the samples of several inputs, on the GPU", true};

  static Properties properties() {
    Properties all = Mapper::properties();
    all.emplace_back(
        "shortest", &Settings::shortest, Mutability::kPlaying,
        "End with the shortest input, rather than with an error if the lengths differ");
    return all;
  }

  explicit Zip(GstElement* element) : Mapper{element, Task::kOwn} {}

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

 private:
  void start() override {
    collector_.start();
    numbers_ = collector_.numbers();
    if (numbers_.empty())
      throw SettingsError{"There are no inputs. Link each from a cudaupload to a pad sink_%u."};
    Mapper::start();
    for (std::size_t other = 1; other < numbers_.size(); ++other) intakes_.emplace_back(element());
  }

  void stop() noexcept override {
    step_ = {};
    collector_.stop();
    intakes_.clear();
    starts_.clear();
    flushing_ = false;
    flush_stop_.reset();
    Mapper::stop();
  }

  [[nodiscard]] std::vector<std::string> input_names() const override {
    std::vector<std::string> names;
    std::ranges::transform(numbers_, std::back_inserter(names), name_of_input);
    return names;
  }

  [[nodiscard]] std::vector<Format> input_formats() const override {
    std::vector<Format> formats{format()};
    for (const Intake& intake : intakes_) {
      check_lines_up(format(), intake.format(), name_of_input(numbers_.front()),
                     name_of_input(numbers_.at(formats.size())));
      formats.push_back(intake.format());
    }
    return formats;
  }

  // The pads' threads

  GstFlowReturn receive(GstPad* pad, BufferPtr buffer) override {
    return collector_.add(number_of(pad), std::move(buffer));
  }

  void check_start(GstPad* pad, const Shard& shard) {
    const CapsPtr caps{gst_pad_get_current_caps(pad)};
    if (!caps) return;
    const std::uint64_t start = shard.first * item_of(parse_format(caps.get())).samples;
    const std::scoped_lock lock{starts_mutex_};
    starts_[number_of(pad)] = start;
    for (const auto& [number, other] : starts_) {
      if (other == start) continue;
      throw FormatError{"The shard of input " + name_of_input(number_of(pad)) +
                        " starts at sample " + std::to_string(start) + ", but that of " +
                        name_of_input(number) + " at " + std::to_string(other) +
                        ". Give them the same shard, length and dims."};
    }
  }

  bool receive(GstPad* pad, EventPtr event) override {
    const GstEventType type = GST_EVENT_TYPE(event.get());
    if (pad == src_pad())
      return type == GST_EVENT_SEEK ? seek(event.get()) : Mapper::receive(pad, std::move(event));
    if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP) {
      flush(number_of(pad), std::move(event));
    } else if (GST_EVENT_IS_SERIALIZED(event.get())) {
      if (const auto shard = Shard::from_event(event.get())) check_start(pad, *shard);
      collector_.add(number_of(pad), std::move(event));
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
      nvcodec::declare_needs(query, 2 * kDefaultDepth);  // Those waiting, and those in flight.
      return pad != src_pad();
    }
    if (pad == src_pad() || !GST_QUERY_IS_SERIALIZED(query)) return Mapper::query(pad, query);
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
    answer_caps_query(query, pad, pad == src_pad() ? lead.get() : src_pad(),
                      [&](GstPadDirection direction, GstCaps* caps) {
                        const bool free = pad != src_pad() && pad != lead.get();
                        return union_of(transform_caps(direction, caps),
                                        free ? sink_caps() : CapsPtr{gst_caps_new_empty()});
                      });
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
      for (auto intake = intakes_.begin(); const CapsPtr& caps : step_.caps)
        (intake++)->set_caps(caps.get());
      take(std::move(step_.event));
    } else {
      const GstFlowReturn flow = take(cut_to(std::move(step_.buffer), step_.samples));
      // The inputs may have ended, and could then not report it.
      if (flow == GST_FLOW_NOT_NEGOTIATED) GST_ELEMENT_FLOW_ERROR(element(), flow);
      if (!interrupt().raised()) collector_.set_flow(flow);
    }
    step_ = {};
  }

  // The work is cut short by needs(); this is what the buffer says about its length.
  BufferPtr cut_to(BufferPtr buffer, std::size_t samples) {
    const std::size_t whole =
        is_framed(format()) ? 1 : gst_buffer_get_size(buffer.get()) / unit_bytes(format());
    units_.reset();
    if (samples == 0 || samples >= whole * item(0).samples) return buffer;
    units_ = samples / item(0).samples;
    buffer.reset(gst_buffer_make_writable(buffer.release()));
    if (GST_BUFFER_DURATION_IS_VALID(buffer.get()))
      buffer->duration = gst_util_uint64_scale(buffer->duration, *units_, whole);
    buffer->offset = buffer->offset_end = GST_BUFFER_OFFSET_NONE;
    return buffer;
  }

  bool stream_event(EventPtr event) override {
    if (!step_.surplus.empty()) {
      if (!settings().shortest) throw FormatError{step_.surplus};
      collector_.set_flow(GST_FLOW_EOS);
    }
    return Mapper::stream_event(std::move(event));
  }

  Needs needs() override {
    Needs needed{.units = units_};
    for (auto intake = intakes_.begin(); auto& pieces : step_.pieces) {
      for (Collector::Piece& piece : pieces) {
        if (needed.companions.emplace_back(intake->take(piece.buffer)).block->placement().device !=
            lane()->device()) {
          throw FormatError{
              "The inputs lie on different devices. Give every cudaupload the same cuda-device-id "
              "and backend."};
        }
      }
      ++intake;
    }
    return needed;
  }

  // One launch for each stretch in which no input passes from one piece to the next.
  void launch(Stream& stream, const Chunk& chunk) override {
    std::vector<Cursor> cursors{{&chunk.in, &item(0)}};
    std::vector<const Collector::Piece*> current;
    for (const Operand* operand = chunk.companions.data(); const auto& pieces : step_.pieces) {
      cursors.push_back({operand, &item(cursors.size()), pieces.front().offset});
      current.push_back(pieces.data());
      operand += pieces.size();
    }
    for (std::size_t& done = cursors.front().offset; done < step_.samples;) {
      std::size_t count = step_.samples - done;
      for (std::size_t other = 0; other < current.size(); ++other) {
        Cursor& cursor = cursors[other + 1];
        if (cursor.offset == current[other]->offset + current[other]->count) {
          cursor = {cursor.operand + 1, cursor.item, (++current[other])->offset};
        }
        count = std::min(count, current[other]->offset + current[other]->count - cursor.offset);
      }
      map(stream, chunk, cursors, done, count);
      for (Cursor& cursor : cursors) cursor.offset += count;
    }
  }

  Collector collector_;
  std::vector<unsigned> numbers_;  // Of the inputs, as they were at the start.

  std::mutex starts_mutex_;
  std::map<unsigned, std::uint64_t> starts_;  // The first sample of each input that is a shard.

  // The task's own.
  std::list<Intake> intakes_;  // Of the inputs after the lead.
  Collector::Step step_;
  std::optional<std::size_t> units_;

  std::mutex flush_mutex_;  // Guards the next three; wake() reads the first without it.
  std::atomic<bool> flushing_{false};
  int seeks_ = 0;
  EventPtr flush_stop_;
};

}  // namespace

GType zip_type() { return element_type<Zip>(); }

}  // namespace cudachunk
