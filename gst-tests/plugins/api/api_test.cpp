// The public C API, and the messages about chunks.

#include <gst/cudachunk/cudachunk.h>

#include <filesystem>
#include <thread>

#include "gst-tests/support/child.hpp"
#include "gst-tests/support/device/stall.hpp"
#include "gst-tests/support/fixture.hpp"
#include "plugins/memory/memory.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Api);
CUDACHUNK_TEST_SUITE(OrderingInApi);

constexpr const char* kDeviceFloats = "tensor/strided(memory:CUDAChunk),type=float32,dims=<0>";
constexpr std::size_t kSize = 4 * kKiB;

// An application with a stream. On the host back end it works at once.
class Application : Immovable {
 public:
  explicit Application(Backend backend)
      : device{backend == Backend::kCuda ? open_cuda_device(0) : open_host_device()},
        id{backend == Backend::kCuda ? 0 : GST_CUDA_CHUNK_DEVICE_HOST} {}
  ~Application() { stream_->finish(); }

  [[nodiscard]] CUstream_st* handle() const { return cuda_handle(*stream_); }

  void copy_late(void* to, const void* from) const {
    stall(*stream_, 50ms);
    stream_->copy(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), kSize);
    if (handle() == nullptr) stream_->finish();
  }

  void fill(ByteView bytes) const { std::memcpy(pinned.data(), bytes.data(), kSize); }
  [[nodiscard]] ByteView result() const {
    stream_->finish();
    return {reinterpret_cast<const std::uint8_t*>(pinned.data()), kSize};
  }

  // Borrows, copies between the buffer and `pinned` late, and hands back.
  void use(GstBuffer* buffer, GstMapFlags access) const {
    GstCudaChunkView* view = gst_cuda_chunk_borrow(buffer, nullptr, access, handle(), nullptr);
    ASSERT_NE(view, nullptr);
    EXPECT_EQ(view->device_id, id);
    access == GST_MAP_READ ? copy_late(pinned.data(), view->data)
                           : copy_late(view->data, pinned.data());
    EXPECT_TRUE(gst_cuda_chunk_hand_back(view, nullptr));
  }

  std::shared_ptr<Device> device;
  int id;
  Block pinned{{device}, Space::kPinned, kSize};

 private:
  std::unique_ptr<Stream> stream_ = device->make_stream("application");
};

struct Calls {
  static void note(GstBuffer* /*buffer*/, const GError* error, gpointer self) {
    auto& calls = *static_cast<Calls*>(self);
    calls.failed = error != nullptr;
    calls.thread = std::this_thread::get_id();
    ++calls.count;
  }

  // Also waits for the watcher to let go of the buffer.
  [[nodiscard]] int settled() const {
    EXPECT_TRUE(eventually([&] { return count != 0; }));
    Calls later;
    gst_cuda_chunk_when_done(BufferPtr{gst_buffer_new()}.get(), note, &later);
    EXPECT_TRUE(eventually([&] { return later.count != 0; }));
    return count;
  }

  std::atomic<int> count{0};
  bool failed = false;
  std::thread::id thread;
};

std::string text_of(GError* error) {
  return error != nullptr ? ErrorPtr {
    error
} -> message:
  "";
}

BufferPtr one_buffer(Rig& rig, ByteView input) {
  rig.source.push(buffer_of(input));
  return std::move(rig.take(input.size()).front());
}

// The watcher may hold a block for a moment.
void wait_for_memory(const ProbeDevice& probe) {
  EXPECT_TRUE(eventually([&] { return probe.usage(Space::kDevice).now == 0; }));
}

TEST_P(OrderingInApi, AReaderWaitsForTheStageAndReuseWaitsForTheReader) {
  const Application application{GetParam()};
  const Bytes input = random_floats(kSize / 4);
  {
    Rig rig{"cudaupload depth=1 ! cudachunkscale name=scale ! identity drop-allocation=true",
            probe};
    for (int i = 0; i < 4; ++i) static_cast<void>(one_buffer(rig, random_floats(kSize / 4)));
    probe->delay("scale", 150ms);
    application.use(one_buffer(rig, input).get(), GST_MAP_READ);
    EXPECT_EQ(difference(application.result(), doubled(input)), "");

    probe->release();
    application.use(one_buffer(rig, input).get(), GST_MAP_READ);
    for (int i = 0; i < 6; ++i) static_cast<void>(one_buffer(rig, random_floats(kSize / 4)));
    EXPECT_EQ(difference(application.result(), doubled(input)), "");
  }
  wait_for_memory(*probe);
}

