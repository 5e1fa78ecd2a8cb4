#include <memory>
#include <mutex>
#include <optional>

#include "plugins/elements/upload/feeder.hpp"
#include "plugins/elements/upload/frames.hpp"
#include "plugins/elements/upload/large_reads.hpp"
#include "plugins/elements/upload/sniffer.hpp"
#include "plugins/elements/upload/suffix.hpp"
#include "plugins/elements/upload/timer.hpp"
#include "plugins/elements/upload/upload_caps.hpp"
#include "plugins/elements/upload/upload_settings.hpp"
#include "plugins/format/caps.hpp"
#include "plugins/format/layouts.hpp"
#include "plugins/memory/foreign.hpp"
#include "plugins/stage/element_type.hpp"
#include "plugins/stage/shard_planning.hpp"
#include "plugins/stream/eos_cause.hpp"
#include "plugins/stream/metadata.hpp"
#include "plugins/stream/negotiation.hpp"
#include "plugins/stream/neighbours.hpp"

namespace cudachunk {
namespace {

// Negotiation and events. The data's path is the Feeder's.
class Upload final : public Stage, public Configurable<UploadSettings> {
 public:
  static constexpr ElementInfo kInfo{
      "GstCudaChunkUpload", "CUDA chunk upload", "Filter/Hardware",
      "Cuts a stream into chunks and copies them to the GPU, overlapped with other work"};

  static CapsPtr sink_caps() { return upload_sink_caps(); }
  static CapsPtr src_caps() { return upload_src_caps(); }

  explicit Upload(GstElement* element) : Stage{element, Task::kOwn} {}

  // It leaves nothing out, and so needs just what those after it need.
  Demand demand_of(GstPad* /*pad*/, const Outline& input) override {
    const auto output = outline_after(input);
    return output ? demand_after(src_pad(), *output) : Demand{input.shard.share(), true};
  }

  std::optional<Outline> outline() override {
    const auto input = outline_before(sink_pad());
    return input ? outline_after(*input) : std::nullopt;
  }

 private:
  enum class Path : std::uint8_t {
    kFeeder,  // From the host to the device.
    kAcross,  // From foreign memory to ours.
    kPast,    // The input already is where downstream wants it.
  };

  static Path path_between(const GstCaps* input, const GstCaps* output) {
    if (input == nullptr) return Path::kFeeder;
    if (is_in(output, kSystemFeature) || is_in(input, kChunkFeature)) return Path::kPast;
    if (!is_in(input, kCudaFeature)) return Path::kFeeder;
    return is_in(output, kCudaFeature) ? Path::kPast : Path::kAcross;
  }

  // Whether the shard's items are ours. The samples of planar audio depend on where it is cut.
  static bool counts_alike(const Shard& shard, const Format& format) {
    return shard.whole && shard.whole->item_bytes == unit_bytes(format) &&
           !is_planar_audio(format) && !layout_of(format).batched;
  }

  [[nodiscard]] std::optional<Outline> outline_after(const Outline& input) const try {
    const LogScope silence{nullptr};
    GstCaps* caps = input.caps.get();
    const Intake intake = caps == nullptr
                              ? Intake::of_bytes(settings(), Suffix::before(sink_pad()).type)
                              : Intake::of_caps(settings(), caps);
    if (!counts_alike(input.shard, intake.format)) return std::nullopt;
    const CapsPtr output = intake.tensor ? intake.tensor->to_caps() : CapsPtr{gst_caps_ref(caps)};
    return Outline{is_in(output.get(), kSystemFeature) ? to_device_caps(output.get())
                                                       : CapsPtr{gst_caps_ref(output.get())},
                   input.shard};
  } catch (const UserError&) {
    return std::nullopt;
  }

  void push_shard() {
    if (!shard_) return;
    if (!counts_alike(*shard_, intake_.format)) shard_->whole.reset();
    shard_->downloaded.reset();
    push_event(shard_->to_event());
    shard_.reset();
  }

  std::shared_ptr<Device> open_device() override {
    if (const auto running = lane()) return running->device();
    const Settings now = settings();
    return choose_device(element(), now.backend, now.device_index, ask_local_rank(sink_pad()));
  }

