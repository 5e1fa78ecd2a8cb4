#include <atomic>
#include <map>
#include <utility>

#include "plugins/elements/videosrc/reader.hpp"
#include "plugins/stage/derived_type.hpp"
#include "plugins/stream/rank.hpp"

namespace cudachunk {
namespace {

struct VideoSourceSettings : FrameChoice::Rule {
  using Self = VideoSourceSettings;

  static Properties<Self> properties() {
    constexpr auto kAtStart = Mutability::kAtStart;
    return {
        {"uris", &Self::uris, kAtStart,
         "URIs or paths, with white space between them. A path that has some must be given as a "
         "URI"},
        {"start", &Self::start, kAtStart, "Frames before this second of each file are left out",
         Range{0, 1e9}},
        {"stop", &Self::stop, kAtStart,
         "Frames from this second of each file on are left out (-1 = none)", Range{-1, 1e9}},
        {"every", &Self::every, kAtStart, "Takes one frame in so many, from start on",
         Range{1, G_MAXINT}},
        {"fps", &Self::fps, kAtStart,
         "Instead of every: takes the first frame at or after each of so many ticks a second, and "
         "repeats none (0 = all)",
         Range{0, 1e6}},
        {"shard", &Self::shard, kAtStart,
         "K/N reads every Nth file from number K on; auto asks MPI, torchrun or Slurm"},
        {"ordered", &Self::is_ordered, kAtStart,
         "Deals the files out to the pads in turn, and not to whichever is free"},
        {"skip-errors", &Self::skips_errors, kAtStart,
         "Goes on after a file that cannot be read, with a warning"},
        {"cuda-device-id", &Self::gpu, kAtStart, "The GPU whose decoders are used (-1 = the first)",
         Range{-1, G_MAXINT}},
    };
  }

  std::string uris;
  std::string shard;
  bool is_ordered = false;
  bool skips_errors = false;
  int gpu = -1;
};

std::vector<std::string> split_uris(const std::string& text) {
  std::vector<std::string> uris;
  const Owned<gchar*, g_strfreev> words{g_strsplit_set(text.c_str(), " \t\r\n", 0)};
  for (const char* word : std::span{words.get(), g_strv_length(words.get())}) {
    if (*word == '\0') continue;
    const StringPtr of_path{gst_uri_is_valid(word) ? nullptr : gst_filename_to_uri(word, nullptr)};
    uris.emplace_back(of_path ? of_path.get() : word);
  }
  return uris;
}

std::string name_of(const std::string& uri) {
  const StringPtr path{g_filename_from_uri(uri.c_str(), nullptr, nullptr)};
  return path ? path.get() : uri;
}

// Each request pad has a task, which reads files until none is left.
class VideoSource : public Configurable<VideoSourceSettings> {
 public:
  using Instance = GstElement;
  using Class = GstElementClass;
  using Type = DerivedType<VideoSource>;
  static constexpr const char* kTypeName = "GstCudaChunkVideoSrc";

  static GType parent_type() { return GST_TYPE_ELEMENT; }

  static void set_up(Class* klass) {
    gst_element_class_set_static_metadata(
        klass, "CUDA chunk video source", "Source/Decoder/Video",
        "Decodes a list of videos, as many at a time as it has pads, and reuses its decoders",
        "The gst-cudachunk authors");
    gst_element_class_add_pad_template(
        klass, gst_pad_template_new("src_%u", GST_PAD_SRC, GST_PAD_REQUEST,
                                    CapsPtr{gst_caps_from_string("video/x-raw(ANY)")}.get()));
    klass->request_new_pad = Type::call<&VideoSource::request_pad, static_cast<GstPad*>(nullptr)>;
    klass->release_pad = [](GstElement* element, GstPad* pad) {
      gst_pad_set_active(pad, FALSE);
      gst_element_remove_pad(element, pad);
    };
    klass->change_state = Type::call<&VideoSource::change_state, GST_STATE_CHANGE_FAILURE>;
    klass->send_event = Type::call<&VideoSource::send_event, FALSE>;
  }

  explicit VideoSource(GstElement* element) : element_{element} {
    GST_OBJECT_FLAG_SET(element, GST_ELEMENT_FLAG_SOURCE);
  }

 private:
  struct Outlet {
    VideoSource* owner;
    GstPad* pad;
    std::size_t next;  // Its own place in the list, if that is dealt out in turn.
    std::unique_ptr<Reader> reader;
  };

  GstPad* request_pad(GstPadTemplate* model, const gchar* name, const GstCaps* /*caps*/) {
    std::unique_lock lock{mutex_};
    if (has_started_) return nullptr;
    const std::string own =
        name != nullptr && !g_str_equal(name, "src_%u") ? name : "src_" + std::to_string(requests_);
    ++requests_;
    lock.unlock();
    GstPad* pad = gst_pad_new_from_template(model, own.c_str());
    const GstPadActivateModeFunction on_activate =
        [](GstPad* self, GstObject* parent, GstPadMode mode, gboolean active) -> gboolean {
      return mode == GST_PAD_MODE_PUSH &&
             Type::call<&VideoSource::activate, FALSE>(GST_ELEMENT(parent), self, active);
    };
    const GstPadEventFunction on_event = [](GstPad*, GstObject*, GstEvent* event) -> gboolean {
      return EventPtr { event } -> type != GST_EVENT_SEEK;
    };
    const GstPadQueryFunction on_query = [](GstPad* self, GstObject* parent,
                                            GstQuery* query) -> gboolean {
      if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
        return gst_pad_query_default(self, parent, query);
      gst_query_set_latency(query, FALSE, 0, GST_CLOCK_TIME_NONE);
      return TRUE;
    };
    gst_pad_set_activatemode_function(pad, on_activate);
    gst_pad_set_event_function(pad, on_event);
    gst_pad_set_query_function(pad, on_query);
    return gst_element_add_pad(element_, pad) ? pad : nullptr;
  }

