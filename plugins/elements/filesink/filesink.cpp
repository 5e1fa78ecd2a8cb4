#include <gst/base/gstbasesink.h>

#include <algorithm>
#include <optional>

#include "plugins/elements/filesink/atomic_file.hpp"
#include "plugins/elements/filesink/npy_array.hpp"
#include "plugins/format/caps.hpp"
#include "plugins/gobject/derived_type.hpp"
#include "plugins/settings/home.hpp"
#include "plugins/stage/element_type.hpp"
#include "plugins/stream/ending.hpp"
#include "plugins/stream/eos_cause.hpp"
#include "plugins/stream/frame_times.hpp"
#include "plugins/stream/negotiation.hpp"
#include "plugins/stream/neighbours.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {
namespace {

struct FileSinkSettings {
  using Self = FileSinkSettings;

  static Properties<Self> properties() {
    return {{"location", &Self::location, Mutability::kAtStart,
             "The file: .npy by that suffix, else raw. %d is the shard's number"}};
  }

  std::string location;
};

// The location never reaches printf: only %d and %0Nd mean anything, and %%d stands for "%d".
std::string name_for(const std::string& location, const Shard& shard) {
  std::string name;
  bool numbered = false;
  for (std::string_view rest = location; !rest.empty();) {
    const bool padded =
        rest.size() > 3 && rest.starts_with("%0") && g_ascii_isdigit(rest[2]) && rest[3] == 'd';
    if (padded || rest.starts_with("%d")) {
      const std::string number = std::to_string(shard.index);
      name.append(std::max<std::size_t>(padded ? rest[2] - '0' : 0, number.size()) - number.size(),
                  '0') += number;
      rest.remove_prefix(padded ? 4 : 2);
      numbered = true;
    } else {
      name += rest.front();
      rest.remove_prefix(rest.starts_with("%%d") ? 2 : 1);
    }
  }
  if (shard.count > 1 && !numbered) {
    throw SettingsError{"The stream is one of " + std::to_string(shard.count) +
                        " shards, which would all write \"" + location +
                        "\". Put %d in location, as in out-%d.npy."};
  }
  return expand_home(name);
}

bool names_npy(const std::string& location) {
  return g_str_has_suffix(StringPtr{g_ascii_strdown(location.c_str(), -1)}.get(), ".npy") != FALSE;
}

// All but the properties belongs to the streaming thread.
class FileSink : Immovable, public Configurable<FileSinkSettings> {
 public:
  using Instance = GstBaseSink;
  using Class = GstBaseSinkClass;
  static constexpr const char* kTypeName = "GstCudaChunkFileSink";
  static GType parent_type() { return GST_TYPE_BASE_SINK; }

