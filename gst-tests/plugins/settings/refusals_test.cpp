// Input and settings that cannot be served, and the spellings that can.

#include "gst-tests/support/child.hpp"
#include "gst-tests/support/fixture.hpp"
#include "plugins/format/tensor_format.hpp"

namespace cudachunk::test {
namespace {

using namespace std::string_view_literals;

CUDACHUNK_TEST_SUITE(Refusals);

TEST(Spellings, TypesAreTakenAsPeopleWriteThem) {
  const std::map<std::string, std::vector<std::string>> spellings{
      {"float32",
       {"f32", "F32LE", "float", "Float32", " float32 ", "np.float32", "<f4", "rf32_le"}},
      {"float64", {"f64", "double", "F64LE", "np.float", "<d"}},
      {"float16", {"f16", "fp16", "half", "torch.float16"}},
      {"bfloat16", {"bf16"}},
      {"uint8", {"u8", "U8", "uint8_t", "|u1"}},
      {"uint64", {"u64", "<u8"}},
      {"int16", {"s16", "S16LE", "i16", "short", "ri16_le"}},
      {"cint16", {"cs16", "sc16", "ci16_le"}},
      {"cint8", {"cs8", "ci8"}},
      {"cuint8", {"cu8"}},
      {"complex64", {"cf32", "fc32", "cf32_le", "<c8", "cfloat", "torch.cfloat"}},
      {"complex128", {"cf64", "np.cfloat", "numpy.complex", "<c16", "torch.cdouble"}},
      {"cint32", {"cs32", "ci32_le"}},
  };
  for (const auto& [name, words] : spellings) {
    for (const std::string& word : words)
      EXPECT_EQ(parse_sample_type(word), parse_sample_type(name)) << word;
  }
  for (const SampleInfo& sample : kSampleTypes)
    EXPECT_EQ(parse_sample_type(sample.name), sample.type);
  for (const char* word : {"F32BE", ">f4", "int", "complex", "f4", "s24", "le", "flaot32", " "}) {
    EXPECT_EQ(parse_sample_type(word), std::nullopt) << word;
  }
}

TEST(Spellings, DimsAreTakenAsPeopleWriteThem) {
  for (const char* text : {"2048,1024", "2048x1024", "2048X1024", "2048, 1024", "(2048, 1024)",
                           "<2048,1024>", "2048×1024"}) {
    EXPECT_THAT(parse_dims(text), ElementsAre(2048, 1024)) << text;
  }
  EXPECT_THAT(parse_dims("(7,)"), ElementsAre(7));
}

TEST_P(Refusals, BadSettingsFailAtOnceAndSayWhatIsAllowed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {main_job("depth=0"), "depth=0 is out of range. Use 1 to 64"},
      {main_job("depth=65"), "1 to 64"},
      {main_job("depth=-3"), "depth=-3"},
      {main_job("chunk-size=0"), "chunk-size=0"},
      {main_job("chunk-size=-1"), "chunk-size=18446744073709551615"},
      {main_job("chunk-size=1000000000000"), "do not fit"},
      {main_job("max-delay=-1"), "max-delay"},
      {main_job("cuda-device-id=-2"), "cuda-device-id=-2"},
      {main_job("type=float33"), "int8, int16, int32"},
      {main_job("dims=0"), "2048x2048"},
      {main_job("dims=4,,4"), "2048x2048"},
      {main_job("dims=-4"), "2048x2048"},
      {main_job("dims=1.5"), "2048x2048"},
      {main_job("dims=2147483648"), "2147483647"},
      {main_job("dims=400000x400000"), "do not fit"},
      {main_job("dims=2000000000,2000000000,2000000000"), "1 TiB"},
      {main_job("", "factor=nan"), "factor=nan is not a finite"},
      {main_job("", "factor=-inf"), "finite"},
      {main_job("", "threads-per-block=1025"), "1 to 1024"},
  };
  for (const auto& [job, message] : cases) {
    Pipeline pipeline{"fakesrc sizetype=fixed ! " + job + " ! fakesink", probe};
    EXPECT_EQ(pipeline.set_state(GST_STATE_PLAYING), GST_STATE_CHANGE_FAILURE) << job;
    EXPECT_THAT(pipeline.outcome(), HasSubstr(message)) << job;
  }
  EXPECT_EQ(probe->count(Call::kAllocate), 0U);
}

TEST_P(Refusals, BadOrContradictedCapsFailBeforeAnyAllocation) {
  const std::string audio = "audio/x-raw,format=S16LE,rate=8000,channels=1,layout=interleaved";
  const std::vector<std::array<std::string, 3>> cases{
      {"", "tensor/strided,dims=<0>", "type set to one of int8"},
      {"", "tensor/strided,type=float128,dims=<0>", "type set to one of int8"},
      {"", "tensor/strided,type=uint8", "dims as an array"},
      {"", "tensor/strided,type=uint8,dims=<4,0>", "dims as an array"},
      {"", "tensor/strided,type=uint8,dims=<4>,dims-order=col-major", "row-major"},
      {"", "tensor/strided,type=uint8,dims=<2000000000,2000000000,2000000000>", "1 TiB"},
      {"", "other/tensors,format=flexible", "format=static"},
      {"", R"(other/tensors,num_tensors=2,types="uint8,uint8",dimensions="4,4")", "num_tensors=1"},
      {"", "video/x-raw,format=RGBA,width=2000000000,height=2000000000", "under 4 GiB"},
      {"type=f32", audio, "or use int16"},
      {"type=cint16", audio, "two interleaved channels of int16"},
      {"type=>i2", "tensor/strided,type=int16,dims=<0>", "or use int16"},
      {"", "video/x-bayer,format=rggb", "need width, height"},
      {"dims=4", audio, "Leave it unset"},
      {"dims=4x4", "tensor/strided,type=uint8,dims=<0,2,8>", "or use 2,8"},
  };
  for (const auto& [settings, caps, message] : cases) {
    Rig rig{main_job(settings), probe, caps};
    EXPECT_NE(rig.source.push(random_bytes(64), 64), GST_FLOW_OK) << caps;
    EXPECT_THAT(rig.end(), HasSubstr(message)) << caps;
  }
  EXPECT_EQ(probe->count(Call::kAllocate), 0U);
}

TEST_P(Refusals, AFactorThatStopsBeingFiniteIsAnError) {
  Rig rig{main_job(), probe};
  rig.source.push(random_floats(10), 40);
  rig.source.drain();
  g_object_set(rig.pipeline["scale"], "factor", std::nan(""), nullptr);
  rig.source.push(random_floats(10), 40);
  EXPECT_THAT(rig.end(), HasSubstr("finite"));
  EXPECT_EQ(rig.arrived(), 40U);
}

TEST_P(Refusals, FilesWithHeadersAreNamedUnlessTypeIsSet) {
  for (const auto& [head, message] : {std::pair{"\x93NUMPY\x01\x00v\x00{'"sv, "NumPy"},
                                      {"RIFF\x24\x08\x00\x00WAVE"sv, "wavparse"},
                                      {"\x1f\x8b\x08\x08\x00\x00\x00\x00\x00\x03in"sv, "gzip"}}) {
    const Bytes input{head.begin(), head.end()};
    for (const std::size_t size : {1, 12}) {
      Rig rig{main_job(), probe};
      rig.source.push(input, size);
      EXPECT_THAT(rig.end(), AllOf(HasSubstr(message), HasSubstr("set type")));
    }
    EXPECT_EQ(through(main_job("type=u8", "factor=1"), input, 12), input);
  }
}

TEST_P(Refusals, StrayBytesWaitForEveryBranch) {
  probe->delay("late", 50ms);
  Rig rig{
      "cudaupload ! tee name=t ! cudadownload ! fakesink async=false t. ! queue ! cudadownload "
      "name=late",
      probe};
  rig.source.push(random_bytes(9), 9);
  EXPECT_THAT(rig.end(), HasSubstr("1 stray byte,"));
  EXPECT_EQ(rig.arrived(), 8U);
}

TEST_P(Refusals, AnErrorComesThoughABranchNeverPrerolls) {
  Pipeline pipeline{
      "fakesrc num-buffers=1 sizetype=fixed sizemax=9 filltype=zero ! cudaupload ! tee name=t ! "
      "cudadownload ! fakesink "
      "t. ! valve drop=true drop-mode=forward-sticky-events ! cudadownload ! fakesink",
      probe};
  EXPECT_THAT(pipeline.run(), HasSubstr("1 stray byte,"));
}

TEST_P(Refusals, AnItemCutShortBecauseDownstreamEndedIsNoError) {
  Pipeline pipeline{"fakesrc sizetype=fixed sizemax=1009 filltype=zero ! " +
                        main_job("dims=1000 chunk-size=4000") + " ! fakesink num-buffers=2",
                    probe};
  EXPECT_EQ(pipeline.run(), "");
}

TEST_P(Refusals, UntypedBytesIntoAnAudioElementNameTheRemedy) {
  Pipeline pipeline{"fakesrc sizetype=fixed ! " + main_job() + " ! audioconvert ! fakesink", probe};
  EXPECT_THAT(pipeline.run(), HasSubstr("rawaudioparse or rawvideoparse before cudaupload"));
}

TEST_P(Refusals, AStageOnSystemMemoryAsksForCudaupload) {
  EXPECT_THROW(Pipeline{"audiotestsrc ! cudachunkscale ! fakesink"}, std::runtime_error);
  Pipeline pipeline{"fakesrc sizetype=fixed ! cudachunkscale ! cudadownload ! fakesink", probe};
  EXPECT_THAT(pipeline.run(), HasSubstr("Put cudaupload before"));
}

TEST(Launch, StrayBytesAreReportedAfterAllElseIsInTheFile) {
  const Scratch files;
  // Large and small reads; less than a sample, one buffer, and several chunks.
  for (const char* source : {"blocksize=4096", "num-buffers=100000"}) {
    for (const std::size_t count : {0, 5, 2'500'000}) {
      Bytes input = random_floats(count + 1);
      input.pop_back();
      const Ended launch = run_program({"gst-launch-1.0", "-q", "filesrc", source,
                                        "location=" + files.write("in", input), "!", "cudaupload",
                                        "!", "cudachunkscale", "!", "cudadownload", "!", "filesink",
                                        "location=" + files.path("out")});
      EXPECT_NE(launch.status, 0);
      EXPECT_THAT(launch.errors, AllOf(HasSubstr("3 stray bytes"), HasSubstr("float32")));
      EXPECT_EQ(difference(files.read("out"), doubled(ByteView{input}.first(4 * count))), "")
          << count;
    }
  }
}

}  // namespace
}  // namespace cudachunk::test