  void start() override {
    settings_ = checked_settings();
    const Format untyped = Intake::of_bytes(settings_, Suffix::before(sink_pad()).type).format;
    const std::size_t chunk_bytes = settings_.chunk_bytes(untyped);
    // Left to itself, it goes where the pipeline's other CUDA elements are.
    int index = settings_.device_index;
    if (index == -1) {
      if (const int theirs = foreign::find_gpu(element()).value_or(0); theirs > 0) index = theirs;
    }
    const auto device =
        choose_device(element(), settings_.backend, index, ask_local_rank(sink_pad()));
    settings_.check_fits(chunk_bytes, *device);
    const std::scoped_lock lock{feeder_mutex_};
    feeder_ = std::make_unique<Feeder>(
        settings_, open_lane(device, Engine::kCopy), interrupt(),
        [this](BufferPtr chunk) { return push(timer_.stamp(std::move(chunk))); });
    post_failures_from(feeder_->allocator(), element());
    set_latency(feeder_->delay(untyped).count());
    large_reads_.emplace(sink_pad(), chunk_bytes);
    if (large_reads_->has_source()) feeder_->send_aside();
    eos_cause_.emplace(element());
  }

  void stop() noexcept override {
    caps_.reset();
    untyped_ = true;
    sniffer_.reset();
    eos_cause_.reset();
    shard_.reset();
    timer_.reset();
    large_reads_.reset();
    source_since_.reset();
    path_ = Path::kFeeder;
    frame_reader_.reset();
    pool_.reset();
    const std::scoped_lock lock{feeder_mutex_};
    feeder_.reset();
  }

  CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const override {
    return across_upload(direction, caps, settings());
  }

  CapsPtr preferred_caps() const override { return preferred_upload_caps(settings()); }

  CapsPtr choose_memory(GstCaps* caps) const {
    if (!mentions(caps, kVideoMedia))
      return CapsPtr{gst_caps_copy_nth(transform_caps(GST_PAD_SINK, caps).get(), 0)};
    CapsPtr untouched = is_in(caps, kSystemFeature) && feeds_host_filter(src_pad())
                            ? first_taken(src_pad(), caps)
                            : nullptr;
    return untouched ? std::move(untouched) : choose_output(transform_caps(GST_PAD_SINK, caps));
  }

  [[nodiscard]] Intake intake_of_bytes() const {
    const Suffix suffix = Suffix::before(sink_pad());
    if (settings_.type.empty() && !suffix.objection.empty()) throw FormatError{suffix.objection};
    return Intake::of_bytes(settings_, suffix.type);
  }

  [[nodiscard]] Cutting cutting_of(const GstCaps* caps) const {
    const Settings now = settings();
    const auto cutting = [&](const Intake& intake, bool agrees) {
      return Cutting{unit_bytes(intake.format), now.chunk_size, now.type, agrees};
    };
    try {
      if (caps != nullptr) return cutting(Intake::of_caps(now, caps), true);
    } catch (const SettingsError& error) {
      log_info(std::string{"The source's caps would be refused: "} + error.what());
    }
    return cutting(Intake::of_bytes(now, Suffix::before(sink_pad()).type), caps == nullptr);
  }

  // Null caps, as from filesrc, mean untyped bytes.
  CapsPtr set_caps(GstCaps* caps) override {
    untyped_ = caps == nullptr || is_untyped(caps);
    const Intake intake = untyped_ ? intake_of_bytes() : Intake::of_caps(settings_, caps);
    const Format& format = intake.format;
    settings_.check_fits(settings_.chunk_bytes(format), *lane()->device());

    CapsPtr output =
        intake.tensor ? to_device_caps(intake.tensor->to_caps().get()) : choose_memory(caps);
    if (intake.tensor && !untyped_ && !first_taken(src_pad(), output.get()) &&
        !interrupt().raised()) {
      throw FormatError{"The input becomes " + to_string(output.get()) +
                        ", which downstream does not take."};
    }
    const Path path = path_between(caps, output.get());
    if (caps_ && gst_caps_is_equal(caps_.get(), output.get()) && path == path_ &&
        intake.swapped_bytes == intake_.swapped_bytes && intake.is_mosaic == intake_.is_mosaic)
      return output;
    feeder_->refuse_stray_bytes("The caps changed after");
    set_writes_frames(path == Path::kFeeder && is_in(output.get(), kCudaFeature));
    feeder_->set_intake(intake, frame_writer());
    caps_.reset(gst_caps_ref(output.get()));
    intake_ = intake;
    timer_.set_intake(intake);
    path_ = path;
    log_info(path == Path::kPast
                 ? "Passing buffers by, because they already lie where downstream wants them"
                 : "Copying chunks of up to " + std::to_string(settings_.chunk_bytes(format)) +
                       " bytes, in whole units of one " + unit_name(format));
    set_latency(path == Path::kFeeder ? feeder_->delay(format).count() : 0);
    return output;
  }

