#include "plugins/upload/file_puller.hpp"

#include <algorithm>
#include <utility>

namespace cudachunk {
namespace {

class StreamLock : Immovable {
 public:
  explicit StreamLock(GstPad* pad) : pad_{pad} { GST_PAD_STREAM_LOCK(pad_); }
  ~StreamLock() { GST_PAD_STREAM_UNLOCK(pad_); }

 private:
  GstPad* pad_;
};

// With num-buffers, the size of a read decides how much of the file is read.
bool reads_all(GstElement* source) {
  int limit = -1;
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(source), "num-buffers") != nullptr) {
    g_object_get(source, "num-buffers", &limit, nullptr);
  }
  return limit < 0;
}

bool names_regular_file(GstPad* pad) {
  const QueryPtr query{gst_query_new_uri()};
  gchar* raw = nullptr;
  if (gst_pad_query(pad, query.get())) gst_query_parse_uri(query.get(), &raw);
  const StringPtr uri{raw};
  const StringPtr path{uri ? g_filename_from_uri(uri.get(), nullptr, nullptr) : nullptr};
  return path && g_file_test(path.get(), G_FILE_TEST_IS_REGULAR);
}

bool peer_is_file_source(GstPad* sink_pad) {
  const ObjectPtr<GstPad> peer{gst_pad_get_peer(sink_pad)};
  const ObjectPtr<GstElement> source{peer ? gst_pad_get_parent_element(peer.get()) : nullptr};
  if (!source || !GST_OBJECT_FLAG_IS_SET(source.get(), GST_ELEMENT_FLAG_SOURCE) ||
      !reads_all(source.get()) ||
      !gst_caps_is_any(CapsPtr{gst_pad_query_caps(peer.get(), nullptr)}.get())) {
    return false;
  }
  // The scheduling query opens and closes the file, which would cut off the writer of a pipe.
  const QueryPtr query{gst_query_new_scheduling()};
  return names_regular_file(peer.get()) && gst_pad_query(peer.get(), query.get()) &&
         gst_query_has_scheduling_mode_with_flags(query.get(), GST_PAD_MODE_PULL,
                                                  GST_SCHEDULING_FLAG_SEEKABLE);
}

}  // namespace

FilePuller::FilePuller(GstPad* sink_pad, GstPad* src_pad, Client client)
    : sink_pad_{sink_pad}, src_pad_{src_pad}, client_{std::move(client)} {
  const GstPadActivateFunction choose_mode = [](GstPad* pad, GstObject*) {
    return gst_pad_activate_mode(
        pad, peer_is_file_source(pad) ? GST_PAD_MODE_PULL : GST_PAD_MODE_PUSH, TRUE);
  };
  const GstPadActivateModeFunction on_mode = [](GstPad* pad, GstObject*, GstPadMode mode,
                                                gboolean active) -> gboolean {
    if (mode == GST_PAD_MODE_PULL)
      static_cast<FilePuller*>(pad->activatemodedata)->activate(active != FALSE);
    return TRUE;
  };
  gst_pad_set_activate_function(sink_pad_, choose_mode);
  gst_pad_set_activatemode_function_full(sink_pad_, on_mode, this, nullptr);
}

void FilePuller::activate(bool active) {
  pulling_ = active;
  {
    // Orders this against a seek, which must not start the task again once it was stopped.
    const StreamLock lock{sink_pad_};
    gst_segment_init(&segment_, GST_FORMAT_BYTES);
    position_ = 0;
    seqnum_ = gst_util_seqnum_next();
    started_ = segment_open_ = false;
    if (active) start_task();
  }
  if (!active) gst_pad_stop_task(sink_pad_);
}

void FilePuller::start_task() {
  gst_pad_start_task(
      sink_pad_, [](gpointer self) { static_cast<FilePuller*>(self)->pull(); }, this, nullptr);
}

void FilePuller::send(GstEvent* event, guint32 seqnum) const {
  gst_event_set_seqnum(event, seqnum);
  client_.event(EventPtr{event});
}

void FilePuller::open_segment() {
  if (!std::exchange(started_, true)) {
    const StringPtr id{gst_pad_create_stream_id(src_pad_, GST_PAD_PARENT(src_pad_), nullptr)};
    GstEvent* start = gst_event_new_stream_start(id.get());
    gst_event_set_group_id(start, gst_util_group_id_next());
    send(start, seqnum_);
  }
  gint64 size = 0;
  if (gst_pad_peer_query_duration(sink_pad_, GST_FORMAT_BYTES, &size)) segment_.duration = size;
  send(gst_event_new_segment(&segment_), seqnum_);
}

