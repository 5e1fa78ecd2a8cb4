#include <gst/base/gstbasesrc.h>

#include <algorithm>
#include <shared_mutex>

#include "kernels/runtime/host/processors.hpp"
#include "plugins/elements/filesrc/input_dataset.hpp"
#include "plugins/elements/filesrc/input_file.hpp"
#include "plugins/elements/filesrc/read_ahead.hpp"
#include "plugins/elements/filesrc/recognition.hpp"
#include "plugins/format/caps.hpp"
#include "plugins/format/format.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/settings/home.hpp"
#include "plugins/stage/derived_type.hpp"
#include "plugins/stage/shard_planning.hpp"
#include "plugins/stream/ending.hpp"
#include "plugins/stream/neighbours.hpp"
#include "plugins/stream/rank.hpp"

namespace cudachunk {
namespace {

constexpr int kUsefulThreads = 16;  // Memory bandwidth is exhausted by then.
constexpr std::size_t kMiB = std::size_t{1} << 20;

struct FileSourceSettings {
  using Self = FileSourceSettings;

  static Properties<Self> properties() {
    const GType places = enum_type(
        "GstCudaChunkUnpack",
        {{Unpacking::kAuto, "auto", "On the GPU, where nvCOMP is there and would be faster"},
         {Unpacking::kHost, "host", "On the threads that read"},
         {Unpacking::kGpu, "gpu", "On the GPU, or else it is an error"}});
    return {{"location", &Self::location, Mutability::kAtStart,
             "A raw, .npy, SigMF, HDF5 or TIFF file, a Zarr folder or a block device. A * joins "
             "numbered files"},
            {"dataset", &Self::dataset, Mutability::kAtStart,
             "The array in an HDF5 file or a Zarr group, if there are several"},
            {"unpack", &Self::unpack, Mutability::kAtStart, "Where compressed chunks are unpacked",
             places},
            {"offset", &Self::offset, Mutability::kAtStart,
             "Bytes to skip, after which the file is raw whatever it looks like",
             Range{-1, 0x1p63, "0 or more, or -1 to go by the file's header"}},
            {"shard", &Self::shard, Mutability::kAtStart,
             "K/N reads what gives one of N parts of the result, K from 0; auto takes both from "
             "Open MPI, MPICH, torchrun or Slurm"},
            {"threads", &Self::threads, Mutability::kAtStart, "Threads that read",
             Range{0, 64, "1 to 64, or 0 for one per processor, up to 16"}}};
  }

  std::string location;
  std::string dataset;
  Unpacking unpack = Unpacking::kAuto;
  std::int64_t offset = -1;
  std::string shard;
  int threads = 0;
};

// Its segment is in bytes, and counts from the first sample that it reads.
class FileSource : Immovable, public Configurable<FileSourceSettings> {
 public:
  using Instance = GstBaseSrc;
  using Class = GstBaseSrcClass;
  static constexpr const char* kTypeName = "GstCudaChunkFileSrc";
  static GType parent_type() { return GST_TYPE_BASE_SRC; }

  static void set_up(GstBaseSrcClass* klass) {
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "CUDA chunk file source", "Source/File",
        "Reads raw, .npy, SigMF, HDF5, Zarr and TIFF on many threads, straight into pinned memory",
        "The gst-cudachunk authors");
    gst_element_class_add_pad_template(
        GST_ELEMENT_CLASS(klass),
        gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_CAPS_ANY));
    GST_ELEMENT_CLASS(klass)->change_state = [](GstElement* element, GstStateChange transition) {
      return Type::call<&FileSource::change_state, GST_STATE_CHANGE_FAILURE>(GST_BASE_SRC(element),
                                                                             transition);
    };
    klass->event = Type::call<&FileSource::event, FALSE>;
    klass->start = Type::call<&FileSource::start, FALSE>;
    klass->stop = Type::call<&FileSource::stop, FALSE>;
    klass->negotiate = Type::call<&FileSource::negotiate, FALSE>;
    klass->decide_allocation = Type::call<&FileSource::decide_allocation, FALSE>;
    klass->query = Type::call<&FileSource::query, FALSE>;
    klass->do_seek = Type::call<&FileSource::seek, FALSE>;
    klass->create = Type::call<&FileSource::create, GST_FLOW_ERROR>;
    klass->unlock = Type::call<&FileSource::interrupt<true>, FALSE>;
    klass->unlock_stop = Type::call<&FileSource::interrupt<false>, FALSE>;
    klass->is_seekable = [](GstBaseSrc*) -> gboolean { return TRUE; };
    klass->get_size = Type::call<&FileSource::get_size, FALSE>;
  }