  void assume_untyped(bool has_ended = false) {
    const CapsPtr earlier{caps_ ? gst_caps_ref(caps_.get()) : nullptr};
    const CapsPtr caps = set_caps(nullptr);
    if (earlier && gst_caps_is_equal(earlier.get(), caps.get())) return;
    log_info("Negotiated " + to_string(caps.get()) +
             " from type, dims and the file's suffix, as the input has no caps");
    if (gst_caps_is_empty(CapsPtr{gst_pad_peer_query_caps(src_pad(), caps.get())}.get())) {
      if (has_ended) return;  // A source of video or audio may end before it has any.
      throw FormatError{"The input has no caps, so it becomes " + to_string(caps.get()) +
                        ", which downstream does not take. For audio or video, put wavparse, "
                        "rawaudioparse or rawvideoparse before cudaupload."};
    }
    push_event(EventPtr{gst_event_new_caps(caps.get())});
  }

  bool propose_allocation(GstQuery* query) override {
    if (path_ == Path::kPast) return forward(query);
    if (path_ == Path::kAcross) {
      foreign::declare_needs(query, settings_.depth);
    } else {
      propose_pinned(query, feeder_->allocator());
    }
    return true;
  }

  using Stage::receive;
  bool receive(GstPad* pad, EventPtr event) override {
    return Stage::receive(pad, timer_.convert_seek(std::move(event)));
  }

  bool query(GstPad* pad, GstQuery* query) override {
    if (pad == src_pad() && asks_max_delay(query)) {
      answer_max_delay(query, settings().max_delay);
      return true;
    }
    if (pad == src_pad() && timer_.answer(query, sink_pad())) return true;
    if (pad != sink_pad() || !asks_cutting(query)) return Stage::query(pad, query);
    answer_cutting(query, std::bind_front(&Upload::cutting_of, this));
    return true;
  }

  bool stream_event(EventPtr event) override {
    const GstEventType type = GST_EVENT_TYPE(event.get());
    drain();
    // Stages need the caps to follow a shard, and a parser sends its own later.
    if (const auto shard = shard_arriving(sink_pad(), event.get())) {
      shard_ = shard;
      timer_.set_origin(shard->first);
      if (caps_) push_shard();
      return true;
    }
    if (type == GST_EVENT_STREAM_START || type == GST_EVENT_SEGMENT) {
      feeder_->refuse_stray_bytes("A new segment began after");
      if (feeder_->track().watched()) source_since_ = Clock::now();
    }
    // A new segment may be of another file, with another suffix.
    if ((type == GST_EVENT_SEGMENT && untyped_) || (type == GST_EVENT_EOS && !caps_))
      assume_untyped(type == GST_EVENT_EOS);
    if (type == GST_EVENT_SEGMENT || type == GST_EVENT_EOS) push_shard();
    if (type == GST_EVENT_SEGMENT) start_sniffing(event.get());
    if (type == GST_EVENT_EOS) check_end();
    return Stage::stream_event(timer_.note(std::move(event)));
  }

  // Any bytes are fine as uint8.
  void start_sniffing(GstEvent* event) {
    const GstSegment* segment = nullptr;
    gst_event_parse_segment(event, &segment);
    sniffer_.reset();
    if (untyped_ && segment->start == 0 && parse_sample_type(settings_.type) != SampleType::kUint8)
      sniffer_.emplace(sink_pad(), settings_.type.empty());
  }

  void check_end() {
    if (untyped_ && sniffer_) sniffer_->finish();
    const std::string stray = feeder_->stray_bytes();
    if (!stray.empty() && eos_cause_ && eos_cause_->is_application()) {
      warn_user("The application ended the input with " + stray + ". They are left out.");
      feeder_->discard();
    }
    feeder_->refuse_stray_bytes("The input ended with");
  }

