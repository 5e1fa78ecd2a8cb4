// cudachunkkernel. Compiling needs no GPU; running does.

#include <cmath>
#include <filesystem>

#include "gst-tests/support/child.hpp"
#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/nvcodec/neighbour.hpp"
#include "kernels/jit/nvrtc.hpp"
#include "kernels/operations/kernel/source.hpp"
#include "plugins/format/planes.hpp"
#include "plugins/settings/files.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(OwnKernel);

class OwnKernelOnGpu : public OnEachBackend {
 protected:
  [[nodiscard]] std::string job(const std::string& text, const std::string& more = "",
                                const std::string& upload = "") const {
    return "cudaupload " + upload + " ! cudachunkkernel name=kernel location=\"" +
           files.write("my \u00e9.cu", text) + "\" entry=k " + more + " ! cudadownload";
  }

  Scratch files;
};
INSTANTIATE_TEST_SUITE_P(, OwnKernelOnGpu, testing::Values(Backend::kCuda),
                         [](const auto&) { return "cuda"; });

const std::string kHead = "__global__ void k(const In* in, Out* out, Chunk chunk, Params params) ";

// The examples lie beside the example programs, on the PATH.
std::string example(const char* name) {
  return std::filesystem::path{StringPtr{g_find_program_in_path("launch-lines")}.get()}
      .replace_filename(name);
}

std::string messages_for(const std::string& text, const std::string& entry = "k",
                         SampleType type = SampleType::kUint8) {
  std::string warnings;
  const kernels::CustomKernel kernel{
      {"dir/my file.cu", text}, entry, {"radius", "rate"}, type, type};
  return error_of([&] { warnings = jit::compile(kernels::custom_source(kernel, 90)).warnings; }) +
         warnings;
}

TEST(KernelSource, TheExamplesCompileForEveryRealType) {
  if (!has_nvrtc()) GTEST_SKIP() << "No NVRTC";
  for (const SampleType type : {SampleType::kUint8, SampleType::kInt64, SampleType::kFloat16,
                                SampleType::kBfloat16, SampleType::kFloat64}) {
    EXPECT_EQ(messages_for(read_file(example("blur.cu"), "It"), "blur", type), "");
    EXPECT_EQ(messages_for(read_file(example("diffuse.cu"), "It"), "diffuse", type), "");
  }
}

TEST(KernelSource, MessagesGiveTheFileAndTheLine) {
  if (!has_nvrtc()) GTEST_SKIP() << "No NVRTC";
  EXPECT_THAT(messages_for(kHead + "{\r\n\r\n  out[0] = nothing;\r\n}"),
              AllOf(HasSubstr("dir/my file.cu(3): error"), HasSubstr("nothing")));
  EXPECT_THAT(messages_for(kHead + "{}", "other"), HasSubstr("\"other\" is undefined"));
  EXPECT_THAT(messages_for("__global__ void k(const float*, float*, Chunk, Params) {}"),
              HasSubstr("where In is unsigned char"));
  EXPECT_EQ(messages_for("extern \"C\" " + kHead + "{} // No last newline"), "");
  EXPECT_EQ(messages_for("namespace n { __global__ void k(const unsigned char* __restrict__, Out*, "
                         "const Chunk, Params) {} }",
                         "n::k"),
            "");
  EXPECT_EQ(messages_for("#include <cuda_fp16.h>\n#include <cuda/std/cstdint>\n" + kHead +
                         "{ *out = __half2int_rn(__int2half_rn(*in)); }"),
            "");
}

// The copies are what the loader cannot find by name.
TEST(Launch, NvrtcFindsItsBuiltinsAndHeadersInDebiansLayout) {
  if (!has_nvrtc()) GTEST_SKIP() << "No NVRTC";
  namespace fs = std::filesystem;
  const Scratch files;
  const fs::path library = canonical(jit::Nvrtc::get().file());
  const std::string builtins = "libnvrtc-builtins.so." + jit::Nvrtc::get().release();
  const fs::path folder = files.path("usr/lib/x86_64-linux-gnu");
  create_directories(folder);
  copy_file(library, folder / "libnvrtc.so");
  copy_file(library.parent_path() / builtins, folder / builtins);
  const std::string headers = jit::toolkit_includes().at(0);
  fs::create_directory_symlink(headers.substr(headers.find('=') + 1), files.path("usr/include"));
  const Ended child =
      run_program({"env", "GST_CUDACHUNK_NVRTC=" + (folder / "libnvrtc.so").string(), own_path(),
                   "--gtest_filter=KernelSource.Messages*"});
  EXPECT_EQ(child.status, 0) << child.output;
  EXPECT_THAT(child.output, HasSubstr("1 passed"));
}

