#include "plugins/elements/videosrc/reader.hpp"

#include <cmath>
#include <utility>

#include "kernels/layout.hpp"
#include "plugins/elements/videosrc/demuxer.hpp"
#include "plugins/format/caps.hpp"
#include "plugins/format/pictures.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/gobject/log.hpp"
#include "plugins/stream/frame_records.hpp"

namespace cudachunk {
namespace {

std::string in_seconds(GstClockTime time) {
  return to_text(std::round(static_cast<double>(time) / GST_MSECOND) / 1000) + " s";
}

GstCaps* caps_of(GstEvent* event) {
  GstCaps* caps = nullptr;
  gst_event_parse_caps(event, &caps);
  return caps;
}

}  // namespace

// A decoder may list a profile or a size that it then refuses, so the next one gets its turn. One
// that cannot start at some kind of key frame gets the whole file first.
Reader::Outcome Reader::read(const std::string& uri, unsigned source) {
  const StringPtr id{gst_pad_create_stream_id_printf(pad_, GST_PAD_PARENT(pad_), "%u", source)};
  gst_pad_push_event(pad_, gst_event_new_stream_start(id.get()));
  unfit_.clear();
  bool skips = true;
  for (Outcome first;;) {
    Outcome outcome = try_to_read(uri, source, skips);
    if (outcome.failure.empty()) return outcome;
    std::unique_lock lock{mutex_};
    const bool has_decoder = attempt_.has_decoder;
    const bool has_begun = attempt_.decoded != 0;
    const bool has_skipped = attempt_.search.count() != 0;
    lock.unlock();
    skips = skips && !has_skipped;
    if (has_decoder) {
      if (!has_skipped) unfit_.insert(decoder_->factory());
      decoder_.reset();  // It may be in any state.
    }
    if (has_begun) return outcome;
    if (first.failure.empty()) first = std::move(outcome);
    if (!has_decoder) return first;
  }
}

Reader::Outcome Reader::try_to_read(const std::string& uri, unsigned source, bool skips) {
  std::unique_lock lock{mutex_};
  if (cancelled_ != GST_FLOW_OK) return {cancelled_};
  attempt_ = {rule_, source, skips};
  lock.unlock();
  GstClockTime expected_end = GST_CLOCK_TIME_NONE;
  {
    const Demuxer demuxer{uri,
                          {.choose = std::bind_front(&Reader::choose_decoder, this),
                           .frame =
                               [this](BufferPtr frame, bool is_broadcast) {
                                 return take_encoded(std::move(frame), is_broadcast);
                               },
                           .event = [this](EventPtr event) { take_encoded(std::move(event)); },
                           .end = std::bind_front(&Reader::note_end, this),
                           .failure = std::bind_front(&Reader::fail, this)}};
    lock.lock();
    settled_.wait(lock, [&] { return attempt_.outcome.has_value(); });
    lock.unlock();
    expected_end = demuxer.expected_end();
  }
  if (decoder_) decoder_->flush();
  lock.lock();
  Outcome outcome = attempt_.outcome.value_or(Outcome{});
  if (attempt_.ends == 2) outcome.failure = shortfall(expected_end);
  outcome.is_empty = outcome.flow == GST_FLOW_OK && attempt_.chosen == 0;
  return outcome;
}

std::string Reader::shortfall(GstClockTime expected_end) const {
  if (attempt_.decoded == 0)
    return attempt_.encoded == 0 ? "It has no frames." : "None of its frames can be decoded.";
  const GstClockTime end = attempt_.clock.end();
  if (!GST_CLOCK_TIME_IS_VALID(expected_end) || !GST_CLOCK_TIME_IS_VALID(end) ||
      end + Demuxer::slack(expected_end) >= expected_end)
    return "";
  return "It is cut short or damaged: its frames end at " + in_seconds(end) + " of " +
         in_seconds(expected_end) + ".";
}

void Reader::note_end() {
  const std::scoped_lock lock{mutex_};
  if (attempt_.outcome || ++attempt_.ends != 2) return;
  attempt_.outcome = Outcome{};
  settled_.notify_one();
}

void Reader::settle(Outcome outcome) {
  const std::scoped_lock lock{mutex_};
  if (!attempt_.outcome) attempt_.outcome = std::move(outcome);
  settled_.notify_one();
}

bool Reader::is_settled() {
  const std::scoped_lock lock{mutex_};
  return attempt_.outcome.has_value();
}

void Reader::cancel(GstFlowReturn flow) {
  {
    const std::scoped_lock lock{mutex_};
    cancelled_ = flow;
  }
  settle({flow});
}

// Before the decoder

CapsPtr Reader::choose_decoder(GstCaps* caps) {
  if (mentions(caps, kVideoMedia)) {
    decoder_.reset();  // It would not send its caps again after these.
    return nullptr;
  }
  const LogScope scope{GST_PAD_PARENT(pad_)};
  const Inlet::Handlers output{
      .buffer = [this](BufferPtr frame) { return take_decoded(std::move(frame)); },
      .event = [this](EventPtr event) { take_decoded(std::move(event)); },
      .query =
          [this](GstQuery* query) {
            return GST_QUERY_TYPE(query) != GST_QUERY_DRAIN && gst_pad_peer_query(pad_, query);
          },
      // One that fails to start is passed over.
      .failure =
          [this](const std::string& reason) {
            std::unique_lock lock{mutex_};
            if (!attempt_.has_decoder) return;
            lock.unlock();
            fail(reason);
          }};
  for (const auto& factory : Decoder::candidates(caps)) {
    if (unfit_.contains(factory.get())) continue;
    if (!decoder_ || decoder_->factory() != factory.get()) {
      auto opened = Decoder::open(factory.get(), gpu_, output);
      if (!opened) continue;
      log_info(std::string{"Started the decoder "} + GST_OBJECT_NAME(factory.get()));
      decoder_ = std::move(opened);
    }
    const std::scoped_lock lock{mutex_};
    attempt_.has_decoder = true;
    return decoder_->caps();
  }
  throw FormatError{std::string{"GStreamer has no decoder for this "} +
                    gst_structure_get_name(gst_caps_get_structure(caps, 0)) +
                    " here. Install more of its plugins, such as gstreamer1.0-libav."};
}

GstFlowReturn Reader::take_encoded(BufferPtr frame, bool is_broadcast) {
  std::unique_lock lock{mutex_};
  ++attempt_.encoded;
  if (const CapsPtr& caps = attempt_.encoded_caps;
      caps && decoder_ && !GST_BUFFER_FLAG_IS_SET(frame.get(), GST_BUFFER_FLAG_DELTA_UNIT)) {
    // NVIDIA's decoder tags JPEG as it would untagged video.
    const bool mistags =
        mentions(caps.get(), "image/jpeg") &&
        gst_element_factory_list_is_type(decoder_->factory(), GST_ELEMENT_FACTORY_TYPE_HARDWARE);
    attempt_.colours = mistags ? ColourTags::of_jpeg()
                               : ColourTags::of(caps.get(), frame.get()).value_or(attempt_.colours);
  }
  const GstClockTime time = attempt_.clock.note_encoded(frame.get(), is_broadcast);
  std::vector<BufferPtr> due = attempt_.search.add(std::move(frame), time);
  lock.unlock();
  return decode(std::move(due));
}

GstFlowReturn Reader::decode(std::vector<BufferPtr> frames) {
  for (BufferPtr& frame : frames) {
    if (is_settled()) return GST_FLOW_EOS;
    if (!decoder_) {
      take_decoded(std::move(frame));
    } else if (const GstFlowReturn flow = decoder_->decode(std::move(frame)); flow != GST_FLOW_OK) {
      fail(std::string{GST_OBJECT_NAME(decoder_->factory())} + " cannot decode it (" +
           gst_flow_get_name(flow) + ").");
    }
  }
  return GST_FLOW_OK;
}

void Reader::take_encoded(EventPtr event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  std::unique_lock lock{mutex_};
  if (type == GST_EVENT_TAG && orientation_after(event.get()))
    attempt_.orientation.reset(gst_event_ref(event.get()));
  if (type != GST_EVENT_STREAM_START && type != GST_EVENT_CAPS && type != GST_EVENT_SEGMENT &&
      type != GST_EVENT_EOS)
    return;
  if (type == GST_EVENT_CAPS) {
    attempt_.search.set_caps(caps_of(event.get()));
    attempt_.clock.set_caps(caps_of(event.get()));
    attempt_.encoded_caps.reset(gst_caps_ref(caps_of(event.get())));
  }
  if (type == GST_EVENT_SEGMENT) event = attempt_.clock.open_segment(event.get());
  auto held = attempt_.search.holds_frames() ? attempt_.search.end() : std::vector<BufferPtr>{};
  lock.unlock();
  decode(std::move(held));
  if (is_settled()) return;
  if (!decoder_) {
    take_decoded(std::move(event));
  } else if (!decoder_->send(std::move(event)) &&
             (type == GST_EVENT_CAPS || type == GST_EVENT_EOS)) {
    fail(std::string{GST_OBJECT_NAME(decoder_->factory())} + " does not take its format.");
  }
}

// After the decoder

void Reader::take_decoded(EventPtr event) {
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_SEGMENT) {
    const std::scoped_lock lock{mutex_};
    attempt_.clock.note_decoded_segment(event.get());
  }
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_EOS) note_end();
  if (GST_EVENT_TYPE(event.get()) != GST_EVENT_CAPS) return;
  GstCaps* caps = caps_of(event.get());
  if (!gst_pad_peer_query_accept_caps(pad_, caps) && gst_pad_is_linked(pad_) &&
      !GST_PAD_IS_FLUSHING(pad_)) {
    const char* format = gst_structure_get_string(gst_caps_get_structure(caps, 0), "format");
    throw FormatError{std::string{"It decodes to "} + (format != nullptr ? format : "a format") +
                      ", which downstream does not take."};
  }
  {
    const std::scoped_lock lock{mutex_};
    decoded_caps_.reset(gst_caps_ref(caps));
  }
  push_caps();
}

