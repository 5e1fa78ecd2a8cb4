#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "kernels/formats/store/chunk_sink.hpp"
#include "kernels/runtime/device.hpp"

namespace cudachunk::store {

/// Cuts a stream into chunks, which its threads pack and put into a sink. One thread at a time uses
/// it. The members throw what the sink has thrown.
class ChunkWriter : Immovable {
 public:
  /// It is called once the first chunk is full. An array that ends before gets a smaller chunk.
  using MakeSink = std::function<std::unique_ptr<ChunkSink>(const Chunking&)>;

  ChunkWriter(Chunking chunking, MakeSink make_sink);
  /// Drops the chunks that wait.
  ~ChunkWriter();

  void write(ConstBytes bytes);
  /// Leaves all before this item to others, and fixes the chunks' shape. No chunk may be begun.
  void skip_to(std::uint64_t item);
  /// Ends the array after so many items.
  void finish(std::uint64_t items);

 private:
  struct Chunk {
    Shape origin;
    std::vector<std::byte> bytes;
  };

  void send();
  void work();

  Chunking chunking_;
  Grid grid_;  // With more items than any stream has.
  MakeSink make_sink_;
  std::unique_ptr<ChunkSink> sink_;
  std::uint64_t position_ = 0;
  Chunk begun_;

  std::mutex mutex_;  // Guards the next five.
  std::deque<Chunk> waiting_;
  std::vector<std::vector<std::byte>> spare_;
  std::size_t unfinished_ = 0;
  std::exception_ptr failure_;
  bool stopping_ = false;
  std::condition_variable added_;
  std::condition_variable finished_;
  std::size_t most_threads_;
  std::vector<std::jthread> threads_;
};

}  // namespace cudachunk::store