  GstStateChangeReturn change_state(GstStateChange transition) {
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) start();
    const GstStateChangeReturn result = Type::parent_class()->change_state(element_, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
      const std::scoped_lock lock{mutex_};
      has_started_ = false;
    }
    return result;
  }

  void start() {
    settings_ = checked_settings();
    if (settings_.every != 1 && settings_.fps != 0)
      throw SettingsError{"Set every or fps, but not both."};
    if (settings_.stop != -1 && settings_.stop <= settings_.start)
      throw SettingsError{"stop must lie after start, or no frame is left."};
    uris_ = split_uris(settings_.uris);
    if (uris_.empty()) throw SettingsError{"Set uris to the videos to read."};
    rank_ = Rank::parse(settings_.shard);
    if (!rank_.doubt.empty()) warn_user(rank_.doubt);
    const std::scoped_lock lock{mutex_};
    has_started_ = true;
    next_ = 0;
    activated_ = 0;
    pad_count_ = element_->numsrcpads;
  }

  // The element activates its pads in the order of their requests.
  gboolean activate(GstPad* pad, gboolean active) {
    std::unique_lock lock{mutex_};
    if (active != FALSE) {
      if (!has_started_) return FALSE;
      Outlet& outlet = outlets_[pad] = {this, pad, activated_++,
                                        std::make_unique<Reader>(pad, settings_, settings_.gpu)};
      lock.unlock();
      return gst_pad_start_task(pad, run_task, &outlet, nullptr);
    }
    const auto found = outlets_.find(pad);
    if (found == outlets_.end()) return TRUE;
    found->second.reader->cancel(GST_FLOW_FLUSHING);
    lock.unlock();
    gst_pad_stop_task(pad);
    lock.lock();
    const auto gone = outlets_.extract(pad);
    lock.unlock();
    return TRUE;
  }

  gboolean send_event(GstEvent* event) {
    if (EventPtr { event } -> type != GST_EVENT_EOS) return FALSE;
    end_all();
    return TRUE;
  }

  void end_all() {
    const std::scoped_lock lock{mutex_};
    for (const auto& [pad, outlet] : outlets_) outlet.reader->cancel(GST_FLOW_EOS);
  }

  static void run_task(gpointer data) {
    Outlet& outlet = *static_cast<Outlet*>(data);
    const GstFlowReturn flow =
        Type::call<&VideoSource::read_next, GST_FLOW_EOS>(outlet.owner->element_, &outlet);
    if (flow == GST_FLOW_OK) return;
    gst_pad_pause_task(outlet.pad);
    if (flow == GST_FLOW_FLUSHING) return;
    if (flow != GST_FLOW_EOS) GST_ELEMENT_FLOW_ERROR(outlet.owner->element_, flow);
    if (!EventPtr{gst_pad_get_sticky_event(outlet.pad, GST_EVENT_STREAM_START, 0)})
      gst_pad_push_event(outlet.pad, gst_event_new_stream_start(GST_PAD_NAME(outlet.pad)));
    gst_pad_push_event(outlet.pad, gst_event_new_eos());
  }

  GstFlowReturn read_next(Outlet* outlet) {
    const std::size_t turn =
        settings_.is_ordered ? std::exchange(outlet->next, outlet->next + pad_count_) : next_++;
    const std::size_t source = rank_.index + turn * rank_.count;
    if (source >= uris_.size()) return GST_FLOW_EOS;
    const auto [flow, failure, is_empty] =
        outlet->reader->read(uris_[source], static_cast<unsigned>(source));
    if (failure.empty()) {
      if (is_empty)
        warn_user('"' + name_of(uris_[source]) +
                  "\" is left out: it has no frame between start and stop.");
      return flow;
    }
    const std::string text = '"' + name_of(uris_[source]) + "\" cannot be read. " + failure;
    if (settings_.skips_errors) {
      warn_user(text);
      return GST_FLOW_OK;
    }
    // The error comes before any EOS, so that no sink takes the stream for whole.
    FileError{GST_RESOURCE_ERROR_READ, text}.post(element_);
    end_all();
    return GST_FLOW_EOS;
  }

  GstElement* element_;
  // These four are set at the start, and then only read.
  Settings settings_;
  std::vector<std::string> uris_;
  Rank rank_;
  std::size_t pad_count_ = 0;

  std::atomic<std::size_t> next_ = 0;  // In this shard's part of the list.

  std::mutex mutex_;  // Guards the rest.
  bool has_started_ = false;
  std::size_t requests_ = 0;
  std::size_t activated_ = 0;
  std::map<GstPad*, Outlet> outlets_;
};

}  // namespace

extern GType videosrc_type() { return VideoSource::Type::get(); }

}  // namespace cudachunk
