#include "gst-tests/bench/resident.hpp"

#include "plugins/memory/memory.hpp"

namespace cudachunk::bench {

std::vector<float> Resident::values(std::size_t count) {
  const auto words = values_of<std::int16_t>(heap_input().first(2 * count));
  return {words.begin(), words.end()};
}

BlockPtr Resident::block_of(const std::vector<float>& values) {
  const auto device = open_cuda_device(0);
  auto block = std::make_shared<Block>(Placement{device, kDefaultDepth}, Space::kDevice, kChunk);
  device->copy_now(block->data(), std::as_bytes(std::span{values}).data(), kChunk);
  return block;
}

Resident::Resident(BlockPtr chunk, const std::string& chain, const std::string& fields,
                   std::size_t bytes)
    : chunk_{std::move(chunk)},
      bytes_{bytes},
      pipeline_{"identity name=first ! " + chain + " ! fakesink name=sink async=false"} {
  pipeline_.on_buffer("sink", [this](GstBuffer* buffer) { last_.reset(gst_buffer_ref(buffer)); });
  pipeline_.set_state(GST_STATE_PLAYING);
  source_.start("tensor/strided(memory:CUDAChunk)," + fields);
}

double Resident::pass() {
  return rate_of(kChunks * bytes_, [&] {
    for (int i = 0; i < kChunks; ++i) {
      BufferPtr buffer{gst_buffer_new()};
      gst_buffer_append_memory(buffer.get(), wrap_block(Space::kDevice, chunk_, bytes_).release());
      if (source_.push(std::move(buffer)) != GST_FLOW_OK)
        require_same("A chunk", pipeline_.outcome());
    }
    device_view(last_.get(), 0).block->log()->wait(Access::kRead);
  });
}

}  // namespace cudachunk::bench