  explicit FileSource(GstBaseSrc* base) : base_{base} {}

 private:
  using Type = DerivedType<FileSource>;

  // What the bytes are, as far as downstream can tell.
  struct Units {
    std::optional<std::size_t> item;
    std::size_t chunk = 4 * kMiB;
    bool framed = false;
    CapsPtr caps;  // Null for untyped bytes.
  };

  // All that lasts from the start to the stop. Queries may come at any time, so each call keeps it
  // alive.
  struct Reading {
    explicit Reading(Contents found) : contents{std::move(found)} {}

    Contents contents;
    std::size_t item = 1;
    Outline outline;
    std::uint64_t begin = 0;  // Of the shard's bytes among the file's samples.
    std::uint64_t size = 0;
    ObjectPtr<GstAllocator> allocator;
    std::unique_ptr<Samples> samples;
    std::unique_ptr<ReadAhead> reader;
  };

  [[nodiscard]] std::shared_ptr<Reading> reading() const {
    const std::scoped_lock lock{mutex_};
    return reading_;
  }

  [[nodiscard]] Units ask_downstream(const Contents& contents) const {
    Units units;
    const auto& own = contents.format;
    const auto cutting = ask_cutting(base_->srcpad, caps_of(contents, base_->srcpad).get());
    if (cutting) units.chunk = cutting->chunk_bytes;
    const CapsPtr wanted{gst_pad_peer_query_caps(base_->srcpad, nullptr)};
    if (own) {
      units.caps = caps_of(contents, base_->srcpad);
      units.item = cutting && cutting->agrees ? cutting->item_bytes : own->item_bytes();
    } else if (is_raw(wanted.get())) {
      const Format format = parse_format(wanted.get());
      units.item = unit_bytes(format);
      units.framed = is_framed(format);
      units.caps.reset(gst_caps_ref(wanted.get()));
    } else if (cutting && mentions(wanted.get(), kUntypedMedia)) {
      units.item = cutting->item_bytes;
    }
    return units;
  }

  [[nodiscard]] static Outline outline_of(const Contents& contents, const Units& units,
                                          const Rank& rank) {
    const std::size_t item = units.item.value_or(1);
    return {
        CapsPtr{units.caps ? gst_caps_ref(units.caps.get()) : nullptr},
        {.index = rank.index, .count = rank.count, .whole = Whole{contents.size() / item, item}}};
  }

  // Whole chunks, enough of them to be worth a thread's time. cudaupload gathers huge items.
  [[nodiscard]] static std::size_t buffer_bytes(const Units& units) {
    const std::size_t item = units.item.value_or(1);
    if (units.framed) return item;
    const std::size_t chunk = std::max(units.chunk / item, std::size_t{1}) * item;
    return std::min((kMiB + chunk - 1) / chunk * chunk, 1024 * kMiB);
  }

  [[nodiscard]] std::unique_ptr<Samples> samples_of(const Contents& contents, const Units& units,
                                                    std::size_t threads,
                                                    Unpacking unpacking) const {
    if (contents.dataset) {
      return std::make_unique<InputDataset>(
          *contents.dataset,
          InputDataset::Options{units.item.value_or(1), buffer_bytes(units), units.chunk, threads,
                                unpacking, track_owner_of(GST_ELEMENT(base_))});
    }
    if (unpacking == Unpacking::kGpu)
      throw SettingsError{
          "unpack=gpu is for the compressed chunks of HDF5 and Zarr. Leave it unset."};
    return std::make_unique<InputFile>(contents, buffer_bytes(units));
  }