  static void set_up(GstBaseSinkClass* klass) {
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "CUDA chunk file sink", "Sink/File",
        "Writes a raw or .npy file, which appears only when it is whole",
        "The gst-cudachunk authors");
    gst_element_class_add_pad_template(
        GST_ELEMENT_CLASS(klass),
        gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_CAPS_ANY));
    GST_ELEMENT_CLASS(klass)->change_state = [](GstElement* element, GstStateChange transition) {
      return Type::call<&FileSink::change_state, GST_STATE_CHANGE_FAILURE>(GST_BASE_SINK(element),
                                                                           transition);
    };
    klass->start = Type::call<&FileSink::start, FALSE>;
    klass->stop = Type::call<&FileSink::stop, FALSE>;
    klass->set_caps = Type::call<&FileSink::set_caps, FALSE>;
    klass->query = Type::call<&FileSink::query, FALSE>;
    klass->event = Type::call<&FileSink::event, FALSE>;
    klass->wait_event = Type::call<&FileSink::wait_event, GST_FLOW_ERROR>;
    klass->render = Type::call<&FileSink::render, GST_FLOW_ERROR>;
  }

  explicit FileSink(GstBaseSink* base) : base_{base} {
    gst_base_sink_set_sync(base, FALSE);
    gst_base_sink_set_last_sample_enabled(base, FALSE);
  }

 private:
  using Type = DerivedType<FileSink>;

  struct Output {
    explicit Output(const std::string& name) : file{name} {}

    AtomicFile file;
    std::optional<NpyArray> array;
    std::uint64_t header_bytes = 0;
    std::uint64_t size = 0;  // Of the data, as is the next.
    std::uint64_t place = 0;
  };

  GstStateChangeReturn change_state(GstStateChange transition) {
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && gst_base_sink_is_async_enabled(base_) &&
        may_starve_in_preroll(base_->sinkpad, may_hold_back)) {
      log_info("Not waiting to preroll, because a branch that holds its input back leads here");
      gst_base_sink_set_async_enabled(base_, FALSE);
      skips_preroll_ = true;
    }
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(Type::parent_class())->change_state(GST_ELEMENT(base_), transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
      if (std::exchange(skips_preroll_, false)) gst_base_sink_set_async_enabled(base_, TRUE);
      output_.reset();  // The base class calls stop() only on the way to NULL.
    }
    return result;
  }

  gboolean start() {
    location_ = settings().location;
    if (location_.empty()) throw SettingsError{"location is not set. Give it the file to write."};
    is_npy_ = names_npy(location_);
    offered_seeks_ = false;
    shard_ = {};
    origin_.reset();
    if (name_for(location_, {}) == name_for(location_, {.index = 1})) try_out();
    eos_cause_.emplace(GST_ELEMENT(base_));
    return TRUE;
  }

  // A job may work for hours before its first output, which is too late to find a wrong path.
  void try_out() const { const AtomicFile file{name_for(location_, shard_)}; }

  gboolean stop() {
    output_.reset();
    eos_cause_.reset();
    caps_.reset();
    return TRUE;
  }

  gboolean set_caps(GstCaps* caps) {
    if (is_npy_) static_cast<void>(NpyArray{caps, false});
    caps_.reset(gst_caps_ref(caps));
    caps_are_new_ = true;
    return TRUE;
  }

  // Any thread.
  gboolean query(GstQuery* query) {
    const bool is_npy = names_npy(settings().location);
    if (GST_QUERY_TYPE(query) == GST_QUERY_SEEKING) {
      GstFormat format{};
      gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
      const bool seekable = !is_npy && (format == GST_FORMAT_BYTES || format == GST_FORMAT_DEFAULT);
      if (seekable) offered_seeks_ = true;
      gst_query_set_seeking(query, format, static_cast<gboolean>(seekable), 0, -1);
      return TRUE;
    }
    if (!Type::parent_class()->query(base_, query)) return FALSE;
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS && is_npy) narrow_answer(query, NpyArray::caps);
    return TRUE;
  }

  gboolean event(GstEvent* event) {
    if (const auto shard = Shard::from_event(event)) {
      const EventPtr owned{event};
      shard_ = *shard;
      try_out();
      return TRUE;
    }
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_FLUSH_STOP) output_.reset();  // As with filesink, the file starts again.
    if (type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_STREAM_START) origin_.reset();
    if (type == GST_EVENT_SEGMENT) follow(event);
    const gboolean handled = Type::parent_class()->event(base_, event);
    if (type == GST_EVENT_FLUSH_STOP) forget_stale_eos(GST_ELEMENT(base_));
    return handled;
  }

  // A muxer goes back with a segment in bytes, to rewrite its header. One that has asked may also
  // leave room for it. Anything else is appended.
  void follow(GstEvent* event) {
    const GstSegment* segment = nullptr;
    gst_event_parse_segment(event, &segment);
    const bool in_bytes = segment->format == GST_FORMAT_BYTES && !is_raw(caps_.get());
    const std::uint64_t size = output_ ? output_->size : 0;
    if (!origin_) origin_ = in_bytes ? segment->start - size : 0;
    if (in_bytes && offered_seeks_) {
      output(false).place = segment->start;
    } else if (output_) {
      output_->place = in_bytes ? std::min(segment->start - *origin_, size) : size;
    }
  }

  Output& output(bool batches) {
    if (!output_) output_ = std::make_unique<Output>(name_for(location_, shard_));
    Output& to = *output_;
    if (is_npy_ && (std::exchange(caps_are_new_, false) || !to.array)) {
      const NpyArray array{caps_.get(), batches};
      if (to.array) to.array->check_followed_by(array);
      to.array = array;
      to.header_bytes = array.header(0).size();
    }
    return to;
  }

  GstFlowReturn render(GstBuffer* buffer) {
    if (gst_buffer_get_size(buffer) == 0) return GST_FLOW_OK;
    GST_CAT_LOG_OBJECT(log_category(), base_, "Writing %" GST_PTR_FORMAT,
                       static_cast<void*>(buffer));
    Output& to = output(!frame_times(buffer).empty());
    const auto add = [&](std::span<const std::byte> bytes) {
      to.file.write(bytes, to.header_bytes + to.place);
      to.place += bytes.size();
      to.size = std::max(to.size, to.place);
    };
    if (to.array && to.array->needs_packing()) {
      add(to.array->pack(buffer));
      return GST_FLOW_OK;
    }
    // Mapping the buffer would merge its memories in a copy.
    for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i) {
      GstMapInfo map{};
      if (!gst_memory_map(gst_buffer_peek_memory(buffer, i), &map, GST_MAP_READ))
        throw FormatError{"The input's memory cannot be mapped for reading."};
      const MapPtr mapped{&map};
      add(std::as_bytes(std::span{map.data, map.size}));
    }
    return GST_FLOW_OK;
  }

  void finish_array(Output& to, const NpyArray& array) const {
    if (const std::uint64_t stray = to.size % array.item_bytes(); stray != 0) {
      const std::string what =
          std::to_string(stray) + " stray bytes, less than one " + array.item_name();
      if (!eos_cause_ || !eos_cause_->is_application())
        throw FormatError{"The input ended with " + what + "."};
      warn_user("The application ended the input with " + what + ". They are left out.");
      to.file.truncate(to.header_bytes + (to.size -= stray));
    }
    to.file.write(std::as_bytes(std::span<const char>{array.header(to.size)}), 0);
  }

  // The base class posts EOS after this, so whoever sees that message finds the file.
  GstFlowReturn wait_event(GstEvent* event) {
    const GstFlowReturn flow = Type::parent_class()->wait_event(base_, event);
    if (flow != GST_FLOW_OK || GST_EVENT_TYPE(event) != GST_EVENT_EOS) return flow;
    if (eos_cause_ && eos_cause_->is_error()) {
      output_.reset();
      return GST_FLOW_ERROR;
    }
    Output& whole = output_ ? *output_ : output(false);
    if (whole.array) finish_array(whole, *whole.array);
    whole.file.publish();
    log_info("Published " + std::to_string(whole.size) + " bytes of data as " +
             name_for(location_, shard_));
    output_.reset();
    return GST_FLOW_OK;
  }

  GstBaseSink* base_;
  std::string location_;  // As it was at the start.
  bool is_npy_ = false;
  bool skips_preroll_ = false;  // It was not the user who turned `async` off.
  Shard shard_;
  CapsPtr caps_;
  bool caps_are_new_ = false;
  std::optional<std::uint64_t> origin_;     // What segments in bytes call the start of the file.
  std::atomic<bool> offered_seeks_{false};  // A muxer has asked, from any thread.
  std::optional<EosCause> eos_cause_;
  std::unique_ptr<Output> output_;
};

}  // namespace

extern GType filesink_type() { return DerivedType<FileSink>::get(); }

}  // namespace cudachunk
