#include "gst-tests/support/fixture.hpp"

#include <cfenv>
#include <thread>
#include <utility>

#include "plugins/format/caps.hpp"

namespace cudachunk::test {

std::string main_job(const std::string& upload, const std::string& scale) {
  return "cudaupload name=up " + upload + " ! cudachunkscale name=scale " + scale +
         " ! cudadownload name=down";
}

bool eventually(const std::function<bool()>& condition) {
  const auto end = Clock::now() + std::chrono::nanoseconds{Pipeline::kPatience};
  while (!condition()) {
    if (Clock::now() > end) return false;
    std::this_thread::sleep_for(200us);
  }
  return true;
}

bool has_gpu() try { return open_cuda_device(0) != nullptr; } catch (const NoGpu&) {
  return false;
}

std::string error_of(const std::function<void()>& action) try {
  action();
  return {};
} catch (const std::exception& error) {
  return error.what();
}

Rig::Rig(const std::string& chain, std::shared_ptr<Device> device, const std::string& caps,
         std::function<void(GstBuffer*)> on_buffer)
    : pipeline{"identity name=first ! " + chain + " ! fakesink name=sink async=false",
               std::move(device)},
      source{pipeline["first"]} {
  const auto keep = [this](GstBuffer* buffer) {
    const std::scoped_lock lock{mutex_};
    buffers_.emplace_back(gst_buffer_ref(buffer));
    bytes_ += gst_buffer_get_size(buffer);
  };
  pipeline.on_buffer("sink", on_buffer ? std::move(on_buffer) : keep);
  if (pipeline.set_state(GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE) source.start(caps);
}

Rig::~Rig() { pipeline.set_state(GST_STATE_NULL); }

std::string Rig::end() {
  source.push(gst_event_new_eos());
  return pipeline.outcome();
}

std::vector<BufferPtr> Rig::finish() {
  EXPECT_EQ(end(), "");
  return take();
}

std::vector<BufferPtr> Rig::take(std::size_t bytes) {
  EXPECT_TRUE(eventually([&] { return arrived() >= bytes; })) << arrived() << " bytes of " << bytes;
  const std::scoped_lock lock{mutex_};
  bytes_ = 0;
  return std::exchange(buffers_, {});
}

std::size_t Rig::arrived() const {
  const std::scoped_lock lock{mutex_};
  return bytes_;
}

std::string Rig::output_caps() const {
  const ObjectPtr<GstPad> pad{gst_element_get_static_pad(pipeline["sink"], "sink")};
  return to_string(CapsPtr{gst_pad_get_current_caps(pad.get())}.get());
}

void OnEachBackend::SetUp() {
  if (on_gpu() && !has_gpu()) GTEST_SKIP() << "No GPU";
  // GStreamer's audio unpacking leaves denormals flushed, which would spoil the reference.
  ASSERT_EQ(std::fesetenv(FE_DFL_ENV), 0);
  probe = new_probe();
}

void OnEachBackend::TearDown() {
  if (!probe) return;
  EXPECT_EQ(probe->usage(Space::kDevice).now, 0U) << "Device memory leaked";
  EXPECT_EQ(probe->usage(Space::kPinned).now, 0U) << "Pinned memory leaked";
}

std::shared_ptr<ProbeDevice> OnEachBackend::new_probe() {
  return std::make_shared<ProbeDevice>(on_gpu() ? open_cuda_device(0) : open_host_device());
}

Bytes OnEachBackend::through(const std::string& chain, ByteView input, std::size_t size,
                             const std::string& caps) const {
  Rig rig{chain, probe, caps};
  EXPECT_EQ(rig.source.push(input, size), GST_FLOW_OK);
  return bytes_of(rig.finish());
}

}  // namespace cudachunk::test