  // GstBaseSrc lets a seek cross the start or the stop, and then runs its thread in a stopped
  // element. So a seek waits for the start, and the stop for the seeks under way.
  GstStateChangeReturn change_state(GstStateChange transition) {
    std::unique_lock lock{seek_mutex_, std::defer_lock};
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) lock.lock();
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
      const std::scoped_lock stopping{seek_mutex_};
      takes_seeks_ = false;
    }
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(Type::parent_class())->change_state(GST_ELEMENT(base_), transition);
    if (lock) takes_seeks_ = result != GST_STATE_CHANGE_FAILURE;
    return result;
  }

  gboolean event(GstEvent* event) {
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK) return Type::parent_class()->event(base_, event);
    const std::shared_lock lock{seek_mutex_};
    return takes_seeks_ && Type::parent_class()->event(base_, event);
  }

  gboolean start() {
    const auto [location, dataset, unpack, offset, shard, threads] = checked_settings();
    if (location.empty()) throw SettingsError{"location is not set. Give it the file to read."};
    const Rank rank = Rank::parse(shard);
    // gst-launch-1.0 prints only the details of such a message.
    if (const char* origin = rank.origin.c_str(); *origin != '\0')
      GST_ELEMENT_INFO(base_, RESOURCE, SETTINGS, ("%s", origin), ("%s", origin));
    if (!rank.doubt.empty()) warn_user(rank.doubt);
    const auto now =
        std::make_shared<Reading>(find_contents(location, offset, dataset, base_->srcpad));
    const Units units = ask_downstream(now->contents);
    if (!units.item && rank.count > 1) {
      throw SettingsError{
          "shard=" + shard +
          " must cut a raw file between items, but nothing downstream tells their size. "
          "Follow this element with cudaupload, or with complete caps."};
    }
    now->item = units.item.value_or(1);
    now->outline = outline_of(now->contents, units, rank);
    Shard& part = now->outline.shard;
    const bool is_planned = units.item && (rank.count > 1 || ask_slicing(base_->srcpad));
    part.set_items(is_planned ? demand_after(base_->srcpad, now->outline).items : part.share());
    now->begin = part.first * now->item;
    // Stray bytes go to the last shard, whose cudaupload reports them.
    const bool has_end = part.is_last() && part.items.end == now->contents.size() / now->item;
    now->size = has_end ? now->contents.size() - now->begin : part.items.size() * now->item;
    const int readers = threads != 0 ? threads : std::min(usable_processors(), kUsefulThreads);
    log_info("Reading " + std::to_string(now->size) + " bytes as shard " +
             std::to_string(rank.index) + '/' + std::to_string(rank.count) + " on " +
             std::to_string(readers) + " threads, in buffers of " +
             std::to_string(buffer_bytes(units)) + " to fit downstream's items of " +
             std::to_string(now->item));
    now->samples = samples_of(now->contents, units, readers, unpack);
    now->reader = std::make_unique<ReadAhead>(*now->samples, readers, now->item);
    const std::scoped_lock lock{mutex_};
    reading_ = now;
    return TRUE;
  }

  gboolean stop() {
    const std::scoped_lock lock{mutex_};
    reading_.reset();
    return TRUE;
  }

  template <bool Interrupted>
  gboolean interrupt() {
    if (const auto now = reading()) now->reader->set_interrupted(Interrupted);
    return TRUE;
  }

  gboolean get_size(guint64* size) {
    const auto now = reading();
    if (now) *size = now->size;
    return now != nullptr;
  }

  gboolean negotiate() {
    const auto now = reading();
    if (!now) return FALSE;
    if (const CapsPtr caps = caps_of(now->contents, base_->srcpad)) {
      const bool typed = gst_pad_peer_query_accept_caps(base_->srcpad, caps.get()) != FALSE;
      if (!typed && gst_pad_is_linked(base_->srcpad) && GST_PAD_IS_FLUSHING(base_->srcpad) == 0) {
        throw FormatError{"The file holds " + to_string(caps.get()) +
                          ", which downstream does not take. " + kTensorRemedy};
      }
      gst_base_src_set_caps(base_, caps.get());
    } else if (now->size == 0 && now->outline.caps) {
      // A capsfilter gives its caps only with the first buffer, and an empty shard has none.
      gst_base_src_set_caps(base_, now->outline.caps.get());
    }
    gst_pad_push_event(base_->srcpad, now->outline.shard.to_event().release());
    return TRUE;
  }

  // A pool is ignored: its buffers would have a size of their own, and too few to read ahead.
  gboolean decide_allocation(GstQuery* query) {
    while (gst_query_get_n_allocation_pools(query) != 0)
      gst_query_remove_nth_allocation_pool(query, 0);
    GstAllocator* allocator = nullptr;
    if (gst_query_get_n_allocation_params(query) != 0)
      gst_query_parse_nth_allocation_param(query, 0, &allocator, nullptr);
    ObjectPtr<GstAllocator> proposed{allocator};
    // The default allocator ends the process when it runs out, so the reader has its own way.
    if (proposed && (GST_OBJECT_FLAG_IS_SET(allocator, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC) ||
                     g_strcmp0(allocator->mem_type, GST_ALLOCATOR_SYSMEM) == 0))
      proposed.reset();
    if (const auto now = reading()) now->allocator = std::move(proposed);
    return TRUE;
  }

  gboolean query(GstQuery* query) {
    if (asks_local_rank(query)) {
      answer_local_rank(query, Rank::parse(settings().shard).local);
      return TRUE;
    }
    if (asks_file_start(query)) return describe_start(query);
    if (asks_files(query)) return list_files(query);
    if (asks_outline(query)) return describe_outline(query);
    if (GST_QUERY_TYPE(query) == GST_QUERY_URI) {
      const StringPtr uri{gst_filename_to_uri(expand_home(settings().location).c_str(), nullptr)};
      gst_query_set_uri(query, uri.get());
      return uri != nullptr;
    }
    if (GST_QUERY_TYPE(query) != GST_QUERY_SCHEDULING)
      return Type::parent_class()->query(base_, query);
    // Reading ahead needs the order to be ours.
    gst_query_set_scheduling(query, GST_SCHEDULING_FLAG_SEEKABLE, 1, -1, 0);
    gst_query_add_scheduling_mode(query, GST_PAD_MODE_PUSH);
    return TRUE;
  }

  // A zip asks all its sources as soon as one of them starts. The start reports what is wrong.
  gboolean describe_outline(GstQuery* query) const try {
    if (const auto now = reading()) {
      answer_outline(query, now->outline);
      return TRUE;
    }
    const LogScope silence{nullptr};
    const auto [location, dataset, unpack, offset, shard, threads] = checked_settings();
    const Contents contents = find_contents(location, offset, dataset, base_->srcpad);
    answer_outline(query, outline_of(contents, ask_downstream(contents), Rank::parse(shard)));
    return TRUE;
  } catch (const UserError&) {
    return FALSE;
  }

  gboolean list_files(GstQuery* query) const {
    const auto now = reading();
    if (!now) return FALSE;
    const Contents& contents = now->contents;
    answer_files(query,
                 contents.dataset ? contents.dataset->files : std::vector{contents.file->path()});
    return TRUE;
  }

  gboolean describe_start(GstQuery* query) const {
    const auto now = reading();
    if (!now || !now->contents.file) return FALSE;
    const Contents& contents = now->contents;
    const bool lacks_head = contents.is_unknown && now->size != contents.file->size();
    answer_file_start(query, {.is_raw = !contents.is_unknown,
                              .head = contents.file->head(lacks_head ? kHeadBytes : 0),
                              .size = contents.file->size()});
    return TRUE;
  }

  // Both ends go back to the start of their item.
  gboolean seek(GstSegment* segment) {
    const auto now = reading();
    if (!now || segment->rate < 0 || segment->format != GST_FORMAT_BYTES) return FALSE;
    for (guint64* bytes : {&segment->start, &segment->position, &segment->stop}) {
      if (*bytes < now->size) *bytes -= *bytes % now->item;
    }
    segment->time = segment->start;
    return TRUE;
  }

  GstFlowReturn create(guint64 offset, guint /*blocksize*/, GstBuffer** result) try {
    const auto now = reading();
    if (!now) return GST_FLOW_FLUSHING;
    const std::uint64_t end = std::min(now->size, base_->segment.stop);
    if (offset >= end) return GST_FLOW_EOS;
    BufferPtr buffer =
        now->reader->take({now->begin + offset, now->begin + end}, now->allocator.get());
    if (!buffer) return GST_FLOW_FLUSHING;
    buffer->offset = offset;
    buffer->offset_end = offset + gst_buffer_get_size(buffer.get());
    if (buffer->offset_end == end) now->samples->check_size();
    GST_CAT_LOG_OBJECT(log_category(), base_, "Read %" GST_PTR_FORMAT,
                       static_cast<void*>(buffer.get()));
    *result = buffer.release();
    return GST_FLOW_OK;
  } catch (...) {
    const ElementError error = current_error();
    // Applications stop at the first error, so what was read before it must arrive first.
    std::once_flag once;
    const auto post = [&] { std::call_once(once, [&] { error.post(GST_ELEMENT(base_)); }); };
    const std::jthread watch = watch_for_stall(GST_ELEMENT(base_), post);
    drain_every_branch(base_->srcpad);
    if (GST_PAD_IS_FLUSHING(base_->srcpad)) return GST_FLOW_FLUSHING;
    post();
    return GST_FLOW_ERROR;
  }

  GstBaseSrc* base_;
  std::shared_mutex seek_mutex_;  // Guards the next.
  bool takes_seeks_ = false;
  mutable std::mutex mutex_;  // Guards the pointer.
  std::shared_ptr<Reading> reading_;
};

}  // namespace

extern GType filesrc_type() { return DerivedType<FileSource>::get(); }

}  // namespace cudachunk
