// Shards that write one Zarr array together, though they do not talk.
//
// Each writes an array of its own in a hidden folder, and moves that to .NAME.shards/RUN/K when it
// is whole. Whoever then finds all there renames RUN, which only one can do, and joins them. A
// shard that knows where its items lie has numbered its chunks as the result does, so most are only
// renamed.

#include <unistd.h>

#include <fstream>

#include "kernels/formats/store/batch.hpp"
#include "kernels/formats/store/chunk_writer.hpp"
#include "kernels/formats/zarr/zarr.hpp"
#include "plugins/elements/filesink/atomic_folder.hpp"
#include "plugins/elements/filesink/store_output.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk {
namespace {

namespace fs = std::filesystem;

// In a part's folder: the number of its first item, before which its array is empty.
constexpr const char* kFirstFile = "first";

// The folder and the options must outlive it.
store::ChunkWriter writer_into(const AtomicFolder& folder, const StoreOptions& options) {
  return store::ChunkWriter{options.chunking, [&](const store::Chunking& chunking) {
                              return store::make_zarr_sink(folder.path(), options.name, chunking,
                                                           options.compression);
                            }};
}

class Joiner {
 public:
  explicit Joiner(const StoreOptions& options)
      : options_{options}, result_{options.name}, writer_{writer_into(result_, options_)} {}

  void add(const fs::path& folder) {
    const store::ArrayPtr part = store::open_zarr(folder, "").parts.front().open();
    const Shape& shape = part->grid().shape();
    Interval items{0, shape.front()};
    if (!(std::ifstream{folder / kFirstFile} >> items.first) ||
        part->description().type.type != options_.chunking.type ||
        shape != options_.chunking.shape_of(items.end))
      throw FormatError{"The shards of \"" + options_.name +
                        "\" differ in the type or the shape of their items."};
    const std::uint64_t length = options_.chunking.chunk.front();
    const Interval rows{kernels::parts_of(items.first, length), items.end / length};
    if (items.first == count_ && rows.first < rows.end) {
      copy(part, {items.first, rows.first * length});
      moved_.emplace_back(folder, rows);
      for (std::uint64_t row = rows.first; row < rows.end; ++row) {
        const fs::path to = store::zarr_row(result_.path(), row);
        if (row == rows.first) create_directories(to.parent_path());
        rename(store::zarr_row(folder, row), to);
      }
      writer_.skip_to(items.first = count_ = rows.end * length);
    }
    copy(part, items);
  }

  void publish() {
    writer_.finish(count_);
    result_.publish();
  }

  // False if the result is whole, and has been kept under another name.
  bool put_back() {
    if (result_.path().empty()) return false;
    std::error_code ignored;
    for (const auto& [folder, rows] : moved_) {
      for (std::uint64_t row = rows.first; row < rows.end; ++row)
        rename(store::zarr_row(result_.path(), row), store::zarr_row(folder, row), ignored);
    }
    return true;
  }

 private:
  void copy(const store::ArrayPtr& part, Interval items) {
    const std::uint64_t length = options_.chunking.chunk.front();
    for (std::uint64_t first = items.first; first < items.end;) {
      const std::uint64_t end = std::min((first / length + 1) * length, items.end);
      const store::Batch batch{part, {std::exchange(first, end), end}, kernels::kEndless};
      const store::Bytes bytes = scratch_.room(batch.size());
      batch.read(0, bytes);
      writer_.write(bytes);
    }
    count_ += items.size();
  }

  const StoreOptions& options_;
  AtomicFolder result_;
  store::ChunkWriter writer_;
  store::Scratch scratch_;
  std::uint64_t count_ = 0;
  std::vector<std::pair<fs::path, Interval>> moved_;  // The rows of each part.
};

class Part final : public StoreOutput {
 public:
  Part(StoreOptions options, const Shard& shard, const std::string& run,
       std::function<void(const std::string&)> tell)
      : options_{std::move(options)},
        shard_{shard},
        place_{shard.whole ? shard.items : shard.downloaded},
        first_{place_ ? place_->first : 0},
        tell_{std::move(tell)},
        own_{options_.name},
        run_{own_.target().parent_path() / ('.' + own_.target().filename().string() + ".shards") /
             (run + '-' + std::to_string(shard.count) + '-' +
              std::to_string(static_cast<int>(options_.compression)))},
        writer_{writer_into(own_, options_)} {
    writer_.skip_to(first_);
  }