TEST_P(OrderingInApi, WrappedMemoryIsReadAfterItsStreamAndReleasedAfterItsReaders) {
  const Application application{GetParam()};
  const Block own{{application.device}, Space::kDevice, kSize};
  const Bytes input = random_floats(kSize / 4);
  application.fill(input);
  Rig rig{main_job(), nullptr, kDeviceFloats};
  for (const auto flags : {GST_MEMORY_FLAG_READONLY, GstMemoryFlags{}}) {
    application.copy_late(own.data(), application.pinned.data());
    Calls released;
    rig.source.push(BufferPtr{gst_cuda_chunk_wrap(
        application.id, flags, own.data(), kSize, application.handle(), &released,
        [](gpointer calls) { Calls::note(nullptr, nullptr, calls); }, nullptr)});
    EXPECT_EQ(released.settled(), 1);
    Bytes left(kSize);
    application.device->copy_now(std::as_writable_bytes(std::span{left}).data(), own.data(), kSize);
    EXPECT_EQ(difference(left, flags != 0 ? input : doubled(input)), "");
    EXPECT_EQ(difference(bytes_of(rig.take(kSize)), doubled(input)), "");
  }
}

TEST_P(Api, WrappedMemoryMayStartAtAnySample) {
  const Application application{GetParam()};
  const Block own{{application.device}, Space::kDevice, kSize + kBlockAlignment};
  const Bytes input = random_floats(kSize / 4);
  Rig rig{main_job(), nullptr, kDeviceFloats};
  for (const auto flags : {GST_MEMORY_FLAG_READONLY, GstMemoryFlags{}}) {
    std::byte* data = own.data() + sizeof(float);
    application.device->copy_now(data, std::as_bytes(std::span{input}).data(), kSize);
    rig.source.push(BufferPtr{gst_cuda_chunk_wrap(
        application.id, flags, data, kSize, application.handle(), nullptr, nullptr, nullptr)});
    EXPECT_EQ(difference(bytes_of(rig.take(kSize)), doubled(input)), "");
  }
}

TEST_P(Api, WrappedMemoryComesBackWhileTheSinkTakesNothing) {
  constexpr std::size_t kLarge = 8 * kMiB;
  const Application application{GetParam()};
  const Block own{{application.device}, Space::kDevice, kDefaultDepth * kLarge};
  std::atomic<int> released{0};
  Pipeline pipeline{"cudadownload name=down ! fakesink"};
  Source source{pipeline["down"]};
  pipeline.set_state(GST_STATE_PAUSED);
  source.start(kDeviceFloats);
  for (int i = 0; i < kDefaultDepth; ++i) {
    source.push(BufferPtr{gst_cuda_chunk_wrap(
        application.id, {}, own.data() + i * kLarge, kLarge, application.handle(), &released,
        [](gpointer count) { ++*static_cast<std::atomic<int>*>(count); }, nullptr)});
  }
  EXPECT_TRUE(eventually([&] { return released == kDefaultDepth; }));
  pipeline.set_state(GST_STATE_NULL);
}

TEST_P(OrderingInApi, AWriterOfSharedMemoryGetsItsOwnAndLaterReadersWaitForIt) {
  const Application application{GetParam()};
  const Bytes input = random_bytes(kSize);
  const Bytes written = random_bytes(kSize);
  application.fill(written);
  {
    Rig rig{"cudaupload type=uint8", probe};
    const BufferPtr first = one_buffer(rig, input);
    const BufferPtr second{gst_buffer_copy(first.get())};
    application.use(second.get(), GST_MAP_WRITE);
    EXPECT_EQ(difference(bytes_of(second.get()), written), "");
    EXPECT_EQ(difference(bytes_of(first.get()), input), "");
  }
  wait_for_memory(*probe);
}

TEST_P(Api, OnAGpuTheHostDoesNotWait) {
  if (!on_gpu()) GTEST_SKIP() << "The host back end has no streams to order";
  const Application application{GetParam()};
  {
    Rig rig{"cudaupload ! cudachunkscale name=scale", probe};
    probe->hold("scale");
    application.use(one_buffer(rig, random_floats(kSize / 4)).get(), GST_MAP_READ);
    EXPECT_EQ(rig.pipeline.stat("scale", "chunks"), 0U);
    probe->release();
  }
  wait_for_memory(*probe);
}

