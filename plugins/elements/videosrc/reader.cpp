#include "plugins/elements/videosrc/reader.hpp"

#include <atomic>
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

// A decoder may list a profile or a size that it then refuses, so the next one gets its turn.
Reader::Outcome Reader::read(const std::string& uri, unsigned source) {
  const StringPtr id{gst_pad_create_stream_id_printf(pad_, GST_PAD_PARENT(pad_), "%u", source)};
  gst_pad_push_event(pad_, gst_event_new_stream_start(id.get()));
  unfit_.clear();
  for (Outcome first;;) {
    attempt_ = std::make_unique<Attempt>(rule_, source);
    Outcome outcome = try_to_read(uri);
    if (outcome.failure.empty() || attempt_->decoded != 0) return outcome;
    if (first.failure.empty()) first = std::move(outcome);
    if (!attempt_->has_decoder) return first;
    unfit_.insert(decoder_->factory());
    decoder_.reset();
  }
}

Reader::Outcome Reader::try_to_read(const std::string& uri) {
  std::unique_lock lock{mutex_};
  if (cancelled_ != GST_FLOW_OK) return {cancelled_};
  outcome_.reset();
  lock.unlock();
  std::atomic<bool> has_ended = false;
  GstClockTime expected_end = GST_CLOCK_TIME_NONE;
  {
    const Demuxer demuxer{uri,
                          {.choose = std::bind_front(&Reader::choose_decoder, this),
                           .frame =
                               [this](BufferPtr frame, GstClockTime time) {
                                 ++attempt_->encoded;
                                 return decode(attempt_->search.add(std::move(frame), time));
                               },
                           .event = std::bind_front(&Reader::take_encoded, this),
                           .end =
                               [&] {
                                 has_ended = !is_settled();
                                 settle({});
                               },
                           .failure = std::bind_front(&Reader::fail, this)}};
    lock.lock();
    settled_.wait(lock, [&] { return outcome_.has_value(); });
    lock.unlock();
    expected_end = demuxer.expected_end();
  }
  if (decoder_) decoder_->flush();
  lock.lock();
  Outcome outcome = outcome_.value_or(Outcome{});
  if (has_ended) outcome.failure = shortfall(expected_end);
  // A decoder that has failed may be in any state.
  if (!outcome.failure.empty() && attempt_->decoded != 0) {
    lock.unlock();
    decoder_.reset();
  }
  return outcome;
}

std::string Reader::shortfall(GstClockTime expected_end) const {
  const Attempt& now = *attempt_;
  if (now.decoded == 0)
    return now.encoded == 0 ? "It has no frames." : "None of its frames can be decoded.";
  const GstClockTime end = now.latest + now.longest;
  if (!GST_CLOCK_TIME_IS_VALID(expected_end) || end + Demuxer::slack(expected_end) >= expected_end)
    return "";
  return "It is cut short or damaged: its frames end at " + in_seconds(end) + " of " +
         in_seconds(expected_end) + ".";
}

void Reader::settle(Outcome outcome) {
  const std::scoped_lock lock{mutex_};
  if (!outcome_) outcome_ = std::move(outcome);
  settled_.notify_one();
}

bool Reader::is_settled() {
  const std::scoped_lock lock{mutex_};
  return outcome_.has_value();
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
  if (mentions(caps, kVideoMedia)) return nullptr;
  const LogScope scope{GST_PAD_PARENT(pad_)};
  for (const auto& factory : Decoder::candidates(caps)) {
    if (unfit_.contains(factory.get())) continue;
    if (!decoder_ || decoder_->factory() != factory.get()) {
      auto opened = Decoder::open(
          factory.get(), gpu_,
          {.buffer = [this](BufferPtr frame) { return take_decoded(std::move(frame)); },
           .event = [this](EventPtr event) { take_decoded(std::move(event)); },
           .query =
               [this](GstQuery* query) {
                 return GST_QUERY_TYPE(query) != GST_QUERY_DRAIN && gst_pad_peer_query(pad_, query);
               },
           .failure =
               [this](const std::string& reason) {
                 if (attempt_->has_decoder) fail(reason);
               }});
      if (!opened) continue;
      log_info(std::string{"Started the decoder "} + GST_OBJECT_NAME(factory.get()));
      decoder_ = std::move(opened);
    }
    attempt_->has_decoder = true;
    return decoder_->caps();
  }
  throw FormatError{std::string{"GStreamer has no decoder for this "} +
                    gst_structure_get_name(gst_caps_get_structure(caps, 0)) +
                    " here. Install more of its plugins, such as gstreamer1.0-libav."};
}

