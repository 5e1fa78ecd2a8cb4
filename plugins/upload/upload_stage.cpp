#include "plugins/upload/upload_stage.hpp"

#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include "plugins/core/caps.hpp"
#include "plugins/core/element_type.hpp"
#include "plugins/core/metadata.hpp"
#include "plugins/upload/frames.hpp"
#include "plugins/upload/gatherer.hpp"
#include "plugins/upload/upload_caps.hpp"
#include "plugins/upload/upload_settings.hpp"
#include "plugins/upload/uploader.hpp"

namespace cudachunk {
namespace {

using namespace std::chrono_literals;

// The streaming thread sends full chunks, and any data that finds the pipeline idle. The task
// sends what is left waiting, and gives input buffers back, when no further input comes.
class Upload final : public Stage, public Configurable<UploadSettings> {
 public:
  static constexpr ElementInfo kInfo{
      "GstCudaChunkUpload", "CUDA chunk upload", "Filter/Hardware",
      "Cuts a stream into chunks and copies them to the GPU, overlapped with other work"};

  static Properties properties() { return Settings::properties(); }
  static CapsPtr sink_caps() { return upload_input_caps(src_caps().get()); }
  static CapsPtr src_caps() { return media_caps(kChunkFeature, has_plain_planes); }

  explicit Upload(GstElement* element) : Stage{element, Task::kOwn} {}

 private:
  // How long a source must be silent before we suspect that it waits for a buffer that we hold.
  static constexpr auto kStarved = 500us;
  // The task has nothing that is urgent, and each of its wake-ups costs processor time.
  static constexpr auto kShortestNap = 50us;

  void start() override {
    settings_ = settings();
    settings_.check();
    device_ = choose_device(element(), settings_.backend, settings_.device_index);
    settings_.check_fits(settings_.chunk_bytes(settings_.untyped_format()), *device_);
    open_lane(device_);
    uploader_.emplace(Placement{device_, static_cast<std::size_t>(settings_.depth)});
  }

  void stop() noexcept override {
    gatherer_.reset();
    format_.reset();
    caps_.reset();
    last_sent_.reset();
    uploader_.reset();
    device_.reset();
    gather_delay_ = 0;
  }

  // Negotiation

  CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const override {
    return direction == GST_PAD_SINK ? upload_output_caps(caps) : upload_input_caps(caps);
  }

  // Null caps, as from filesrc, mean untyped bytes.
  CapsPtr set_caps(GstCaps* caps) override {
    const bool untyped = caps == nullptr || is_untyped(caps);
    const Format format = untyped ? settings_.untyped_format() : parse_format(caps);
    settings_.check_agrees(format);
    settings_.check_fits(settings_.chunk_bytes(format), *device_);

    CapsPtr output =
        upload_output_caps(untyped ? settings_.untyped_format().to_caps().get() : caps);
    if (caps_ && gst_caps_is_equal(caps_.get(), output.get())) return output;

    refuse_stray_bytes("The caps changed after");
    const std::scoped_lock lock{send_mutex_, mutex_};
    format_ = format;
    caps_.reset(gst_caps_ref(output.get()));
    gatherer_.emplace(format, settings_.chunk_bytes(format));
    gather_delay_ = is_gathered(format) ? settings_.max_delay : 0;
    return output;
  }

  void assume_untyped() { push_event(EventPtr{gst_event_new_caps(set_caps(nullptr).get())}); }

  void propose_allocation(GstQuery* query) override {
    propose_pinned(query, uploader_.value().allocator());
  }

  bool query(GstPad* pad, GstQuery* query) override {
    if (!Stage::query(pad, query)) return false;
    if (pad == src_pad() && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
      gboolean live = FALSE;
      GstClockTime min = 0;
      GstClockTime max = 0;
      gst_query_parse_latency(query, &live, &min, &max);
      const GstClockTime delay = gather_delay_;
      gst_query_set_latency(query, live, min + delay,
                            GST_CLOCK_TIME_IS_VALID(max) ? max + delay : max);
    }
    return true;
  }

  // The streaming thread

  bool stream_event(EventPtr event) override {
    const GstEventType type = GST_EVENT_TYPE(event.get());
    drain();
    if (!format_ && (type == GST_EVENT_SEGMENT || type == GST_EVENT_EOS)) assume_untyped();
    if (type == GST_EVENT_EOS) refuse_stray_bytes("The input ended with");
    return Stage::stream_event(std::move(event));
  }

  GstFlowReturn chain(BufferPtr buffer) override {
    if (!format_) assume_untyped();
    const auto input = std::make_shared<Input>(std::move(buffer), *device_);
    if (input->size() != 0 && is_gathered(*format_)) return gather(input);

    const std::scoped_lock lock{send_mutex_};
    GstFlowReturn flow = send_while(&Gatherer::has_unit);
    if (input->size() == 0) return flow == GST_FLOW_OK ? push(metadata_of(input->buffer())) : flow;
    for (Cut& cut : cut_frame(*input, *format_, settings_.chunk_bytes(*format_))) {
      if (flow == GST_FLOW_OK) flow = send(std::move(cut));
    }
    return flow;
  }

  GstFlowReturn gather(std::shared_ptr<const Input> input) {
    std::unique_lock lock{mutex_};
    if (!gatherer_->continues(input->buffer())) {
      const bool restarts = gatherer_->restarts(input->buffer());
      lock.unlock();
      if (const GstFlowReturn flow = drain(); flow != GST_FLOW_OK) return flow;
      if (restarts) refuse_stray_bytes("A discontinuity followed");
      lock.lock();
    }
    const bool first = !gatherer_->has_unit();
    gatherer_->add(std::move(input), Clock::now());
    // Asking the device costs more than a small buffer does, so only the first of a chunk asks.
    const bool at_once = settings_.max_delay == 0 || (first && gatherer_->has_unit() && idle());
    const bool full = gatherer_->has_chunk();
    rouse();
    lock.unlock();

    if (!at_once && !full) return GST_FLOW_OK;
    const std::scoped_lock sending{send_mutex_};
    return send_while(at_once ? &Gatherer::has_unit : &Gatherer::has_chunk);
  }

