#include "kernels/formats/store/chunk_writer.hpp"

#include <pthread.h>

#include <algorithm>

#include "kernels/formats/store/chunked_array.hpp"
#include "kernels/runtime/host/processors.hpp"

namespace cudachunk::store {
namespace {

constexpr int kMostThreads = 32;

Grid endless_grid(const Chunking& chunking) {
  return about("the result", [&] {
    const std::size_t sample_bytes = info(chunking.type).bytes;
    const std::uint64_t items =
        (std::uint64_t{1} << 59) / checked_bytes(chunking.shape_of(1), sample_bytes);
    return Grid{chunking.shape_of(items), chunking.chunk, sample_bytes};
  });
}

}  // namespace

ChunkWriter::ChunkWriter(Chunking chunking, MakeSink make_sink)
    : chunking_{std::move(chunking)},
      grid_{endless_grid(chunking_)},
      make_sink_{std::move(make_sink)},
      most_threads_{static_cast<std::size_t>(std::min(usable_processors(), kMostThreads))} {}

ChunkWriter::~ChunkWriter() {
  const std::scoped_lock lock{mutex_};
  stopping_ = true;
  added_.notify_all();
}

void ChunkWriter::write(ConstBytes bytes) {
  while (!bytes.empty()) {
    const Grid::Run run = grid_.run_at(position_);
    if (begun_.origin.empty()) {
      begun_.origin = grid_.origin_of(run.chunk);
      begun_.bytes.reserve(grid_.chunk_bytes());
      begun_.bytes.resize(run.offset);
    }
    const std::size_t size = std::min(run.size, bytes.size());
    begun_.bytes.insert(begun_.bytes.end(), bytes.data(), bytes.data() + size);
    bytes = bytes.subspan(size);
    position_ += size;
    if (size == run.size) send();
  }
}

void ChunkWriter::skip_to(std::uint64_t item) {
  if (!sink_) sink_ = make_sink_(chunking_);
  position_ = item * grid_.item_bytes();
}

void ChunkWriter::finish(std::uint64_t items) {
  if (!sink_) {
    chunking_.chunk.front() = std::clamp<std::uint64_t>(items, 1, chunking_.chunk.front());
    grid_ = endless_grid(chunking_);
    sink_ = make_sink_(chunking_);
  }
  if (!begun_.origin.empty() && begun_.origin.front() < items) send();
  std::unique_lock lock{mutex_};
  finished_.wait(lock, [&] { return unfinished_ == 0; });
  if (failure_) std::rethrow_exception(failure_);
  sink_->finish(items);
}

void ChunkWriter::send() {
  if (!sink_) sink_ = make_sink_(chunking_);
  begun_.bytes.resize(grid_.chunk_bytes());
  std::unique_lock lock{mutex_};
  finished_.wait(lock, [&] { return unfinished_ < 2 * most_threads_; });
  if (failure_) std::rethrow_exception(failure_);
  waiting_.push_back(std::exchange(begun_, {}));
  if (++unfinished_ > threads_.size() && threads_.size() < most_threads_)
    threads_.emplace_back([this] { work(); });
  added_.notify_one();
  if (spare_.empty()) return;
  begun_.bytes = std::move(spare_.back());
  spare_.pop_back();
}

void ChunkWriter::work() {
  pthread_setname_np(pthread_self(), "cudachunk-pack");
  use_process_scheduling();
  for (std::unique_lock lock{mutex_};;) {
    added_.wait(lock, [&] { return !waiting_.empty() || stopping_; });
    if (stopping_) return;
    Chunk chunk = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();

    std::exception_ptr failure;
    try {
      chunk.bytes = pack(sink_->codecs(), std::move(chunk.bytes));
      sink_->put(chunk.origin, chunk.bytes);
    } catch (...) {
      failure = std::current_exception();
    }
    chunk.bytes.clear();
    lock.lock();
    if (!failure_) failure_ = std::move(failure);
    spare_.push_back(std::move(chunk.bytes));
    --unfinished_;
    finished_.notify_all();
  }
}

}  // namespace cudachunk::store
