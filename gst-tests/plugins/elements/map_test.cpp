// cudachunkmap on tensors. map_media_test.cpp has audio and video.

#include <cmath>
#include <numbers>
#include <numeric>

#include "gst-tests/support/child.hpp"
#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/npy_file.hpp"
#include "kernels/jit/compiler.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Mapping);

std::string map_job(const std::string& upload, const std::string& expr,
                    const std::string& more = "") {
  return "cudaupload " + upload + " ! cudachunkmap name=map expr=\"" + expr + "\" " + more +
         " ! cudadownload";
}

template <class T>
std::vector<T> counting(std::size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{});
  return values;
}

void seek_to_byte(Source& source, std::uint64_t byte) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_BYTES);
  segment.start = byte;
  source.push(gst_event_new_segment(&segment));
}

TEST_P(Mapping, AProductIsWhatTheReferenceGivesInEveryType) {
  for (const SampleInfo& sample : kSampleTypes) {
    const Bytes input = random_bytes(20'011 * sample.bytes);
    const Bytes output = through(
        map_job(std::string{"chunk-size=70000 type="} + sample.name, "x * k", "params=k=-1.5"),
        input, 33'333);
    EXPECT_EQ(difference(output, scaled(input, sample.type, -1.5), sample.type), "") << sample.name;
  }
}

TEST_P(Mapping, TheOutputIsRoundedOnceAndSaturated) {
  const double nan = std::nan("");
  const auto convert = [&](const std::vector<double>& values, const std::string& type) {
    return through(map_job("type=float64", "x", "type=" + type), bytes_of(values), 1000);
  };
  EXPECT_THAT(values_of<std::int8_t>(convert({0.5, 1.5, -2.5, 127.5, -1e9, nan}, "int8")),
              ElementsAre(0, 2, -2, 127, -128, 0));
  EXPECT_THAT(values_of<std::uint32_t>(convert({-1, 4294967294.5, 1e99}, "uint32")),
              ElementsAre(0, 4294967294, 4294967295));
  EXPECT_THAT(values_of<std::int64_t>(convert({1e19, -1e19}, "int64")),
              ElementsAre(INT64_MAX, INT64_MIN));
  EXPECT_THAT(convert({0.25, -0.25, 300}, "cuint8"), ElementsAre(128, 128, 127, 128, 255, 128));
  // Just above a tie, where a detour through float32 would land on it.
  EXPECT_THAT(
      values_of<std::uint16_t>(convert({1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-11, -1e300}, "float16")),
      ElementsAre(0x3c01, 0x3c00, 0xfc00));
  EXPECT_THAT(values_of<std::uint16_t>(convert({1 + 0x1p-8 + 0x1p-40}, "bfloat16")),
              ElementsAre(0x3f81));
}

TEST_P(Mapping, NarrowTypesComputeInFloat32AndWideOnesInFloat64) {
  const std::string expr = "x / 3 + 0.1";
  EXPECT_THAT(values_of<double>(through(map_job("type=int16", expr, "type=float64"),
                                        bytes_of<std::int16_t>({7}), 2)),
              ElementsAre(7.0F / 3 + 0.1F));
  EXPECT_THAT(values_of<double>(through(map_job("type=int32", expr, "type=float64"),
                                        bytes_of<std::int32_t>({7}), 4)),
              ElementsAre(7.0 / 3 + 0.1));
}

TEST_P(Mapping, ArithmeticIsExact) {
  const Bytes input = random_floats(30'001);
  std::vector<float> expected = values_of<float>(input);
  for (float& x : expected)
    x = x > 0 ? (x * 1.1F + 0.3F) / (x - 7) : std::fmod(x * 3, 0.7F) - std::floor(x);
  EXPECT_EQ(
      difference(through(map_job("", "x > 0 ? (x * 1.1 + 0.3) / (x - 7) : x * 3 % 0.7 - floor(x)"),
                         input, 50'000),
                 bytes_of(expected), SampleType::kFloat32),
      "");
}

TEST_P(Mapping, ComplexArithmeticIsTheSameOnBothBackEnds) {
  const std::string job =
      map_job("type=complex64", "(x * conj(x + 1) - complex(0.3, 2)) / (x - 0.1) + norm(x)");
  const Bytes input = random_floats(20'002);
  Rig host{job, open_host_device()};
  host.source.push(input, 1000);
  EXPECT_EQ(
      difference(through(job, input, input.size()), bytes_of(host.finish()), SampleType::kFloat32),
      "");
}

template <class T>
void expect_functions_within_bound(const std::function<Bytes(const std::string&, ByteView)>& run) {
  using Exact = long double (*)(long double);
  const std::vector<std::pair<std::string, Exact>> functions{
      {"sqrt(x)", sqrtl},
      {"exp(x)", expl},
      {"log(x)", logl},
      {"log10(x)", log10l},
      {"sin(x * 1024)", [](long double x) { return sinl(x * 1024); }},
      {"cos(x)", cosl},
      {"tanh(x)", tanhl},
      {"pow(x, 2.5)", [](long double x) { return powl(x, 2.5); }},
      {"atan2(x, -3)", [](long double x) { return atan2l(x, -3); }},
      {"abs(complex(x, 3))", [](long double x) { return hypotl(x, 3); }}};
  std::vector<T> input;
  for (const auto word : values_of<std::uint32_t>(random_bytes(40'000)))
    input.push_back(static_cast<T>(word * 1e-8 + 1e-3));
  for (const auto& [expr, exact] : functions) {
    const auto output = values_of<T>(run(expr, bytes_of(input)));
    ASSERT_EQ(output.size(), input.size());
    long double worst = 0;
    for (std::size_t n = 0; n < input.size(); ++n) {
      const long double wanted = exact(input[n]);
      const long double error =
          std::abs(output[n] - wanted) /
          std::ldexp(1.0L, std::ilogb(wanted) - std::numeric_limits<T>::digits + 1);
      if (!(error <= worst)) worst = error;
    }
    EXPECT_LE(worst, 4) << expr << ", in units in the last place";
  }
}

TEST_P(Mapping, FunctionsAreWithinTheStatedBound) {
  const auto in = [&](const char* type) {
    return [=, this](const std::string& expr, ByteView input) {
      return through(map_job(type, expr), input, input.size());
    };
  };
  expect_functions_within_bound<float>(in("type=float32"));
  expect_functions_within_bound<double>(in("type=float64"));
}

TEST_P(Mapping, TheIndexCountsTheWholeStreamHoweverItIsCut) {
  const Bytes input(3 * 5000);
  std::vector<std::int64_t> expected = counting<std::int64_t>(input.size());
  for (std::int64_t& value : expected) value = value * 10 + value % 3;
  for (const char* size : {"3", "1000", "99999"}) {
    EXPECT_EQ(
        values_of<std::int64_t>(through(map_job(std::string{"type=uint8 dims=3 chunk-size="} + size,
                                                "i * 10 + ch", "type=int64"),
                                        input, 777)),
        expected)
        << size;
  }
}

TEST_P(Mapping, AMixersPhaseIsTrueAfter2To32Samples) {
  constexpr std::uint64_t kStart = (std::uint64_t{1} << 32) + 12345;
  Rig rig{
      map_job("type=cint16", "x * exp(complex(0, 2 * pi * f * i))", "params=f=0.1 type=complex64"),
      probe};
  seek_to_byte(rig.source, kStart * 4);
  std::vector<std::int16_t> ones(2000);
  for (std::size_t n = 0; n < ones.size(); n += 2) ones[n] = 1;
  rig.source.push(bytes_of(ones), 1500);
  const auto output = values_of<float>(bytes_of(rig.finish()));
  ASSERT_EQ(output.size(), ones.size());
  for (std::size_t n = 0; n < output.size() / 2; ++n) {
    const double phase = 2 * std::numbers::pi * static_cast<double>((kStart + n) % 10) / 10;
    ASSERT_NEAR(output[2 * n], std::cos(phase), 1e-5) << n;
    ASSERT_NEAR(output[2 * n + 1], std::sin(phase), 1e-5) << n;
  }
}

TEST_P(Mapping, CapsFollowTheResult) {
  const std::string tensors =
      "other/tensors,num_tensors=1,format=static,dimensions=(string)2:2,types=uint16";
  const std::vector<std::array<std::string, 3>> cases{
      {"", map_job("type=cint16", "norm(x)"), "type=(string)float32"},
      {"", map_job("type=cint16", "conj(x)"), "type=(string)cint16"},
      {"", map_job("type=int16", "complex(x, 1)"), "type=(string)complex64"},
      {"", map_job("type=int16 dims=2,2", "x", "type=f16"),
       "type=(string)float16, dims=(int)< 0, 2, 2 >"},
      {tensors, map_job("", "x", "type=float32"), "types=(string)float32"},
      {tensors, map_job("", "x", "type=bfloat16"),
       "tensor/strided, type=(string)bfloat16, dims=(int)< 2, 2 >"},
  };
  for (const auto& [caps, job, expected] : cases) {
    Rig rig{job, probe, caps};
    rig.source.push(random_bytes(8), 8);
    EXPECT_EQ(rig.end(), "") << job;
    EXPECT_THAT(rig.output_caps(), HasSubstr(expected)) << job;
  }
}

TEST_P(Mapping, ArraysBroadcastOverEachItem) {
  const Scratch files;
  // An item that fills whole blocks, and one that shares no factor with them.
  for (const auto& [rows, columns] : {std::pair<std::size_t, std::size_t>{16, 1024}, {7, 33}}) {
    const std::size_t item = 2 * rows * columns;
    const std::string y = std::to_string(rows);
    const std::string x = std::to_string(columns);
    const std::string arrays =
        "arrays=\"all=" +
        files.write("all, of it.npy", npy_file("'<f4'", "(1, 2, " + y + ", " + x + ")",
                                               bytes_of(counting<float>(item)))) +
        ", row=" +
        files.write("row",
                    npy_file("'<i8'", "(" + x + ",)", bytes_of(counting<std::int64_t>(columns)))) +
        ",column='" +
        files.write("column",
                    npy_file("'<f8'", "(" + y + ", 1)", bytes_of(counting<double>(rows)))) +
        "';gaps=" +
        files.write("gaps", npy_file("'<u2'", "(2, 1, " + x + ")",
                                     bytes_of(counting<std::uint16_t>(2 * columns)))) +
        ",z=" + files.write("z", npy_file("'<c8'", "()", bytes_of<float>({1, 2}))) + '"';
    const Bytes input = random_bytes(19 * item * 2);
    std::vector<float> expected;
    for (std::size_t n = 0; const std::uint16_t sample : values_of<std::uint16_t>(input)) {
      const std::size_t at = n++ % item;
      const std::size_t gaps = at / (rows * columns) * columns + at % columns;
      expected.push_back(static_cast<float>(sample + at + 3 * (at % columns) +
                                            5 * (at / columns % rows) + 7 * gaps + 2));
    }
    const std::string job =
        map_job("type=uint16 dims=2," + y + ',' + x,
                "x + all + 3 * row + 5 * column + 7 * gaps + imag(z)", arrays + " type=float32");
    EXPECT_EQ(difference(through(job, input, 11 * item * 2), bytes_of(expected)), "") << rows;
  }
  EXPECT_EQ(probe->count(Call::kCopyNow), 2 * 5U) << "Each array is uploaded once";
}

TEST_P(Mapping, ParamsChangeWhilePlayingWithoutACompilation) {
  Rig rig{map_job("", "x * pow(k, 3) + b", "params=\"k=1, b=0\""), probe};
  const Bytes input = bytes_of<float>({1, 2});
  rig.source.push(input, 8);
  EXPECT_THAT(values_of<float>(bytes_of(rig.take(8))), ElementsAre(1, 2));
  const std::size_t compiled = jit::compilations();
  g_object_set(rig.pipeline["map"], "params", "b = -.5; k=+2 unused=1e3,", nullptr);
  rig.source.push(input, 8);
  EXPECT_THAT(values_of<float>(bytes_of(rig.take(8))), ElementsAre(7.5, 15.5));
  EXPECT_EQ(jit::compilations(), compiled);
  EXPECT_EQ(rig.pipeline.stat("map", "bytes"), 16U);
  g_object_set(rig.pipeline["map"], "params", "k=3", nullptr);
  rig.source.push(input, 8);
  EXPECT_THAT(rig.end(), HasSubstr("no longer gives 'b'"));
}

TEST_P(Mapping, ASecondStartCompilesNothing) {
  const Bytes input = bytes_of<float>({1});
  const std::size_t before = jit::compilations();
  for (int start = 0; start < 2; ++start) {
    EXPECT_THAT(values_of<float>(through(map_job("", "x + 54321"), input, 4)), ElementsAre(54322));
    EXPECT_EQ(jit::compilations() - before, on_gpu() ? 1U : 0U);
  }
}

TEST_P(Mapping, AfterASeekAFileIsWrittenWhereItsSamplesBelong) {
  const Scratch files;
  Pipeline pipeline{"filesrc location=" + files.write("in", Bytes(1000)) + " ! " +
                        map_job("type=uint8", "i", "type=int32") +
                        " ! filesink location=" + files.path("out"),
                    probe};
  ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
  ASSERT_TRUE(gst_element_seek_simple(pipeline.get(), GST_FORMAT_BYTES, GST_SEEK_FLAG_FLUSH, 600));
  ASSERT_EQ(pipeline.run(), "");
  pipeline.set_state(GST_STATE_NULL);
  std::vector<std::int32_t> expected = counting<std::int32_t>(1000);
  std::fill_n(expected.begin(), 600, 0);
  EXPECT_EQ(values_of<std::int32_t>(files.read("out")), expected);
}

TEST_P(Mapping, BadSettingsAreNamed) {
  const Scratch files;
  const std::string row = "arrays=g=" + files.write("row", npy_file("'|u1'", "(3,)", Bytes(3)));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"cudaupload ! cudachunkmap", "expr is not set"},
      {map_job("", "x +* 2"), "Column 4"},
      {map_job("", "x * k"), "'k' is not an input"},
      {map_job("", "x", "params=pi=3"), "param 'pi' would hide"},
      {map_job("", "x", "params=k"), "name=value"},
      {map_job("", "x", "params=k=0,5"), "\"0,5\", which is not a number"},
      {map_job("", "x", "params=k=1,k=2"), "'k' twice"},
      {map_job("", "x", "type=f24"), "not a sample type"},
      {map_job("type=cint8", "x", "type=float32"), "complex value"},
      {map_job("", "x", "arrays=g=" + files.path("absent")), "No such file"},
      {map_job("", "x", "arrays=g=" + files.path(".")), "not a regular file"},
      {map_job("", "x", "arrays=g=" + files.write("o", npy_file("'|O'", "()", Bytes{}))),
       "array 'g' holds an object array"},
      {map_job("", "x * g", row), "Set dims"},
      {map_job("dims=3,2", "x * g", row), "(3,), which does not broadcast"},
      {map_job("", "x", "type=int8") + " ! tensor/strided,type=float32",
       "downstream does not take"},
  };
  for (const auto& [job, cause] : cases) {
    Pipeline pipeline{
        "fakesrc num-buffers=1 sizetype=fixed sizemax=48 filltype=zero ! " + job + " ! fakesink",
        probe};
    EXPECT_THAT(pipeline.run(), HasSubstr(cause)) << job;
  }
}

TEST(Launch, WithoutNvrtcOnlyWhatCompilesFails) {
  if (!has_gpu()) GTEST_SKIP() << "No GPU";
  const auto launch = [](const std::string& stage) {
    return run_line({"env", "GST_CUDACHUNK_NVRTC=libnvrtc-absent.so"},
                    "audiotestsrc num-buffers=1 ! cudachunkupload ! " + stage + " ! fakesink");
  };
  EXPECT_EQ(launch("cudachunkscale").status, 0);
  EXPECT_THAT(launch("cudachunkmap expr=x").errors,
              AllOf(HasSubstr("needs NVRTC"), HasSubstr("libnvrtc-absent.so")));
}

}  // namespace
}  // namespace cudachunk::test
