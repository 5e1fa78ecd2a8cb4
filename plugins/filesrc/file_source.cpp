#include "plugins/filesrc/file_source.hpp"

#include <gst/base/gstbasesrc.h>

#include <algorithm>

#include "kernels/runtime/processors.hpp"
#include "plugins/core/caps.hpp"
#include "plugins/core/derived_type.hpp"
#include "plugins/core/error.hpp"
#include "plugins/core/format.hpp"
#include "plugins/core/shard.hpp"
#include "plugins/filesrc/rank.hpp"
#include "plugins/filesrc/read_ahead.hpp"

namespace cudachunk {
namespace {

constexpr int kMostThreads = 64;
constexpr int kUsefulThreads = 16;  // Memory bandwidth is exhausted by then.
constexpr std::size_t kMiB = std::size_t{1} << 20;

struct FileSourceSettings {
  std::string location;
  std::string shard;
  int threads = 0;
};

// Its segment is in bytes, and counts from the shard's first sample.
class FileSource : Immovable, public Configurable<FileSourceSettings> {
 public:
  using Instance = GstBaseSrc;
  using Class = GstBaseSrcClass;
  static constexpr const char* kTypeName = "GstCudaChunkFileSrc";
  static GType parent_type() { return GST_TYPE_BASE_SRC; }

  static Properties properties() {
    return {{"location", &Settings::location, Mutability::kAtStart, "A raw or .npy file"},
            {"shard", &Settings::shard, Mutability::kAtStart,
             "K/N reads one of N runs of whole items, K from 0; auto takes both from Open MPI, "
             "MPICH or Slurm"},
            {"threads", &Settings::threads, Mutability::kAtStart,
             "Threads that read, up to 64 (0 = one per processor, up to 16)"}};
  }

  static void set_up(GstBaseSrcClass* klass) {
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "CUDA chunk file source", "Source/File",
        "Reads raw and .npy files on many threads, straight into pinned memory",
        "The gst-cudachunk authors");
    gst_element_class_add_pad_template(
        GST_ELEMENT_CLASS(klass),
        gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_CAPS_ANY));
    using Type = DerivedType<FileSource>;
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
  // What the bytes are, as far as downstream can tell.
  struct Units {
    std::optional<std::size_t> item;
    std::size_t chunk = 4 * kMiB;
    bool framed = false;
  };

  [[nodiscard]] Units ask_downstream() const {
    Units units;
    const auto cutting = ask_cutting(base_->srcpad);
    if (cutting) units.chunk = cutting->chunk_bytes;
    const CapsPtr wanted{gst_pad_peer_query_caps(base_->srcpad, nullptr)};
    if (const auto& own = file_->format()) {
      units.item = own->item_bytes();
    } else if (is_raw(wanted.get())) {
      const Format format = parse_format(wanted.get());
      units.item = unit_bytes(format);
      units.framed = is_framed(format);
    } else if (cutting && mentions(wanted.get(), kUntypedMedia)) {
      units.item = cutting->item_bytes;
    }
    return units;
  }

  // Whole chunks, enough of them to be worth a thread's time. cudaupload gathers huge items.
  [[nodiscard]] std::size_t buffer_bytes(const Units& units) const {
    if (units.framed) return item_;
    const std::size_t chunk = std::max(units.chunk / item_, std::size_t{1}) * item_;
    return std::min((kMiB + chunk - 1) / chunk * chunk, 1024 * kMiB);
  }

  gboolean start() {
    const auto [location, shard, threads] = settings();
    if (location.empty()) throw SettingsError{"location is not set. Give it a raw or .npy file."};
    if (threads < 0 || threads > kMostThreads) {
      throw SettingsError{"threads=" + std::to_string(threads) +
                          " is out of range. Use 1 to 64, or 0 for automatic."};
    }
    const Rank rank = Rank::parse(shard);
    if (rank.may_be_alone) {
      GST_ELEMENT_WARNING(
          base_, LIBRARY, SETTINGS,
          ("This reads only shard 0 of %u, but srun does not seem to have started the others.",
           rank.count),
          (nullptr));
    }
    file_ = std::make_unique<InputFile>(location);
    const Units units = ask_downstream();
    if (!units.item && rank.count > 1) {
      throw SettingsError{
          "shard=" + shard +
          " must cut a raw file between items, but nothing downstream tells their size. "
          "Follow this element with cudaupload, or with complete caps."};
    }
    item_ = units.item.value_or(1);
    const auto first_of = [&](unsigned index) {
      return gst_util_uint64_scale(file_->size() / item_, index, rank.count);
    };
    shard_ = {rank.index, rank.count, first_of(rank.index)};
    // Stray bytes go to the last shard, whose cudaupload reports them.
    range_ = {shard_.first * item_,
              rank.index + 1 == rank.count ? file_->size() : first_of(rank.index + 1) * item_};
    const std::scoped_lock lock{reader_mutex_};
    reader_ = std::make_unique<ReadAhead>(
        *file_, threads != 0 ? threads : std::min(usable_processors(), kUsefulThreads),
        buffer_bytes(units));
    return TRUE;
  }

