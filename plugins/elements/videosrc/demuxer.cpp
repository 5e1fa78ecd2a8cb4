#include "plugins/elements/videosrc/demuxer.hpp"

#include <gst/base/gstbaseparse.h>

#include <algorithm>
#include <utility>

#include "kernels/user_error.hpp"
#include "plugins/elements/videosrc/frame_clock.hpp"

namespace cudachunk {
namespace {

// Of decodebin's autoplug-select.
constexpr int kTry = 0;
constexpr int kExpose = 1;

std::string_view media_of(const GstCaps* caps) {
  return gst_caps_get_size(caps) != 0 ? gst_structure_get_name(gst_caps_get_structure(caps, 0))
                                      : "";
}

bool is_video(const GstCaps* caps) {
  return media_of(caps).starts_with("video/") || media_of(caps).starts_with("image/");
}

// Sound is only looked at for its length, which needs no decoder to be installed.
gboolean goes_on(GstElement* /*bin*/, GstPad* /*pad*/, GstCaps* caps, gpointer /*data*/) {
  return !media_of(caps).starts_with("audio/") ||
         !gst_structure_has_field(gst_caps_get_structure(caps, 0), "rate");
}

// Decodebin drops an error that an element posts while it is still being started, and would then
// wait for ever. A demuxer's thread can be that quick.
void report_directly(GstBin* pipeline, GstBin* /*parent*/, GstElement* element, gpointer /*data*/) {
  GstElementFactory* factory = gst_element_get_factory(element);
  if (factory != nullptr && !GST_IS_BIN(element) &&
      gst_element_factory_list_is_type(
          factory, GST_ELEMENT_FACTORY_TYPE_DEMUXER | GST_ELEMENT_FACTORY_TYPE_PARSER))
    gst_element_set_bus(element, GST_ELEMENT_BUS(pipeline));
}

// Decodebin starts a demuxer with a fixed pad before it blocks that pad. One that pulls on a thread
// of its own, as y4mdec of GStreamer 1.28 does, may meanwhile fail as not linked.
void keep_from_pulling(GstBin* /*pipeline*/, GstBin* /*parent*/, GstElement* element,
                       gpointer /*data*/) {
  GstElementFactory* factory = gst_element_get_factory(element);
  if (!GST_IS_BASE_PARSE(element) || factory == nullptr ||
      !gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DEMUXER))
    return;
  const GstPadProbeCallback refuse = [](GstPad*, GstPadProbeInfo* info, gpointer) {
    const bool asks = GST_QUERY_TYPE(gst_pad_probe_info_get_query(info)) == GST_QUERY_SCHEDULING;
    return asks ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(GST_BASE_PARSE_SINK_PAD(element), GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, refuse,
                    nullptr, nullptr);
}

template <class Handler>
void connect(GstElement* element, const char* signal, Handler* handler, Demuxer* self) {
  g_signal_connect(element, signal, G_CALLBACK(handler), self);
}

}  // namespace

Demuxer::Demuxer(const std::string& uri, Client client)
    : client_{std::move(client)},
      pipeline_{GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr)))} {
  GstElement* bin = gst_element_factory_make("uridecodebin", nullptr);
  if (bin == nullptr) throw UserError{"GStreamer has no uridecodebin. Install its base plugins."};
  g_object_set(bin, "uri", uri.c_str(), nullptr);
  gst_bin_add(GST_BIN(pipeline_.get()), bin);
  catch_errors(GST_ELEMENT_BUS(pipeline_.get()), std::bind_front(&Demuxer::fail, this));
  connect(pipeline_.get(), "deep-element-added", report_directly, this);
  connect(pipeline_.get(), "deep-element-added", keep_from_pulling, this);
  connect(bin, "autoplug-continue", goes_on, this);
  connect(bin, "autoplug-select", select, this);
  connect(
      bin, "pad-added", +[](GstElement*, GstPad* pad, Demuxer* self) { self->add_stream(pad); },
      this);
  connect(bin, "no-more-pads", +[](GstElement*, Demuxer* self) { self->note_all_streams(); }, this);
  connect(
      bin, "unknown-type",
      +[](GstElement*, GstPad*, GstCaps* caps, Demuxer* self) {
        const std::scoped_lock lock{self->mutex_};
        if (is_video(caps)) self->unknown_video_ = media_of(caps);
      },
      this);
  // Without a sink, data flows in PAUSED unless it is live. A change that is left to go on by
  // itself would do so on a thread of GStreamer's, perhaps after we have stopped.
  GstStateChangeReturn result = gst_element_set_state(pipeline_.get(), GST_STATE_PAUSED);
  if (result == GST_STATE_CHANGE_NO_PREROLL)
    result = gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  if (result == GST_STATE_CHANGE_FAILURE) fail("It cannot be opened.");
}

