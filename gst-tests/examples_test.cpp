// The examples run as a user would run them. They are found on the PATH.

#include "gst-tests/support/child.hpp"
#include "gst-tests/support/fixture.hpp"

namespace cudachunk::test {
namespace {

TEST(Examples, EmbedGetsEveryValueBack) {
  const Ended embed = run_program({"embed"});
  EXPECT_EQ(embed.status, 0) << embed.errors;
  EXPECT_EQ(embed.output, "10000001 values came back, all right\n");
}

TEST(Launch, TheDemoVerifiesItsOutputAndNamesTheBackEnd) {
  const Ended demo = run_program({"env", "GST_CUDACHUNK_BACKEND=", "demo"});
  EXPECT_EQ(demo.status, 0) << demo.errors;
  EXPECT_THAT(demo.output, AllOf(HasSubstr("Verified"),
                                 HasSubstr(has_gpu() ? "cuda back end" : "host back end")));
}

TEST(Launch, TheExampleLinesRun) {
  const Ended lines = run_program({"launch-lines"});
  EXPECT_EQ(lines.status, 0) << lines.errors;
  EXPECT_THAT(lines.output, AllOf(HasSubstr("6000000 out.cs16"), HasSubstr("6000000 out.u16"),
                                  HasSubstr("12288000 dark.rgba"), HasSubstr("6000000 out.db"),
                                  HasSubstr("200004 out.sum")));
  if (has_gpu()) {
    EXPECT_THAT(lines.output,
                AllOf(HasSubstr("1152000 out.blurred"), HasSubstr("12000000 out.volumes")));
  }
}

TEST(Launch, TheEnvironmentChoosesTheBackEndAndIsChecked) {
  const auto launch = [](const std::string& backend) {
    return run_program({"env", "GST_CUDACHUNK_BACKEND=" + backend, "gst-launch-1.0", "fakesrc",
                        "num-buffers=1", "!", "cudaupload", "!", "fakesink"});
  };
  const Ended host = launch("host");
  EXPECT_EQ(host.status, 0);
  EXPECT_THAT(host.output + host.errors, testing::Not(HasSubstr("WARNING")));
  EXPECT_EQ(launch("cuda").status == 0, has_gpu());
  EXPECT_THAT(launch("gpu").errors, HasSubstr("Use auto, cuda or host"));
}

}  // namespace
}  // namespace cudachunk::test