  GstFlowReturn chain(BufferPtr buffer) override {
    if (path_ == Path::kPast) return push(timer_.stamp(std::move(buffer)));
    if (path_ == Path::kAcross) return copy_across(std::move(buffer));
    if (!caps_) assume_untyped();
    if (untyped_ && sniffer_) sniffer_->check(buffer.get());
    if (is_unpacked(buffer.get())) {
      if (const GstFlowReturn flow = drain(); flow != GST_FLOW_OK) return flow;
      if (feeder_->stray_bytes().empty()) return pass_unpacked(buffer.get());
    }
    const Track& track = feeder_->track();
    if (source_since_)
      track.report(
          {Activity::kSource, *source_since_, Clock::now(), gst_buffer_get_size(buffer.get())});
    const GstFlowReturn flow = feeder_->feed(std::move(buffer));
    if (track.watched()) source_since_ = Clock::now();
    return flow;
  }

  // Whether cudachunkfilesrc has already put whole items on our device. If they do not fit what
  // came before, the feeder maps them as it does any memory.
  [[nodiscard]] bool is_unpacked(GstBuffer* buffer) const {
    if (gst_buffer_n_memory(buffer) != 1) return false;
    const BlockView view = view_of(gst_buffer_peek_memory(buffer, 0), Space::kDevice);
    return view.block && view.block->placement() == feeder_->placement() && !untyped_ &&
           is_gathered(intake_.format) && view.size % unit_bytes(intake_.format) == 0;
  }

  GstFlowReturn pass_unpacked(GstBuffer* buffer) {
    const std::size_t unit = unit_bytes(intake_.format);
    const std::size_t step =
        std::max<std::size_t>(kChunksPerBatch * settings_.chunk_size / unit, 1) * unit;
    const std::size_t size = gst_buffer_get_size(buffer);
    GstFlowReturn flow = GST_FLOW_OK;
    for (std::size_t at = 0; at < size && flow == GST_FLOW_OK; at += step) {
      const std::size_t bytes = std::min(step, size - at);
      BufferPtr chunk{gst_buffer_copy_region(buffer, GST_BUFFER_COPY_ALL, at, bytes)};
      chunk->offset = buffer->offset + at;
      chunk->offset_end = chunk->offset + bytes;
      if (at != 0) GST_BUFFER_FLAG_UNSET(chunk.get(), GST_BUFFER_FLAG_DISCONT);
      flow = push(timer_.stamp(std::move(chunk)));
    }
    source_since_.reset();
    return flow;
  }

  GstFlowReturn copy_across(BufferPtr buffer) {
    if (gst_buffer_get_size(buffer.get()) == 0) return push(std::move(buffer));
    const Placement& placement = feeder_->placement();
    if (!frame_reader_) frame_reader_ = foreign::FrameReader::make();
    if (!pool_) pool_.emplace(placement, Space::kDevice);
    const auto current = lane();
    if (!current->wait_until(placement.depth - 1, interrupt())) return GST_FLOW_FLUSHING;
    const auto& video = std::get<GstVideoInfo>(intake_.format);
    BlockPtr block = pool_->acquire(video.size);
    foreign::copy_to_block(*current, frame_reader_->borrow(buffer.get(), video, placement), video,
                           *block, video.size);
    buffer =
        with_frame(buffer.get(), wrap_block(Space::kDevice, std::move(block), video.size), video);
    return push(std::move(buffer));
  }

  GstFlowReturn drain() override { return feeder_->drain(); }

  void discard() override {
    source_since_.reset();
    feeder_->discard();
  }

  void iterate() override { feeder_->run_task_once(); }

  void wake() noexcept override {
    const std::scoped_lock lock{feeder_mutex_};
    if (feeder_) feeder_->wake();
  }

  UploadSettings settings_;     // As they were at the start.
  CapsPtr caps_;                // Of the output.
  bool untyped_ = true;         // No caps say what the samples are.
  std::optional<Shard> shard_;  // It has come, and has not yet left.
  Intake intake_;
  Timer timer_;
  Path path_ = Path::kFeeder;
  std::unique_ptr<foreign::FrameReader> frame_reader_;  // These two serve Path::kAcross.
  std::optional<BlockPool> pool_;
  std::optional<Sniffer> sniffer_;
  std::optional<EosCause> eos_cause_;
  std::mutex feeder_mutex_;  // For wake(), the only call that can race with start and stop.
  std::unique_ptr<Feeder> feeder_;
  std::optional<Clock::time_point> source_since_;  // When upstream last got its thread back.
  std::optional<LargeReads> large_reads_;
};

}  // namespace

extern GType upload_type() { return element_type<Upload>(); }

}  // namespace cudachunk