// A thread that has just posted an error goes on to end the start, which can leave a stop that
// crosses it in READY. So the threads are stopped first.
Demuxer::~Demuxer() {
  gst_element_set_state(pipeline_.get(), GST_STATE_READY);
  gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
}

int Demuxer::select(GstElement* /*bin*/, GstPad* /*pad*/, GstCaps* caps, GstElementFactory* factory,
                    Demuxer* self) {
  const std::scoped_lock lock{self->mutex_};
  const bool demuxes =
      gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DEMUXER) != FALSE;
  if (demuxes) {
    gboolean is_broadcast = FALSE;
    gst_structure_get_boolean(gst_caps_get_structure(caps, 0), "systemstream", &is_broadcast);
    self->container_ = is_broadcast != FALSE ? Container::kBroadcast : Container::kOther;
    if (std::string_view{GST_OBJECT_NAME(factory)} == "matroskademux")
      self->container_ = Container::kMatroska;
  }
  return !demuxes && gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DECODER)
             ? kExpose
             : kTry;
}

void Demuxer::fail(const std::string& reason) {
  std::unique_lock lock{mutex_};
  const std::string unknown = has_video_ ? "" : unknown_video_;
  lock.unlock();
  client_.failure(unknown.empty() ? reason
                                  : "GStreamer has no decoder or demuxer for " + unknown +
                                        " here. Install more of its plugins, such as "
                                        "gstreamer1.0-libav or gstreamer1.0-plugins-ugly.");
}

void Demuxer::note_all_streams() {
  std::unique_lock lock{mutex_};
  if (has_video_) return;
  lock.unlock();
  fail("It has no video.");
}

void Demuxer::add_stream(GstPad* pad) try {
  CapsPtr caps{gst_pad_get_current_caps(pad)};
  if (!caps) caps.reset(gst_pad_query_caps(pad, nullptr));
  std::unique_lock lock{mutex_};
  Stream& stream = *streams_.emplace_back(std::make_unique<Stream>());
  stream.is_video = is_video(caps.get()) && !std::exchange(has_video_, true);
  lock.unlock();

  Inlet::Handlers handlers{
      .buffer = [this, &stream](BufferPtr buffer) { return take(stream, std::move(buffer)); },
      .event = [this, &stream](EventPtr event) { take(stream, std::move(event)); },
      .failure = client_.failure};
  ObjectPtr<GstPad> source = share(pad);
  if (const std::shared_ptr wanted = stream.is_video ? client_.choose(caps.get()) : nullptr;
      wanted && !gst_caps_can_intersect(caps.get(), wanted.get())) {
    source = parsed(pad, caps.get(), wanted.get());
  }
  stream.inlet = std::make_unique<Inlet>(source.get(), std::move(handlers));
} catch (const std::exception& error) {
  client_.failure(error.what());
}