TEST_P(Api, AViewDescribesItsBufferAndOutlivesThePipeline) {
  GstCudaChunkView* view = nullptr;
  {
    Rig rig{"cudaupload type=cint16 dims=2,3", probe};
    const BufferPtr buffer = one_buffer(rig, random_bytes(5 * 24));
    const CapsPtr caps{gst_caps_from_string(rig.output_caps().c_str())};
    view = gst_cuda_chunk_borrow(buffer.get(), caps.get(), GstMapFlags{}, nullptr, nullptr);
  }
  ASSERT_NE(view, nullptr);
  EXPECT_STREQ(view->type, "cint16");
  EXPECT_EQ(view->size, 120U);
  EXPECT_THAT(std::vector(view->shape, view->shape + view->n_dims), ElementsAre(5, 2, 3));
  EXPECT_THAT(std::vector(view->strides, view->strides + view->n_dims), ElementsAre(24, 12, 4));
  EXPECT_NE(probe->usage(Space::kDevice).now, 0U);
  EXPECT_TRUE(gst_cuda_chunk_hand_back(view, nullptr));
}

TEST_P(Api, AllocatorsGiveTheirKindOfMemoryAndReuseIt) {
  const Application application{GetParam()};
  const Bytes input = random_floats(kSize / 4);
  application.fill(input);
  const ObjectPtr<GstAllocator> device{
      gst_cuda_chunk_allocator_new(application.id, GST_CUDA_CHUNK_SPACE_DEVICE, nullptr)};
  BufferPtr buffer{gst_buffer_new_allocate(device.get(), kSize, nullptr)};
  application.use(buffer.get(), GST_MAP_WRITE);
  Rig rig{"cudachunkscale ! cudadownload", nullptr, kDeviceFloats};
  rig.source.push(std::move(buffer));
  EXPECT_EQ(difference(bytes_of(rig.finish()), doubled(input)), "");

  const ObjectPtr<GstAllocator> pinned{
      gst_cuda_chunk_allocator_new(application.id, GST_CUDA_CHUNK_SPACE_PINNED, nullptr)};
  const auto block_of_new_memory = [&] {
    return view_of(MemoryPtr{gst_allocator_alloc(pinned.get(), 1, nullptr)}.get(), Space::kPinned)
        .block.get();
  };
  const Block* first = block_of_new_memory();
  EXPECT_NE(first, nullptr);
  EXPECT_EQ(block_of_new_memory(), first);
}

TEST_P(Api, MisuseIsNamed) {
  GError* error = nullptr;
  const auto said = [&] { return text_of(std::exchange(error, nullptr)); };
  const BufferPtr buffer = buffer_of(random_bytes(8));
  const BufferPtr shared{gst_buffer_ref(buffer.get())};
  EXPECT_EQ(gst_cuda_chunk_borrow(buffer.get(), nullptr, GST_MAP_WRITE, nullptr, &error), nullptr);
  EXPECT_THAT(said(), HasSubstr("gst_buffer_make_writable"));
  EXPECT_EQ(gst_cuda_chunk_allocator_new(-3, GST_CUDA_CHUNK_SPACE_PINNED, &error), nullptr);
  EXPECT_THAT(said(), HasSubstr("-3 is no device"));

  const GDestroyNotify never = [](gpointer) { ADD_FAILURE() << "Released after a failure"; };
  Bytes heap(8);
  EXPECT_EQ(gst_cuda_chunk_wrap(0, {}, heap.data(), 0, nullptr, nullptr, never, &error), nullptr);
  EXPECT_THAT(said(), HasSubstr("size is 0"));
  if (!on_gpu()) return;
  EXPECT_EQ(gst_cuda_chunk_wrap(0, {}, heap.data(), 8, nullptr, nullptr, never, &error), nullptr);
  EXPECT_THAT(said(), HasSubstr("not all memory of GPU 0"));
}

TEST_P(Api, TheCallbackFiresOnceAfterTheWorkDespiteAFlushAndHoldsUpNoOther) {
  Rig rig{"cudaupload ! cudachunkscale name=scale", probe};
  probe->hold("scale");
  Calls slow;
  Calls ready;
  gst_cuda_chunk_when_done(one_buffer(rig, random_floats(8)).get(), Calls::note, &slow);
  gst_cuda_chunk_when_done(buffer_of(random_bytes(1)).get(), Calls::note, &ready);
  rig.source.flush();
  EXPECT_EQ(ready.settled(), 1);
  EXPECT_EQ(slow.count, 0);
  probe->release();
  EXPECT_EQ(slow.settled(), 1);
  EXPECT_FALSE(slow.failed);
  EXPECT_NE(slow.thread, std::this_thread::get_id());
}