// There is no sm_95, so it stands for a GPU that came after this NVRTC.
TEST_P(OwnKernel, AnUnknownGpuGetsThePtxOfAnEarlierOne) {
  if (!has_nvrtc()) GTEST_SKIP() << "No NVRTC";
  const kernels::CustomKernel kernel{
      {"k.cu", kHead + "{}"}, "k", {}, SampleType::kUint8, SampleType::kUint8};
  const jit::Binary binary = jit::compile(kernels::custom_source(kernel, 95));
  EXPECT_THAT(binary.image, HasSubstr(".target sm_90"));
  if (probe->identity().architecture >= 90) {
    EXPECT_NE(probe->load(binary.image, binary.entries, 0), nullptr);
  }
}

TEST_P(OwnKernel, BadSettingsAreNamedAndTheHostSaysThatItCannot) {
  const Scratch files;
  const std::string file = "location=" + files.write("k.cu", kHead + "{}");
  std::vector<std::pair<std::string, std::string>> cases{
      {"entry=k", "location is not set"},
      {file, "entry=\"\" is not a name"},
      {file + " entry=\"k);int a(\"", "not a name"},
      {"entry=k location=" + files.path("absent"), "No such file"},
      {"entry=k location=" + files.write("k.cubin", Bytes(9)), "not text"},
      {file + " entry=k grid=1,2,3,4", "one to three"},
      {file + " entry=k grid=1,65536", "65535"},
      {file + " entry=k threads-per-block=0", "1 to 1024"},
      {file + " entry=k shared-memory=-1", "negative"},
      {file + " entry=k shared-memory=100000000",
       on_gpu() ? "more than this GPU has" : "needs a GPU"},
  };
  for (const auto& [properties, cause] : cases) {
    Pipeline pipeline{
        "audiotestsrc num-buffers=1 ! cudaupload ! cudachunkkernel " + properties + " ! fakesink",
        probe};
    EXPECT_THAT(pipeline.run(), HasSubstr(cause)) << properties;
  }
}

TEST_P(OwnKernelOnGpu, ItIsToldItsChunkAndItsGeometry) {
  const std::string tell = "\xef\xbb\xbf" + kHead + R"({
    extern __shared__ char scratch[];
    if (threadIdx.x + blockIdx.x + blockIdx.y != 0) return;
    scratch[99999] = in[1];
    const double facts[] = {1.0 * chunk.samples, 1.0 * chunk.items, 1.0 * chunk.first, 1.0 * chunk.rank, 1.0 * chunk.shape[0],
        1.0 * chunk.shape[1], 1.0 * chunk.in.item, 1.0 * chunk.out.axis[0], 1.0 * gridDim.y, 1.0 * blockDim.x, params.b,
        1.0 * *static_cast<volatile char*>(&scratch[99999])};
    for (int n = 0; n < 12; ++n) out[n] = convert<Out>(facts[n]);
  })";
  Rig rig{
      job(tell, "params=a=1,b=2.5 type=float32 grid=5x7 threads-per-block=33 shared-memory=100000",
          "type=uint8 dims=2,3 chunk-size=12"),
      probe};
  rig.source.push(Bytes(12, 9), 12);
  EXPECT_THAT(values_of<float>(bytes_of(rig.take(48))),
              ElementsAre(12, 2, 0, 2, 2, 3, 6, 3, 7, 33, 2.5, 9));
  g_object_set(rig.pipeline["kernel"], "params", "b=-1,a=0", nullptr);
  rig.source.push(Bytes(12, 8), 12);
  EXPECT_THAT(values_of<float>(bytes_of(rig.finish())),
              ElementsAre(12, 2, 2, 2, 2, 3, 6, 3, 7, 33, -1, 8));
  EXPECT_EQ(rig.pipeline.stat("kernel", "chunks"), 2U);
}

TEST_P(OwnKernelOnGpu, CompilerMessagesReachTheBus) {
  Rig broken{job(kHead + "{\n oops;\n}"), probe};
  broken.source.push(Bytes(4), 4);
  EXPECT_THAT(broken.end(), HasSubstr("my \u00e9.cu(2): error"));
  Rig warned{job(kHead + "{\n int unused;\n}"), probe};
  warned.source.push(Bytes(4), 4);
  const MessagePtr warning = warned.pipeline.pop(GST_MESSAGE_WARNING, 0);
  ASSERT_TRUE(warning);
  EXPECT_THAT(text_of(warning.get()), HasSubstr(".cu(2): warning"));
}