  GstFlowReturn drain() override {
    const std::scoped_lock lock{send_mutex_};
    return send_while(&Gatherer::has_unit);
  }

  void discard() override {
    const std::scoped_lock lock{mutex_};
    if (gatherer_) gatherer_->clear();
  }

  // Call after drain(). `when` starts the message.
  void refuse_stray_bytes(const char* when) {
    std::unique_lock lock{mutex_};
    const std::size_t stray = gatherer_ && !gatherer_->has_unit() ? gatherer_->bytes() : 0;
    lock.unlock();
    if (stray == 0) return;
    throw FormatError{
        std::string{when} + ' ' + std::to_string(stray) +
        (stray == 1 ? " stray byte" : " stray bytes") + ", less than one " + unit_name(*format_) +
        " (" + std::to_string(unit_bytes(*format_)) +
        " bytes). Everything before was delivered. Check the input's length and type."};
  }

  void send_overdue() {
    const std::scoped_lock sending{send_mutex_};
    std::unique_lock lock{mutex_};
    // The streaming thread may have sent it while we waited for our turn.
    if (!gatherer_->has_unit() || !overdue()) return;
    lock.unlock();
    send_while(&Gatherer::has_unit);
  }

  // Sending, with send_mutex_ held

  GstFlowReturn send_while(bool (Gatherer::*ready)() const noexcept) {
    GstFlowReturn flow = GST_FLOW_OK;
    std::unique_lock lock{mutex_};
    // The task stops at what it found, or it would trail a busy source with ever smaller chunks.
    for (std::size_t left = gatherer_ ? gatherer_->bytes() : 0;
         left != 0 && (*gatherer_.*ready)();) {
      if (interrupt().raised()) return interrupted();
      Cut cut = gatherer_->take();
      left -= std::min(left, cut.size);
      sending_ = true;
      lock.unlock();
      flow = send(std::move(cut));
      lock.lock();
      sending_ = false;
    }
    return flow;
  }

  GstFlowReturn send(Cut cut) {
    const auto own = lane();
    if (!own->wait_until(settings_.depth - 1, interrupt())) return interrupted();
    BufferPtr chunk = uploader_->upload(*own, std::move(cut));
    if (const auto* audio = std::get_if<GstAudioInfo>(&*format_);
        audio != nullptr && audio->layout == GST_AUDIO_LAYOUT_NON_INTERLEAVED) {
      gst_buffer_add_audio_meta(chunk.get(), audio, gst_buffer_get_size(chunk.get()) / audio->bpf,
                                nullptr);
    }
    {
      const std::scoped_lock lock{mutex_};
      last_sent_ = view_of(gst_buffer_peek_memory(chunk.get(), 0), Space::kDevice).block->log();
      last_sent_at_ = Clock::now();
      rouse();
    }
    return push(std::move(chunk));
  }

  // The task. These are called with mutex_ held, except for the overrides.

  // The log also sees the stages downstream, for as long as they work on that block.
  [[nodiscard]] bool idle() const { return !sending_ && (!last_sent_ || last_sent_->idle()); }

  void rouse() {
    if (!std::exchange(roused_, true)) changed_.notify_one();
  }

  void wake() noexcept override {
    const std::scoped_lock lock{mutex_};
    changed_.notify_one();
  }

  void iterate() override {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return roused_ || interrupt().raised(); });
    const auto sent_at = last_sent_at_;
    Clock::duration nap =
        std::max<Clock::duration>(nap_after(Clock::now() - sent_at), kShortestNap);
    if (gatherer_ && gatherer_->has_unit()) nap = std::min(nap, deadline() - Clock::now());
    lock.unlock();
    if (!interrupt().sleep_for(nap)) return;

    const bool landed = lane()->retire() == 0;
    lock.lock();
    if (gatherer_ && gatherer_->has_unit()) {
      if (!overdue()) return;
      lock.unlock();
      send_overdue();
    } else if (gatherer_ && gatherer_->borrows()) {
      if (Clock::now() - gatherer_->newest() >= kStarved) gatherer_->stop_borrowing(*device_);
    } else if (landed && last_sent_at_ == sent_at) {
      roused_ = false;
    }
  }

  [[nodiscard]] Clock::time_point deadline() const {
    return gatherer_->oldest() + std::chrono::nanoseconds{settings_.max_delay};
  }

  [[nodiscard]] bool overdue() const { return Clock::now() >= deadline() || idle(); }

  // Fixed from start to stop.
  UploadSettings settings_;
  std::shared_ptr<Device> device_;
  std::optional<Uploader> uploader_;

  std::atomic<GstClockTime> gather_delay_{0};

  // Held from taking a cut until it has been pushed, which keeps the two threads' chunks in order.
  // Taken before mutex_. The streaming thread changes the format under it.
  std::mutex send_mutex_;
  std::optional<Format> format_;
  CapsPtr caps_;  // Of the output.

  std::mutex mutex_;  // Guards all below; never held while waiting or pushing.
  std::condition_variable changed_;
  std::optional<Gatherer> gatherer_;
  std::shared_ptr<AccessLog> last_sent_;
  Clock::time_point last_sent_at_;
  bool sending_ = false;
  bool roused_ = false;  // The task has something to watch.
};

}  // namespace

GType upload_type() { return element_type<Upload>(); }

}  // namespace cudachunk