GstFlowReturn FilePuller::fill(GstBuffer* buffer) const {
  const guint64 from = segment_.position;
  const auto cut_at = [&](guint64 end) {  // Unset ends are the largest number.
    gst_buffer_set_size(
        buffer, static_cast<gssize>(std::min<guint64>(gst_buffer_get_size(buffer), end - from)));
  };
  if (from >= segment_.stop) return GST_FLOW_EOS;
  cut_at(segment_.stop);
  const GstFlowReturn flow =
      gst_pad_pull_range(sink_pad_, from, static_cast<guint>(gst_buffer_get_size(buffer)), &buffer);
  // At the end of the file, filesrc reads less without shrinking a buffer that it was given.
  cut_at(GST_BUFFER_OFFSET_END(buffer));
  return flow;
}

void FilePuller::pull() {
  if (!pulling_) {
    gst_pad_pause_task(sink_pad_);
    return;
  }
  const bool first = !std::exchange(segment_open_, true);
  if (first) open_segment();

  BufferPtr buffer = client_.allocate();
  GstFlowReturn flow = fill(buffer.get());
  if (flow == GST_FLOW_OK) {
    if (first) GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DISCONT);
    position_ = segment_.position += gst_buffer_get_size(buffer.get());
    flow = client_.chain(std::move(buffer));
  }
  if (flow != GST_FLOW_OK) end(flow);
}

void FilePuller::end(GstFlowReturn flow) {
  gst_pad_pause_task(sink_pad_);
  GstElement* element = GST_PAD_PARENT(sink_pad_);
  // With GST_FLOW_ERROR, whoever failed has said why.
  if (flow == GST_FLOW_FLUSHING || flow == GST_FLOW_ERROR) return;
  if (flow != GST_FLOW_EOS) {
    GST_ELEMENT_FLOW_ERROR(element, flow);
  } else if ((segment_.flags & GST_SEGMENT_FLAG_SEGMENT) == 0) {
    send(gst_event_new_eos(), seqnum_);
  } else {
    const auto position = static_cast<gint64>(segment_.position);
    GstMessage* done =
        gst_message_new_segment_done(GST_OBJECT(element), GST_FORMAT_BYTES, position);
    gst_message_set_seqnum(done, seqnum_);
    gst_element_post_message(element, done);
    send(gst_event_new_segment_done(GST_FORMAT_BYTES, position), seqnum_);
  }
}

bool FilePuller::answer(GstQuery* query) const {
  if (!pulling_ || GST_QUERY_TYPE(query) != GST_QUERY_POSITION) return false;
  GstFormat format{};
  gst_query_parse_position(query, &format, nullptr);
  if (format == GST_FORMAT_BYTES)
    gst_query_set_position(query, format, static_cast<gint64>(position_));
  return format == GST_FORMAT_BYTES;
}

bool FilePuller::seek(GstEvent* event) {
  gdouble rate = 0;
  GstFormat format{};
  GstSeekFlags flags{};
  GstSeekType start_type{};
  GstSeekType stop_type{};
  gint64 start = 0;
  gint64 stop = 0;
  gst_event_parse_seek(event, &rate, &format, &flags, &start_type, &start, &stop_type, &stop);
  if (format != GST_FORMAT_BYTES || rate < 0) return false;

  const guint32 seqnum = gst_event_get_seqnum(event);
  const bool flush = (flags & GST_SEEK_FLAG_FLUSH) != 0;
  if (flush) send(gst_event_new_flush_start(), seqnum);
  gst_pad_pause_task(sink_pad_);

  const StreamLock lock{sink_pad_};
  if (!pulling_) return false;
  if (flush) send(gst_event_new_flush_stop(TRUE), seqnum);
  const bool moved = gst_segment_do_seek(&segment_, rate, format, flags, start_type, start,
                                         stop_type, stop, nullptr);
  position_ = segment_.position;
  seqnum_ = seqnum;
  segment_open_ = false;
  if ((segment_.flags & GST_SEGMENT_FLAG_SEGMENT) != 0) {
    GstElement* element = GST_PAD_PARENT(sink_pad_);
    gst_element_post_message(element,
                             gst_message_new_segment_start(GST_OBJECT(element), format,
                                                           static_cast<gint64>(segment_.position)));
  }
  start_task();
  return moved;
}

}  // namespace cudachunk
