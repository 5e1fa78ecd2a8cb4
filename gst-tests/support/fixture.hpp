// What every test includes: a fixture that runs on both back ends, and a rig to push data through.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "config.hpp"
#include "gst-tests/support/data.hpp"
#include "gst-tests/support/device/probe_device.hpp"
#include "gst-tests/support/pipeline.hpp"
#include "gst-tests/support/reference.hpp"
#include "gst-tests/support/scratch.hpp"
#include "gst-tests/support/source.hpp"
#include "kernels/runtime/block_pool.hpp"

namespace cudachunk::test {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Call = ProbeDevice::Call;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

/// The three stages, named "up", "scale" and "down", with extra properties for the first two.
[[nodiscard]] std::string main_job(const std::string& upload = "", const std::string& scale = "");

/// The most blocks that they take for small chunks. Beyond the pinned ones in flight, the upload
/// fills one, and its lane keeps three while the thread that releases them is descheduled. The
/// download pushes one, and the sink keeps its last.
inline constexpr std::size_t kMainJobDeviceBlocks = kDefaultDepth + 1;
inline constexpr std::size_t kMainJobPinnedBlocks = (kDefaultDepth + 1 + 3) + (kDefaultDepth + 2);

/// Polls until `condition` holds; false if it does not within the pipeline's patience.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

[[nodiscard]] bool has_gpu();
/// A build with the toolkit must find its compiler too, so those tests cannot be skipped silently.
[[nodiscard]] constexpr bool has_nvrtc() { return CUDACHUNK_HAVE_CUDA; }

/// The text of what `action` throws; empty if nothing.
[[nodiscard]] std::string error_of(const std::function<void()>& action);

/// A playing chain between a Source and a sink named "sink", which keeps what arrives.
class Rig : Immovable {
 public:
  /// `caps` may be empty, for untyped bytes. `on_buffer`, if given, gets the buffers instead.
  Rig(const std::string& chain, std::shared_ptr<Device> device, const std::string& caps = "",
      std::function<void(GstBuffer*)> on_buffer = nullptr);
  ~Rig();

  /// Sends EOS and returns the pipeline's outcome.
  [[nodiscard]] std::string end();
  /// Sends EOS, expects success, and returns all that arrived.
  [[nodiscard]] std::vector<BufferPtr> finish();
  /// Waits until `bytes` have arrived since the last call, and returns them.
  [[nodiscard]] std::vector<BufferPtr> take(std::size_t bytes = 0);
  [[nodiscard]] std::size_t arrived() const;
  [[nodiscard]] std::string output_caps() const;

  Pipeline pipeline;
  Source source;

 private:
  mutable std::mutex mutex_;
  std::vector<BufferPtr> buffers_;
  std::size_t bytes_ = 0;
};

/// Runs each test on the host and on the GPU, through a probe. Without a GPU those are skipped.
/// Every test also checks that all memory came back.
class OnEachBackend : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;
  void TearDown() override;

  [[nodiscard]] static bool on_gpu() { return GetParam() == Backend::kCuda; }
  [[nodiscard]] static std::shared_ptr<ProbeDevice> new_probe();

  /// Pushes `input` through `chain` in buffers of `size`, and returns all that comes out.
  [[nodiscard]] Bytes through(const std::string& chain, ByteView input, std::size_t size,
                              const std::string& caps = "") const;

  std::shared_ptr<ProbeDevice> probe;
};

}  // namespace cudachunk::test

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class.
#define CUDACHUNK_ON_EACH_BACKEND(name)                                             \
  INSTANTIATE_TEST_SUITE_P(, name, testing::Values(Backend::kHost, Backend::kCuda), \
                           [](const auto& test) { return to_string(test.param); })
#define CUDACHUNK_TEST_SUITE(name)      \
  class name : public OnEachBackend {}; \
  CUDACHUNK_ON_EACH_BACKEND(name)
// NOLINTEND(bugprone-macro-parentheses)