  void write(store::ConstBytes bytes) override { writer_.write(bytes); }

  void publish(std::uint64_t items) override try {
    if (place_ && items != place_->size()) {
      throw FormatError{"Shard " + std::to_string(shard_.index) + " has " + std::to_string(items) +
                        " items instead of " + std::to_string(place_->size()) +
                        ", so it does not fit into \"" + options_.name +
                        "\". If that is meant, put %d in location."};
    }
    writer_.finish(first_ + items);
    if (!(std::ofstream{own_.path() / kFirstFile} << first_ << std::flush))
      throw WriteError{options_.name, errno};
    own_.sync();
    hand_in();
    const auto count = std::distance(fs::directory_iterator{run_, ignored_}, {});
    if (std::cmp_less(count, shard_.count)) {
      report_waiting(count);
      return;
    }
    const AtomicFolder claimed{options_.name};
    if (std::rename(run_.c_str(), claimed.path().c_str()) != 0) {
      if (errno == ENOENT) return;  // Another shard has ended at the same moment.
      throw WriteError{options_.name, errno};
    }
    join(claimed.path());
    remove_abandoned();
  } catch (const fs::filesystem_error& error) {
    throw WriteError{options_.name, error.code().value()};
  }

 private:
  // It takes the place of what an earlier try at this shard has left.
  void hand_in() {
    const fs::path place = run_ / std::to_string(shard_.index);
    const AtomicFolder earlier{options_.name};
    rename(place, earlier.path(), ignored_);
    create_directories(run_);
    rename(own_.path(), place);
  }

  // After a failure the parts are put back, so that repeating any one shard tries again.
  void join(const fs::path& parts) {
    std::optional<Joiner> joiner;
    try {
      joiner.emplace(options_);
      for (unsigned index = 0; index < shard_.count; ++index)
        joiner->add(parts / std::to_string(index));
      joiner->publish();
    } catch (...) {
      if (!joiner || joiner->put_back()) rename(parts, run_, ignored_);
      throw;
    }
  }

  void report_waiting(std::ptrdiff_t finished) {
    if (finished == 0) return;  // Another shard is joining them.
    tell_("Shard " + std::to_string(shard_.index) + " is written. \"" + options_.name +
          "\" appears when all " + std::to_string(shard_.count) + " are; " +
          std::to_string(finished) + " so far.");
    if (std::distance(fs::directory_iterator{run_.parent_path(), ignored_}, {}) <= 1) return;
    warn_user(
        '"' + run_.parent_path().string() +
        "\" also holds shards of another run, which are not used. If they belong to this one, "
        "give every shard the same line, or the same run on cudachunkfilesink.");
  }

  // A run to which a shard has been added since this one began may still be going on.
  void remove_abandoned() {
    for (const auto& other : fs::directory_iterator{run_.parent_path(), ignored_}) {
      if (other.last_write_time(ignored_) <= began_) remove_all(other.path(), ignored_);
    }
    rmdir(run_.parent_path().c_str());
  }

  StoreOptions options_;
  Shard shard_;
  std::optional<Interval> place_;  // Of its items in the result, if that is known.
  std::uint64_t first_;
  std::function<void(const std::string&)> tell_;
  AtomicFolder own_;
  fs::file_time_type began_ = last_write_time(own_.path());  // By the file system's clock.
  fs::path run_;
  store::ChunkWriter writer_;
  std::error_code ignored_;
};

}  // namespace

std::unique_ptr<StoreOutput> make_zarr_part(const StoreOptions& options, const Shard& shard,
                                            const std::string& run,
                                            std::function<void(const std::string&)> tell) {
  return std::make_unique<Part>(options, shard, run, std::move(tell));
}

}  // namespace cudachunk