GstFlowReturn Reader::decode(std::vector<BufferPtr> frames) {
  for (BufferPtr& frame : frames) {
    if (is_settled()) return GST_FLOW_EOS;
    const GstFlowReturn flow =
        attempt_->has_decoder ? decoder_->decode(std::move(frame)) : take_decoded(std::move(frame));
    // The segment of an edit list may end before the file does.
    if (flow != GST_FLOW_OK && flow != GST_FLOW_EOS && attempt_->has_decoder) {
      fail(std::string{GST_OBJECT_NAME(decoder_->factory())} + " cannot decode it (" +
           gst_flow_get_name(flow) + ").");
    }
  }
  return GST_FLOW_OK;
}

void Reader::take_encoded(EventPtr event) {
  Attempt& now = *attempt_;
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (type == GST_EVENT_TAG && orientation_after(event.get()))
    now.orientation.reset(gst_event_ref(event.get()));
  if (type != GST_EVENT_STREAM_START && type != GST_EVENT_CAPS && type != GST_EVENT_SEGMENT &&
      type != GST_EVENT_EOS)
    return;
  if (type == GST_EVENT_CAPS) now.search.set_caps(caps_of(event.get()));
  if (now.search.holds_frames()) decode(now.search.end());
  if (!now.has_decoder) {
    take_decoded(std::move(event));
  } else if (!decoder_->send(std::move(event)) && type == GST_EVENT_CAPS) {
    fail(std::string{GST_OBJECT_NAME(decoder_->factory())} + " does not take its format.");
  }
}

// After the decoder

void Reader::take_decoded(EventPtr event) {
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_SEGMENT)
    gst_event_copy_segment(event.get(), &attempt_->segment);
  if (GST_EVENT_TYPE(event.get()) != GST_EVENT_CAPS) return;
  GstCaps* caps = caps_of(event.get());
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  int frames = 0;
  int seconds = 1;
  gst_structure_get_fraction(fields, "framerate", &frames, &seconds);
  frame_rate_ = static_cast<double>(frames) / seconds;
  if (!gst_pad_peer_query_accept_caps(pad_, caps) && gst_pad_is_linked(pad_) &&
      !GST_PAD_IS_FLUSHING(pad_)) {
    const char* format = gst_structure_get_string(fields, "format");
    throw FormatError{std::string{"It decodes to "} + (format != nullptr ? format : "a format") +
                      ", which downstream does not take."};
  }
  gst_pad_push_event(pad_, event.release());
}

// A bare stream has no times but its frame rate.
GstClockTime Reader::time_of(GstBuffer* frame, std::uint64_t number) const {
  const GstClockTime time = stream_time(attempt_->segment, frame->pts);
  if (GST_CLOCK_TIME_IS_VALID(time) || frame_rate_ == 0) return time;
  return std::llround(static_cast<double>(number) * GST_SECOND / frame_rate_);
}

GstFlowReturn Reader::take_decoded(BufferPtr frame) {
  Attempt& now = *attempt_;
  if (is_settled()) return GST_FLOW_EOS;
  const std::uint64_t number = now.search.count() + now.decoded;
  const GstClockTime time = time_of(frame.get(), number);
  if (time < now.search.counted_until()) return GST_FLOW_OK;
  if (GST_CLOCK_TIME_IS_VALID(time)) {
    if (now.decoded != 0 && time > now.latest)
      now.longest = std::max(now.longest, time - now.latest);
    if (GST_BUFFER_DURATION_IS_VALID(frame.get()))
      now.longest = std::max(now.longest, frame->duration);
    now.latest = std::max(now.latest, time);
  }
  ++now.decoded;
  const FrameChoice::Verdict verdict = now.choice.judge(time);
  if (verdict == FrameChoice::Verdict::kStop) settle({});
  if (verdict != FrameChoice::Verdict::kTake) return GST_FLOW_OK;

  if (!std::exchange(now.has_segment, true)) {
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_pad_push_event(pad_, gst_event_new_segment(&segment));
  }
  if (now.orientation) gst_pad_push_event(pad_, now.orientation.release());
  frame.reset(gst_buffer_make_writable(frame.release()));
  frame->pts = time;
  frame->dts = GST_CLOCK_TIME_NONE;
  add_frame_records(frame.get(), {{.source = now.source, .number = number, .time = time}});
  const GstFlowReturn flow = gst_pad_push(pad_, frame.release());
  if (flow != GST_FLOW_OK) settle({flow});
  return GST_FLOW_OK;
}

}  // namespace cudachunk