TEST_P(OwnKernelOnGpu, AChangedIncludeIsNoticed) {
  for (const std::uint8_t value : Bytes{1, 2}) {
    files.write("value.h", "constexpr int kValue = " + std::to_string(value) + ";");
    EXPECT_THAT(
        through(job("#include \"value.h\"\n" + kHead + "{ *out = kValue; }", "", "type=uint8"),
                Bytes(1), 1),
        ElementsAre(value));
  }
}

TEST_P(OwnKernelOnGpu, PlanarAudioHasItsStrides) {
  const std::string copy = kHead + R"({
    const int frame = threadIdx.x / 2, channel = threadIdx.x % 2;
    if (frame < chunk.items) out[frame * chunk.out.item + channel * chunk.out.axis[0]] = in[frame * chunk.in.item + channel * chunk.in.axis[0]];
  })";
  EXPECT_THAT(values_of<std::int64_t>(
                  through(job(copy, "type=int64"), Bytes{1, 2, 3, 4, 5, 6}, 6,
                          "audio/x-raw,rate=8,channels=2,format=S8,layout=non-interleaved")),
              ElementsAre(1, 4, 2, 5, 3, 6));
}

Bytes blurred(const Bytes& frame, const GstVideoInfo& video, int radius) {
  Bytes result(frame.size());
  for (guint index = 0; index < GST_VIDEO_INFO_N_PLANES(&video); ++index) {
    const Layout plane = plane_of(video, index);
    const int step = video.finfo->pixel_stride[index];
    const auto rows = static_cast<int>(plane.rows());
    const auto bytes = static_cast<int>(plane.row_bytes());
    for (int n = 0; n < rows * bytes; ++n) {
      float sum = 0;
      float count = 0;
      for (int y = n / bytes - radius; y <= n / bytes + radius; ++y) {
        for (int x = n % bytes - radius * step; x <= n % bytes + radius * step; x += step) {
          if (y < 0 || y >= rows || x < 0 || x >= bytes) continue;
          sum += static_cast<float>(frame[plane.offset + y * plane.row_stride() + x]);
          ++count;
        }
      }
      result[plane.offset + n / bytes * plane.row_stride() + n % bytes] =
          static_cast<std::uint8_t>(std::nearbyint(sum / count));
    }
  }
  return result;
}

TEST_P(OwnKernelOnGpu, TheBlurExampleBlursVideo) {
  const std::string blur =
      "cudachunkkernel location=" + example("blur.cu") + " entry=blur params=radius=2 ";
  const StandInLibrary library{probe, StandInLibrary::Kind::kStreams};
  const std::string frames = " ! video/x-raw(memory:CUDAMemory) ! ";
  for (const Picture& picture : {Picture{"RGB", 37, 11}, {"NV12", 37, 11}, {"I420", 64, 48}}) {
    const Bytes input = picture.random_frames(1);
    for (const std::string& middle : {" ! " + blur + " ! ", frames + blur + "grid=2" + frames}) {
      EXPECT_EQ(difference(through("cudaupload" + middle + "cudadownload ! video/x-raw", input,
                                   input.size(), picture.caps(kSystemFeature)),
                           blurred(input, picture.video, 2)),
                "")
          << picture.video.finfo->name << middle;
    }
  }
}

TEST_P(OwnKernelOnGpu, TheDiffusionExampleSpreadsHeatWithinEachVolume) {
  constexpr int kVolume = 3 * 4 * 5;
  std::vector<float> input(3 * kVolume);
  std::vector<float> expected = input;
  const int middle = kVolume + 20 + 5 + 2;
  input[middle] = input[2 * kVolume] = 8;
  expected[middle] = 2;
  expected[2 * kVolume] = 5;
  for (const int step : {1, 5, 20})
    expected[middle - step] = expected[middle + step] = expected[2 * kVolume + step] = 1;
  const std::string line =
      "cudaupload dims=3,4,5 ! cudachunkkernel location=" + example("diffuse.cu") +
      " entry=diffuse params=rate=0.125 ! cudadownload";
  EXPECT_EQ(values_of<float>(through(line, bytes_of(input), 4 * input.size())), expected);
}

}  // namespace
}  // namespace cudachunk::test
