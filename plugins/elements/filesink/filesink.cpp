#include <gst/base/gstbasesink.h>

#include <algorithm>
#include <optional>

#include "plugins/elements/filesink/array_format.hpp"
#include "plugins/elements/filesink/atomic_file.hpp"
#include "plugins/elements/filesink/location.hpp"
#include "plugins/elements/filesink/run_identity.hpp"
#include "plugins/elements/filesink/store_output.hpp"
#include "plugins/format/caps.hpp"
#include "plugins/gobject/derived_type.hpp"
#include "plugins/stage/element_type.hpp"
#include "plugins/stream/ending.hpp"
#include "plugins/stream/eos_cause.hpp"
#include "plugins/stream/frame_times.hpp"
#include "plugins/stream/negotiation.hpp"
#include "plugins/stream/neighbours.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {
namespace {

using store::Compression;

struct FileSinkSettings {
  using Self = FileSinkSettings;

  static Properties<Self> properties() {
    constexpr auto kAtStart = Mutability::kAtStart;
    const GType compressions =
        enum_type("GstCudaChunkCompression",
                  {{Compression::kAuto, "auto", "zstd for Zarr, and else none"},
                   {Compression::kNone, "none", "None"},
                   {Compression::kZstd, "zstd", "Fast; in HDF5, other readers need a plugin"},
                   {Compression::kGzip, "gzip", "Slow, but known to every reader"}});
    return {{"location", &Self::location, kAtStart,
             "The file: .npy, .h5 or .zarr by that suffix, else raw. %d is the shard's number"},
            {"dataset", &Self::dataset, kAtStart, "The array's name in an HDF5 file"},
            {"compression", &Self::compression, kAtStart, "Of HDF5 and Zarr", compressions},
            {"run", &Self::run, kAtStart,
             "Any text that only the shards of one Zarr array share. Unset, the line and the "
             "launcher tell"}};
  }

  // With a compression that is not kAuto.
  [[nodiscard]] Self resolved() const {
    if (location.empty()) throw SettingsError{"location is not set. Give it the file to write."};
    const FileKind kind = kind_of(location);
    if (kind != FileKind::kHdf5 && dataset != Self{}.dataset)
      throw SettingsError{"dataset is for a location that ends in .h5. Leave it unset."};
    Self result = *this;
    if (compression == Compression::kAuto)
      result.compression = kind == FileKind::kZarr ? Compression::kZstd : Compression::kNone;
    if (result.compression != Compression::kNone &&
        (kind == FileKind::kRaw || kind == FileKind::kNpy))
      throw SettingsError{
          "compression is for a location that ends in .h5 or .zarr. Leave it unset."};
    if (kind == FileKind::kHdf5 && compression == Compression::kZstd)
      warn_user("h5py opens HDF5 with zstd only after `import hdf5plugin`. Every reader has gzip.");
    return result;
  }