void Reader::push_caps() {
  std::unique_lock lock{mutex_};
  if (!decoded_caps_) return;
  const CapsPtr caps = attempt_.colours.applied_to(decoded_caps_.get());
  lock.unlock();
  if (const CapsPtr current{gst_pad_get_current_caps(pad_)};
      !current || !gst_caps_is_equal(current.get(), caps.get()))
    gst_pad_push_event(pad_, gst_event_new_caps(caps.get()));
}

GstFlowReturn Reader::take_decoded(BufferPtr frame) {
  std::unique_lock lock{mutex_};
  Attempt& now = attempt_;
  if (now.outcome) return GST_FLOW_EOS;
  const std::optional<GstClockTime> shown = now.clock.note_decoded(frame.get());
  if (!shown || *shown < now.search.counted_until()) return GST_FLOW_OK;
  const FrameRecord record{.source = now.source,
                           .number = now.search.count() + now.decoded++,
                           .time = now.clock.from_start(*shown)};
  const FrameChoice::Verdict verdict = now.choice.judge(record.time);
  const bool is_first = verdict == FrameChoice::Verdict::kTake && now.chosen++ == 0;
  EventPtr orientation =
      verdict == FrameChoice::Verdict::kTake ? std::move(now.orientation) : nullptr;
  lock.unlock();
  if (verdict == FrameChoice::Verdict::kStop) settle({});
  if (verdict != FrameChoice::Verdict::kTake) return GST_FLOW_OK;

  if (is_first) {
    push_caps();
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_pad_push_event(pad_, gst_event_new_segment(&segment));
  }
  if (orientation) gst_pad_push_event(pad_, orientation.release());
  frame.reset(gst_buffer_make_writable(frame.release()));
  frame->pts = record.time;
  frame->dts = GST_CLOCK_TIME_NONE;
  add_frame_records(frame.get(), {record});
  if (const GstFlowReturn flow = gst_pad_push(pad_, frame.release()); flow != GST_FLOW_OK)
    settle({flow});
  return GST_FLOW_OK;
}

}  // namespace cudachunk