  gboolean stop() {
    const std::scoped_lock lock{reader_mutex_};
    reader_.reset();
    file_.reset();
    allocator_.reset();
    return TRUE;
  }

  template <bool Interrupted>
  gboolean interrupt() {
    const std::scoped_lock lock{reader_mutex_};
    if (reader_) reader_->set_interrupted(Interrupted);
    return TRUE;
  }

  gboolean get_size(guint64* size) {
    *size = range_.end - range_.begin;
    return TRUE;
  }

  gboolean negotiate() {
    if (const auto& format = file_->format()) {
      const CapsPtr caps = format->to_caps();
      const bool typed = gst_pad_peer_query_accept_caps(base_->srcpad, caps.get()) != FALSE;
      if (!typed && gst_pad_is_linked(base_->srcpad) && GST_PAD_IS_FLUSHING(base_->srcpad) == 0) {
        throw FormatError{"The file holds " + to_string(caps.get()) +
                          ", which downstream does not take."};
      }
      gst_base_src_set_caps(base_, caps.get());
    }
    gst_pad_push_event(base_->srcpad, shard_.to_event().release());
    return TRUE;
  }

  // A pool is ignored: its buffers would have a size of their own, and too few to read ahead.
  gboolean decide_allocation(GstQuery* query) {
    while (gst_query_get_n_allocation_pools(query) != 0)
      gst_query_remove_nth_allocation_pool(query, 0);
    GstAllocator* allocator = nullptr;
    if (gst_query_get_n_allocation_params(query) != 0)
      gst_query_parse_nth_allocation_param(query, 0, &allocator, nullptr);
    allocator_.reset(allocator);
    if (allocator != nullptr && GST_OBJECT_FLAG_IS_SET(allocator, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC))
      allocator_.reset();
    return TRUE;
  }

  gboolean query(GstQuery* query) {
    if (asks_local_rank(query)) {
      answer_local_rank(query, Rank::parse(settings().shard).local);
      return TRUE;
    }
    if (GST_QUERY_TYPE(query) != GST_QUERY_SCHEDULING)
      return DerivedType<FileSource>::parent_class()->query(base_, query);
    // Reading ahead needs the order to be ours.
    gst_query_set_scheduling(query, GST_SCHEDULING_FLAG_SEEKABLE, 1, -1, 0);
    gst_query_add_scheduling_mode(query, GST_PAD_MODE_PUSH);
    return TRUE;
  }

  // Both ends go back to the start of their item.
  gboolean seek(GstSegment* segment) {
    if (segment->rate < 0 || segment->format != GST_FORMAT_BYTES) return FALSE;
    for (guint64* bytes : {&segment->start, &segment->position, &segment->stop}) {
      if (*bytes < range_.end - range_.begin) *bytes -= *bytes % item_;
    }
    segment->time = segment->start;
    return TRUE;
  }

  GstFlowReturn create(guint64 offset, guint /*blocksize*/, GstBuffer** result) {
    const std::uint64_t end = std::min(range_.end - range_.begin, base_->segment.stop);
    if (offset >= end) return GST_FLOW_EOS;
    BufferPtr buffer = reader_->take({range_.begin + offset, range_.begin + end}, allocator_.get());
    if (!buffer) return GST_FLOW_FLUSHING;
    buffer->offset = offset;
    buffer->offset_end = offset + gst_buffer_get_size(buffer.get());
    if (buffer->offset_end == end) file_->check_size();
    *result = buffer.release();
    return GST_FLOW_OK;
  }

  GstBaseSrc* base_;
  std::unique_ptr<InputFile> file_;
  std::size_t item_ = 1;
  Shard shard_;
  ReadAhead::Range range_{};
  ObjectPtr<GstAllocator> allocator_;
  std::mutex reader_mutex_;  // For interrupt(), the only call that can race with start and stop.
  std::unique_ptr<ReadAhead> reader_;
};

}  // namespace

GType file_source_type() { return DerivedType<FileSource>::get(); }

}  // namespace cudachunk
