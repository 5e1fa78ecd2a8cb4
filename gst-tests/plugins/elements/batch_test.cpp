// How cudachunkbatch and cudachunkinfer order their work. The tests in Python check their results.

#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/nvcodec/neighbour.hpp"
#include "gst-tests/support/onnx_file.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(OrderingOfBatches);

constexpr auto kLate = 3ms;
constexpr std::size_t kFrames = 24;

// Two sources take turns with the frames.
Bytes batched(Pipeline& pipeline, const std::string& caps, std::size_t frames_in_turn,
              const std::function<BufferPtr(std::size_t)>& frame) {
  Bytes result;
  pipeline.on_buffer("sink", append_to(result));
  pipeline.set_state(GST_STATE_PLAYING);
  std::array<Source, 2> sources{Source{pipeline["a"]}, Source{pipeline["b"]}};
  for (Source& source : sources) source.start(caps);
  for (std::size_t first = 0; first < kFrames; first += 2 * frames_in_turn) {
    for (std::size_t n = 0; n < 2 * frames_in_turn; ++n)
      EXPECT_EQ(sources.at(n % 2).push(frame(first + n % 2 * frames_in_turn + n / 2)), GST_FLOW_OK);
  }
  for (Source& source : sources) source.push(gst_event_new_eos());
  EXPECT_EQ(pipeline.outcome(), "");
  pipeline.set_state(GST_STATE_NULL);
  return result;
}

std::string two_into(const std::string& first, std::size_t clip) {
  return first + " name=a ! it.sink_0 " + first +
         " name=b ! it.sink_1 cudachunkbatch name=it type=uint8 batch=2 clip=" +
         std::to_string(clip) + " ! cudadownload name=down ! fakesink name=sink";
}

TEST_P(OrderingOfBatches, FramesAndClipsWaitForEveryLateStream) {
  const Picture picture{"RGBP", 24, 6};
  const Bytes frames = picture.random_frames(kFrames);
  const std::size_t size = picture.video.size;
  for (const char* late : {"b", "it", "down"}) {
    for (const std::size_t clip : {0, 2}) {
      const auto device = new_probe();
      device->delay(late, kLate);
      Pipeline pipeline{two_into("cudaupload max-delay=0 depth=1", clip), device};
      const Bytes result = batched(
          pipeline, picture.caps(kSystemFeature), std::max<std::size_t>(clip, 1),
          [&](std::size_t n) { return buffer_of(ByteView{frames}.subspan(n * size, size)); });
      EXPECT_EQ(difference(result, frames), "") << late << ", clip=" << clip;
    }
  }
}

TEST_P(OrderingOfBatches, FramesOfNvcodecAreReadInAnyContextBeforeTheyGoBack) {
  if (!CUDACHUNK_HAVE_NVCODEC) GTEST_SKIP() << "No bridge";
  probe->delay("it", kLate);
  for (const auto kind : {StandInLibrary::Kind::kStreams, StandInLibrary::Kind::kPrivateContext}) {
    const StandInLibrary library{probe, kind};
    const Picture picture{"RGBP", 24, 6};
    const Bytes frames = picture.random_frames(kFrames);
    const std::size_t size = picture.video.size;
    Neighbour decoder{library, probe, picture};
    Pipeline pipeline{two_into("identity", 0), probe};
    const Bytes result = batched(pipeline, picture.caps(kCudaFeature), 1, [&](std::size_t n) {
      return decoder.produce(ByteView{frames}.subspan(n * size, size));
    });
    EXPECT_EQ(difference(result, frames), "");
  }
}

TEST_P(OrderingOfBatches, EachOutputOfAModelIsOrderedWithItsOwnConsumer) {
  if (!has_onnx_runtime()) GTEST_SKIP() << "No ONNX Runtime";
  const Scratch files;
  const Bytes input = random_floats(8 * kFrames);
  for (const char* late : {"it", "second"}) {
    const auto device = new_probe();
    device->delay(late, kLate);
    Rig rig{"cudaupload dims=2 chunk-size=32 depth=2 ! cudachunkinfer name=it model=" +
                files.write("m.onnx", onnx_file()) +
                " it.src_z ! cudachunkmap name=second expr=-x[0,0] edge=nearest ! cudadownload ! "
                "fakesink name=sums async=false it.src ! cudachunkscale factor=-1 ! cudadownload",
            device};
    Bytes sums;
    rig.pipeline.on_buffer("sums", append_to(sums));
    rig.source.push(input, 32);
    EXPECT_EQ(difference(bytes_of(rig.finish()), input), "") << late;
    EXPECT_EQ(difference(sums, doubled(input)), "") << late;
  }
}

TEST_P(OrderingOfBatches, AnOperatorOnTheCpuWaitsForItsInputToo) {
  if (!has_onnx_runtime()) GTEST_SKIP() << "No ONNX Runtime";
  const Scratch files;
  const Bytes input = random_floats(8 * kFrames);
  const auto values = values_of<float>(input);
  std::vector<float> greater(values.size());
  for (std::size_t n = 0; n < values.size(); ++n) greater[n] = values[n] > values[n ^ 1] ? 1 : 0;
  probe->delay("up", kLate);
  const std::string chain = "cudaupload name=up dims=2 chunk-size=32 ! cudachunkinfer model=" +
                            files.write("m.onnx", onnx_file(2, "Hardmax")) + " ! cudadownload";
  EXPECT_EQ(difference(through(chain, input, 32), bytes_of(greater)), "");
}

}  // namespace
}  // namespace cudachunk::test
