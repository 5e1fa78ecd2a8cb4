#include <malloc.h>

#include <nlohmann/json.hpp>

#include "config.hpp"
#include "gst-tests/support/child.hpp"
#include "gst-tests/support/fixture.hpp"
#include "plugins/tracer/recorder.hpp"

namespace cudachunk::test {
namespace {

using nlohmann::json;
using tracer::Options;
using tracer::Recorder;

CUDACHUNK_TEST_SUITE(Tracer);

// The slices of a trace file, by the name of their track.
std::map<std::string, std::vector<json>> slices_of(const Bytes& file) {
  std::map<int, std::string> names;
  std::map<std::string, std::vector<json>> slices;
  for (const json& event : json::parse(file)) {
    if (event["name"] == "thread_name") names[event["tid"]] = event["args"]["name"];
    if (event["ph"] == "X") slices[names.at(event["tid"])].push_back(event);
  }
  return slices;
}

// All the text of an XML document; a failure if it is not well-formed.
std::string text_in(const Bytes& xml) {
  std::string text;
  const GMarkupParser parser{
      .text = [](GMarkupParseContext*, const gchar* part, gsize size, gpointer all, GError**) {
        static_cast<std::string*>(all)->append(part, size);
      }};
  const Owned<GMarkupParseContext, g_markup_parse_context_free> context{
      g_markup_parse_context_new(&parser, GMarkupParseFlags{}, &text, nullptr)};
  EXPECT_TRUE(g_markup_parse_context_parse(context.get(), reinterpret_cast<const char*>(xml.data()),
                                           std::ssize(xml), nullptr) &&
              g_markup_parse_context_end_parse(context.get(), nullptr));
  return text;
}

std::string told_during(const std::function<void()>& work) {
  testing::internal::CaptureStderr();
  work();
  return testing::internal::GetCapturedStderr();
}

TEST_P(Tracer, WritesASliceForEveryChunkOnACommonClock) {
  const Scratch files;
  const Recorder recorder{{.file = files.path("trace.json")}};
  for (const char* stream : {"up", "scale", "down"}) probe->delay(stream, 2ms);
  // More than are timed without a tracer. The file is read while the tracer still lives.
  told_during([&] {
    static_cast<void>(through(main_job("chunk-size=1048576"), random_floats(10 * kMiB), kMiB));
  });
  auto slices = slices_of(files.read("trace.json"));
  for (const char* stage : {"up", "scale", "down"}) ASSERT_EQ(slices[stage].size(), 40U) << stage;
  const auto middle = [](const json& slice) {
    return slice["ts"].get<double>() + slice["dur"].get<double>() / 2;
  };
  for (std::size_t chunk = 0; chunk < 40; ++chunk) {
    EXPECT_EQ(slices["down"][chunk]["name"], "chunk " + std::to_string(chunk));
    EXPECT_EQ(slices["down"][chunk]["args"]["bytes"], kMiB);
    EXPECT_LT(middle(slices["up"][chunk]), slices["scale"][chunk]["ts"]);
    EXPECT_LT(middle(slices["scale"][chunk]), middle(slices["down"][chunk]));
  }
  EXPECT_FALSE(slices["staging for up"].empty());
  EXPECT_GT(slices["waits of up"].size() + slices["waits of scale"].size() +
                slices["waits of down"].size(),
            0U);
}

TEST_P(Tracer, NamesWhatLimitsThePipeline) {
  const auto summary = [&](const std::string& chain) {
    return told_during([&] {
      const Recorder recorder{{}};
      static_cast<void>(through(chain, random_floats(10'000), 4000));
    });
  };
  const std::string job = main_job("chunk-size=4000");
  EXPECT_THAT(summary("identity sleep-time=30000 ! " + job),
              HasSubstr("limited by: source of up\n"));
  EXPECT_THAT(summary(job + " ! identity sleep-time=30000"),
              HasSubstr("limited by: sink of down\n"));
  EXPECT_THAT(
      summary("cudaupload chunk-size=4000 ! cudachunkscale name=last ! identity sleep-time=30000"),
      HasSubstr("limited by: sink of last\n"));
  probe->delay("scale", 30ms);
  EXPECT_THAT(summary(job), AllOf(HasSubstr("limited by: scale\n"), HasSubstr("overlap: ")));
}

TEST(TracerOutput, SummarisesKnownSpans) {
  const std::string summary = told_during([] {
    const Recorder recorder{{}};
    const Track first{{"a", "p"}};
    const Track second{{"b", "p"}};
    const auto start = Clock::now();
    first.report({Activity::kDevice, start, start + 6ms, 12'000'000});
    second.report({Activity::kDevice, start + 2ms, start + 10ms, 4'000'000});
  });
  EXPECT_EQ(summary,
            "cudachunk tracer: p ran for 10.0 ms\n"
            "   busy  GB/s when busy\n"
            "    60%            2.00  a\n"
            "    80%            0.50  b\n"
            "  overlap: 1.40 streams at once while any works; two or more for 40% of the time\n"
            "  limited by: b\n");
}

TEST(TracerOutput, NamesStayText) {
  const Scratch files;
  const std::string name = "a\"b\\c</text>&<é>%s";
  told_during([&] {
    const Recorder recorder{{.file = files.path("t.json"), .svg = files.path("t.svg")}};
    const Track track{{name + "\n\xff", name}};
    track.report({Activity::kDevice, Clock::now(), Clock::now() + 1ms});
  });
  EXPECT_TRUE(slices_of(files.read("t.json")).contains(name + "\n\uFFFD"));
  EXPECT_THAT(text_in(files.read("t.svg")), HasSubstr(name + "\uFFFD\uFFFD"));
}

TEST(TracerOutput, MemoryDoesNotGrowWithTheRun) {
  if (kSanitized) GTEST_SKIP() << "A sanitizer has replaced malloc";
  const Scratch files;
  told_during([&] {
    const Recorder recorder{{.file = "/dev/null", .svg = files.path("t.svg")}};
    const Track track{{"a", "p"}};
    auto now = Clock::now();
    const auto used_after = [&](std::uint64_t from, std::uint64_t to) {
      for (std::uint64_t chunk = from; chunk < to; ++chunk, now += 1ms) {
        for (const auto activity : {Activity::kDevice, Activity::kSink})
          track.report({activity, now, now + 500us, 1, chunk});
      }
      return mallinfo2().uordblks + mallinfo2().hblkhd;
    };
    const std::size_t early = used_after(0, 10'000);
    EXPECT_LT(used_after(10'000, 100'000), early + 64 * kKiB);
  });
}

TEST(TracerOptions, TakesFileNamesAsTheyAreWritten) {
  const Options options = Options::parse(" file = my trace é.json , svg=\"a,b.svg\",svg-from=7,");
  EXPECT_EQ(options.file, "my trace é.json");
  EXPECT_EQ(options.svg, "a,b.svg");
  EXPECT_EQ(options.svg_from, 7U);
  EXPECT_THAT(options.problems, testing::IsEmpty());
}

TEST(TracerOptions, ReportsWhatDoesNotParse) {
  for (const char* text :
       {"trace.json", "fille=x", "file=", "file=\"x", "svg-from=-1", "file=a,svg=a"}) {
    EXPECT_EQ(Options::parse(text).problems.size(), 1U) << text;
  }
}

Ended launch_with(const std::string& variable) {
  return run_program({"env", variable, "gst-launch-1.0", "-q", "videotestsrc", "num-buffers=3", "!",
                      "cudaupload", "name=up", "!", "cudachunkscale", "name=scale", "!",
                      "cudadownload", "name=down", "!", "fakesink"});
}

TEST(Launch, TheTracerIsFoundAndReportsItsProblems) {
  const Scratch files;
  const Ended launch = launch_with("GST_TRACERS=cudachunk(file=" + files.path("t.json") +
                                   ",svg=" + files.path("no/t.svg") + ",oops)");
  EXPECT_EQ(launch.status, 0);
  EXPECT_THAT(launch.errors, AllOf(HasSubstr("ignoring 'oops'"), HasSubstr("limited by"),
                                   HasSubstr("no/t.svg: No such file")));
  EXPECT_EQ(slices_of(files.read("t.json"))["scale"].size(), 3U);
}

TEST(Launch, EveryStageEmitsNvtxRanges) {
  if (!CUDACHUNK_HAVE_NVTX) GTEST_SKIP() << "Built without NVTX";
  const auto spy = std::filesystem::path{own_path()}.replace_filename("libnvtx-spy.so");
  EXPECT_THAT(
      launch_with("NVTX_INJECTION64_PATH=" + spy.string()).output,
      AllOf(HasSubstr("range up\n"), HasSubstr("range scale\n"), HasSubstr("range down\n")));
}

}  // namespace
}  // namespace cudachunk::test