// Decodebin has parsed the stream for the decoder that it would have chosen.
ObjectPtr<GstPad> Demuxer::parsed(GstPad* pad, GstCaps* caps, GstCaps* wanted) {
  using List = Owned<GList, gst_plugin_feature_list_free>;
  const List all{
      gst_element_factory_list_get_elements(GST_ELEMENT_FACTORY_TYPE_PARSER, GST_RANK_MARGINAL)};
  const List fitting{gst_element_factory_list_filter(all.get(), caps, GST_PAD_SINK, FALSE)};
  if (!fitting) {
    throw UserError{"GStreamer has no parser for " + std::string{media_of(caps)} +
                    " here, which its decoder needs. Install gstreamer1.0-plugins-bad."};
  }
  GstElement* parser = gst_element_factory_create(GST_ELEMENT_FACTORY(fitting->data), nullptr);
  GstElement* filter = gst_element_factory_make_full("capsfilter", "caps", wanted, nullptr);
  gst_bin_add_many(GST_BIN(pipeline_.get()), parser, filter, nullptr);
  gst_element_link(parser, filter);
  gst_pad_link(pad, ObjectPtr<GstPad>{gst_element_get_static_pad(parser, "sink")}.get());
  for (GstElement* added : {filter, parser}) gst_element_sync_state_with_parent(added);
  return ObjectPtr<GstPad>{gst_element_get_static_pad(filter, "src")};
}

Demuxer::Container Demuxer::container() const {
  const std::scoped_lock lock{mutex_};
  return container_;
}

void Demuxer::mend_segment(Stream& video, GstClockTime first) {
  GstSegment& segment = video.segment;
  if (!GST_CLOCK_TIME_IS_VALID(stream_time(segment, first))) return;
  if (container() == Container::kBroadcast) {
    // Its demuxer counts from the first reading of the sender's clock, well before any frame.
    segment.start = segment.position = first;
    segment.time = 0;
  } else if (segment.start == 0 && first != 0 && GST_CLOCK_TIME_IS_VALID(segment.stop)) {
    // In an MP4 without an edit list, reordering delays all frames, and the last lie past the end.
    segment.stop += first;
  } else {
    return;
  }
  client_.event(EventPtr{gst_event_new_segment(&segment)});
}

GstFlowReturn Demuxer::take(Stream& stream, BufferPtr buffer) {
  if (stream.is_video && !std::exchange(stream.has_begun, true)) mend_segment(stream, buffer->pts);
  const GstClockTime time = stream_time(stream.segment, buffer->pts);
  const GstClockTime start =
      GST_CLOCK_TIME_IS_VALID(time) ? time : stream_time(stream.segment, buffer->dts);
  if (GST_CLOCK_TIME_IS_VALID(start)) {
    const std::scoped_lock lock{mutex_};
    stream.end = std::max(
        stream.end, start + (GST_BUFFER_DURATION_IS_VALID(buffer.get()) ? buffer->duration : 0));
  }
  return stream.is_video ? client_.frame(std::move(buffer), container() == Container::kBroadcast)
                         : GST_FLOW_OK;
}

void Demuxer::take(Stream& stream, EventPtr event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (type == GST_EVENT_SEGMENT) {
    gst_event_copy_segment(event.get(), &stream.segment);
    // Its demuxer counts from the first block, but the file's times and its duration from 0.
    if (container() == Container::kMatroska) stream.segment.start = stream.segment.time = 0;
    event.reset(gst_event_new_segment(&stream.segment));
  }
  if (stream.is_video) client_.event(std::move(event));
  if (type != GST_EVENT_EOS) return;
  gint64 duration = -1;
  if (stream.is_video) gst_pad_peer_query_duration(stream.inlet->pad(), GST_FORMAT_TIME, &duration);
  std::unique_lock lock{mutex_};
  if (container_ != Container::kNone && container_ != Container::kBroadcast && duration > 0)
    duration_ = duration;
  stream.has_ended = true;
  if (!std::ranges::all_of(streams_, &Stream::has_ended)) return;
  lock.unlock();
  client_.end();
}

GstClockTime Demuxer::slack(GstClockTime length) {
  return std::clamp<GstClockTime>(length / 10, 200 * GST_MSECOND, GST_SECOND);
}

// The stated duration is that of the longest stream, which may be the sound.
GstClockTime Demuxer::expected_end() const {
  const std::scoped_lock lock{mutex_};
  if (!GST_CLOCK_TIME_IS_VALID(duration_)) return duration_;
  const bool is_whole = std::ranges::any_of(
      streams_, [&](const auto& stream) { return stream->end + slack(duration_) >= duration_; });
  const auto video = std::ranges::find_if(streams_, &Stream::is_video);
  return is_whole && video != streams_.end() ? std::min((*video)->end, duration_) : duration_;
}

}  // namespace cudachunk
