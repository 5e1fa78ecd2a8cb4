#include "plugins/elements/filesrc/read_ahead.hpp"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "kernels/runtime/host/processors.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/memory/memory.hpp"

namespace cudachunk {
namespace {

// Threads share a buffer in slices, so that the first one is ready soon however large they are.
constexpr std::size_t kSliceBytes = std::size_t{2} << 20;

// With the chunks in flight, this stays within what the pinned allocator lends.
constexpr std::size_t kAheadBytes = std::size_t{64} << 20;
constexpr std::size_t kMostAhead = 64;

}  // namespace

struct ReadAhead::Read : Immovable {
  Read(GstAllocator* allocator, std::uint64_t from, std::size_t size)
      : offset{from}, missing{size} {
    MemoryPtr memory = allocator != nullptr
                           ? MemoryPtr{gst_allocator_alloc(allocator, size, nullptr)}
                           : try_system_memory(size);
    if (memory) gst_buffer_append_memory(buffer.get(), memory.release());
    if (gst_buffer_get_size(buffer.get()) != size ||
        !gst_buffer_map(buffer.get(), &map, GST_MAP_WRITE)) {
      throw FileError{GST_RESOURCE_ERROR_NO_SPACE_LEFT,
                      "Out of host memory for a buffer of " + std::to_string(size) +
                          " bytes to read ahead into. Lower chunk-size on cudaupload, or the size "
                          "of one item: dims on cudaupload, or the shape of the file at location."};
    }
  }
  ~Read() {
    if (buffer) gst_buffer_unmap(buffer.get(), &map);
  }

  BufferPtr finish() {
    gst_buffer_unmap(buffer.get(), &map);
    return std::move(buffer);
  }

  BufferPtr buffer{gst_buffer_new()};
  GstMapInfo map{};
  std::uint64_t offset;
  std::size_t claimed = 0;
  std::size_t missing;
  std::exception_ptr failure;
};

ReadAhead::ReadAhead(const InputFile& file, int threads, std::size_t buffer_bytes)
    : file_{file}, buffer_bytes_{buffer_bytes}, most_threads_{static_cast<std::size_t>(threads)} {}

ReadAhead::~ReadAhead() {
  const std::scoped_lock lock{mutex_};
  stopping_ = true;
  added_.notify_all();
}

void ReadAhead::set_interrupted(bool interrupted) {
  const std::scoped_lock lock{mutex_};
  interrupted_ = interrupted;
  filled_.notify_all();
}

// Pinning a buffer takes longer than reading it. So the read-ahead grows only while the taker would
// otherwise wait, and keeps the length that it has reached.
bool ReadAhead::wants_more() {
  if (planned_.size() < ahead_) return true;
  if (ahead_ >= std::clamp<std::size_t>(kAheadBytes / buffer_bytes_, 2, kMostAhead)) return false;
  const std::scoped_lock lock{mutex_};
  if (planned_.front()->missing == 0) return false;
  ++ahead_;
  return true;
}

BufferPtr ReadAhead::take(Range rest, GstAllocator* allocator) {
  if (planned_.empty() || planned_.front()->offset != rest.begin || unplanned_.end != rest.end) {
    // Slices that are being read keep their buffer until they end.
    const std::scoped_lock lock{mutex_};
    unclaimed_.clear();
    planned_.clear();
    unplanned_ = rest;
  }
  while (unplanned_.begin < unplanned_.end && wants_more()) {
    const std::size_t size = std::min(buffer_bytes_, unplanned_.end - unplanned_.begin);
    const auto& read =
        planned_.emplace_back(std::make_shared<Read>(allocator, unplanned_.begin, size));
    unplanned_.begin += size;
    const std::scoped_lock lock{mutex_};
    unclaimed_.push_back(read);
    for (std::size_t at = 0; at < size; at += kSliceBytes) {
      if (threads_.size() < most_threads_) threads_.emplace_back([this] { work(); });
      added_.notify_one();
    }
  }

  const std::shared_ptr<Read> next = planned_.front();
  std::unique_lock lock{mutex_};
  filled_.wait(lock, [&] { return next->missing == 0 || interrupted_; });
  if (interrupted_) return nullptr;
  planned_.pop_front();
  if (next->failure) std::rethrow_exception(next->failure);
  return next->finish();
}

void ReadAhead::work() {
  pthread_setname_np(pthread_self(), "cudachunk-read");
  use_process_scheduling();
  for (std::unique_lock lock{mutex_};;) {
    added_.wait(lock, [&] { return !unclaimed_.empty() || stopping_; });
    if (stopping_) return;
    const std::shared_ptr<Read> read = unclaimed_.front();
    const std::size_t at = read->claimed;
    const std::size_t size = std::min(kSliceBytes, read->map.size - at);
    read->claimed += size;
    if (read->claimed == read->map.size) unclaimed_.pop_front();
    lock.unlock();

    std::exception_ptr failure;
    try {
      file_.read({reinterpret_cast<std::byte*>(read->map.data) + at, size}, read->offset + at);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure) read->failure = std::move(failure);
    read->missing -= size;
    if (read->missing == 0) filled_.notify_all();
  }
}

}  // namespace cudachunk