TEST_P(Api, TheCallbackOfAPinnedBufferWaitsForItsUpload) {
  const ObjectPtr<GstAllocator> pinned{gst_cuda_chunk_allocator_new(
      Application{GetParam()}.id, GST_CUDA_CHUNK_SPACE_PINNED, nullptr)};
  const BufferPtr buffer{gst_buffer_new_allocate(pinned.get(), 4 * kMiB, nullptr)};
  Rig rig{"cudaupload name=up type=uint8", probe};
  probe->hold("up");
  rig.source.push(BufferPtr{gst_buffer_ref(buffer.get())});
  Calls uploaded;
  Calls ready;
  gst_cuda_chunk_when_done(buffer.get(), Calls::note, &uploaded);
  gst_cuda_chunk_when_done(buffer_of(random_bytes(1)).get(), Calls::note, &ready);
  EXPECT_EQ(ready.settled(), 1);
  EXPECT_EQ(uploaded.count, 0);
  probe->release();
  EXPECT_EQ(uploaded.settled(), 1);
}

TEST_P(Api, TheCallbackFiresOnceWithTheErrorIfTheWorkFails) {
  const auto block = std::make_shared<Block>(Placement{probe}, Space::kDevice, 8);
  FencedStream stream{probe, "writer"};
  block->log()->add(Access::kWrite, stream.mark());
  const BufferPtr buffer{gst_buffer_new()};
  gst_buffer_append_memory(buffer.get(), wrap_block(Space::kDevice, block, 8).release());
  probe->fail(Call::kQuery, 0);
  Calls calls;
  gst_cuda_chunk_when_done(buffer.get(), Calls::note, &calls);
  EXPECT_EQ(calls.settled(), 1);
  EXPECT_TRUE(calls.failed);
}

TEST_P(Api, AStagePostsEachChunkInOrderWithoutWaitingForTheNextAndBeforeEos) {
  Rig rig{main_job("chunk-size=400 max-delay=0", "post-messages=true"), probe};
  std::uint64_t total_time = 0;
  const auto expect_message = [&](std::uint64_t index) {
    const MessagePtr message = rig.pipeline.pop(GST_MESSAGE_ELEMENT | GST_MESSAGE_EOS);
    ASSERT_TRUE(message && gst_message_has_name(message.get(), "cudachunk-progress"));
    EXPECT_STREQ(GST_MESSAGE_SRC_NAME(message.get()), "scale");
    const auto field = [&](const char* name) {
      return g_value_get_uint64(
          gst_structure_get_value(gst_message_get_structure(message.get()), name));
    };
    EXPECT_EQ(field("index"), index);
    EXPECT_EQ(field("bytes"), 400U);
    total_time += field("gpu-time");
  };
  probe->delay("scale", 1ms);
  rig.source.push(random_floats(100), 400);
  expect_message(0);
  rig.source.push(random_floats(6000), 400);
  rig.source.push(gst_event_new_eos());
  for (std::uint64_t index = 1; index <= 60; ++index) expect_message(index);
  EXPECT_EQ(GST_MESSAGE_TYPE(rig.pipeline.pop(GST_MESSAGE_ELEMENT | GST_MESSAGE_EOS).get()),
            GST_MESSAGE_EOS);
  EXPECT_EQ(total_time, rig.pipeline.stat("scale", "gpu-time"));
  EXPECT_GE(total_time, 61 * GST_MSECOND);
}

TEST_P(Api, TheExampleElementWorksBetweenOurStagesAndAfterATee) {
  if (!CUDACHUNK_HAVE_CUDA) GTEST_SKIP() << "It is not built without nvcc";
  const auto folder = std::filesystem::path{own_path()}.parent_path();
  const auto packed = folder / "libgstcudainvert.so";
  const auto file = exists(packed) ? packed : folder / "../examples/libgstcudainvert.so";
  ASSERT_TRUE(ObjectPtr<GstPlugin>{gst_plugin_load_file(file.c_str(), nullptr)});
  const Bytes input = random_bytes(300 * kKiB);
  Bytes inverted = input;
  for (auto& byte : inverted) byte ^= 0xff;
  probe->jitter(1, 2ms);
  Bytes beside;
  {
    Rig rig{
        "cudaupload type=uint8 chunk-size=10000 ! tee name=t ! queue ! cudadownload ! fakesink "
        "name=beside async=false "
        "t. ! queue ! cudainvert ! cudadownload",
        probe};
    rig.pipeline.on_buffer("beside", append_to(beside));
    rig.source.push(input, 10000);
    EXPECT_EQ(difference(bytes_of(rig.finish()), inverted), "");
  }
  EXPECT_EQ(difference(beside, input), "");
  wait_for_memory(*probe);
}

}  // namespace
}  // namespace cudachunk::test