  std::string location;
  std::string dataset = "/data";
  Compression compression = Compression::kAuto;
  std::string run;
};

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
        "Writes a raw, .npy or HDF5 file or a Zarr array, which appears only when it is whole",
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
    std::optional<AtomicFile> file;  // It has either of these two.
    std::unique_ptr<StoreOutput> store;
    std::optional<ArrayFormat> array;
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
    settings_ = settings().resolved();
    kind_ = kind_of(settings_.location);
    offered_seeks_ = false;
    shard_ = {};
    origin_.reset();
    if (!is_numbered(settings_.location)) try_out();
    eos_cause_.emplace(GST_ELEMENT(base_));
    return TRUE;
  }

  [[nodiscard]] std::string name() const { return name_for(settings_.location, shard_.index); }

  // Whether other shards write to the same name.
  [[nodiscard]] bool shares_name() const {
    return shard_.count > 1 && !is_numbered(settings_.location);
  }

  void refuse_shared_name() const {
    if (!shares_name()) return;
    throw SettingsError{"The stream is one of " + std::to_string(shard_.count) +
                        " shards, which would all write \"" + settings_.location +
                        "\". Put %d in location, as in out-%d.npy, or write one .zarr array."};
  }

  // A job may work for hours before its first output, which is too late to find a wrong path.
  void try_out() const {
    if (kind_ != FileKind::kZarr) refuse_shared_name();
    if (kind_ == FileKind::kZarr) {
      try_out_zarr(name(), settings_.compression);
    } else if (kind_ == FileKind::kHdf5) {
      try_out_hdf5(name(), settings_.dataset, settings_.compression);
    } else {
      const AtomicFile file{name()};
    }
  }

  gboolean stop() {
    output_.reset();
    eos_cause_.reset();
    caps_.reset();
    return TRUE;
  }

  gboolean set_caps(GstCaps* caps) {
    if (kind_ != FileKind::kRaw) static_cast<void>(ArrayFormat{caps, false});
    caps_.reset(gst_caps_ref(caps));
    caps_are_new_ = true;
    return TRUE;
  }

  // Any thread.
  gboolean query(GstQuery* query) {
    const bool is_array = kind_of(settings().location) != FileKind::kRaw;
    if (GST_QUERY_TYPE(query) == GST_QUERY_SEEKING) {
      GstFormat format{};
      gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
      const bool seekable =
          !is_array && (format == GST_FORMAT_BYTES || format == GST_FORMAT_DEFAULT);
      if (seekable) offered_seeks_ = true;
      gst_query_set_seeking(query, format, static_cast<gboolean>(seekable), 0, -1);
      return TRUE;
    }
    if (!Type::parent_class()->query(base_, query)) return FALSE;
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS && is_array)
      narrow_answer(query, ArrayFormat::caps);
    return TRUE;
  }

  gboolean event(GstEvent* event) {
    if (const auto shard = Shard::from_event(event)) {
      const EventPtr owned{event};
      shard_ = *shard;

      if (shard_.count > 1 || is_numbered(settings_.location)) try_out();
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

  [[nodiscard]] std::unique_ptr<StoreOutput> make_store(const ArrayFormat& array) const {
    const StoreOptions options{name(), store::Chunking::of(array.type(), array.item()),
                               settings_.compression};
    if (kind_ == FileKind::kHdf5) return make_hdf5_output(options, settings_.dataset);
    if (!shares_name()) return make_zarr_output(options);
    // gst-launch-1.0 prints only the details of such a message.
    return make_zarr_part(options, shard_, identity_of_run(GST_ELEMENT(base_), settings_.run),
                          [base = base_](const std::string& text) {
                            GST_ELEMENT_INFO(base, RESOURCE, WRITE, ("%s", text.c_str()),
                                             ("%s", text.c_str()));
                          });
  }

  // Bytes without caps may be a copy of an HDF5 file.
  [[nodiscard]] std::unique_ptr<Output> make_output(bool batches) const {
    auto to = std::make_unique<Output>();
    if (kind_ == FileKind::kNpy || (kind_ != FileKind::kRaw && caps_))
      to->array.emplace(caps_.get(), batches);
    if (to->array && kind_ != FileKind::kNpy) {
      to->store = make_store(*to->array);
      return to;
    }
    refuse_shared_name();
    if (!to->array && kind_ != FileKind::kRaw)
      warn_user("The input has no caps, so \"" + name() +
                "\" gets its bytes as they are. For an array, give them tensor/strided caps.");
    if (kind_ == FileKind::kRaw && is_raw(caps_.get()) && suggests_format(name()))
      warn_user('"' + name() +
                "\" gets raw samples without a header. For an array, end location with .npy, .h5 "
                "or .zarr.");
    to->file.emplace(name());
    if (to->array) to->header_bytes = to->array->header(0).size();
    return to;
  }

  Output& output(bool batches) {
    if (!output_) output_ = make_output(batches);
    Output& to = *output_;
    if (std::exchange(caps_are_new_, false) && to.array) {
      const ArrayFormat array{caps_.get(), batches};
      to.array->check_followed_by(array);
      to.array = array;
    }
    return to;
  }

  GstFlowReturn render(GstBuffer* buffer) {
    if (gst_buffer_get_size(buffer) == 0) return GST_FLOW_OK;
    GST_CAT_LOG_OBJECT(log_category(), base_, "Writing %" GST_PTR_FORMAT,
                       static_cast<void*>(buffer));
    Output& to = output(!frame_times(buffer).empty());
    const auto add = [&](std::span<const std::byte> bytes) {
      if (to.store) to.store->write(bytes);
      if (to.file) to.file->write(bytes, to.header_bytes + to.place);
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

  void finish_array(Output& to, const ArrayFormat& array) const {
    if (const std::uint64_t stray = to.size % array.item_bytes(); stray != 0) {
      const std::string what =
          std::to_string(stray) + " stray bytes, less than one " + array.item_name();
      if (!eos_cause_ || !eos_cause_->is_application())
        throw FormatError{"The input ended with " + what + "."};
      warn_user("The application ended the input with " + what + ". They are left out.");
      to.size -= stray;
      if (to.file) to.file->truncate(to.header_bytes + to.size);
    }
    if (to.store) to.store->publish(to.size / array.item_bytes());
    if (to.file) to.file->write(std::as_bytes(std::span<const char>{array.header(to.size)}), 0);
  }

  // The base class posts EOS after this, so whoever sees that message finds the file.
  GstFlowReturn wait_event(GstEvent* event) {
    const GstFlowReturn flow = Type::parent_class()->wait_event(base_, event);
    if (flow != GST_FLOW_OK || GST_EVENT_TYPE(event) != GST_EVENT_EOS) return flow;
    if (eos_cause_ && eos_cause_->is_error()) {
      output_.reset();
      return GST_FLOW_ERROR;
    }
    if (shares_name() && eos_cause_ && eos_cause_->is_application()) {
      throw FormatError{"The application ended shard " + std::to_string(shard_.index) +
                        " early, which would leave a gap in \"" + name() +
                        "\". So it is not written."};
    }
    Output& whole = output_ ? *output_ : output(false);
    if (whole.array) finish_array(whole, *whole.array);
    if (whole.file) whole.file->publish();
    log_info("Published " + std::to_string(whole.size) + " bytes of data as " + name());
    output_.reset();
    return GST_FLOW_OK;
  }

  GstBaseSink* base_;
  FileSinkSettings settings_;  // As they were at the start.
  FileKind kind_ = FileKind::kRaw;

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
