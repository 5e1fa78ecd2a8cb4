// Failures of the device and of neighbours: one clear error, no EOS, and a way back to NULL.

#include "gst-tests/support/child.hpp"
#include "gst-tests/support/fixture.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Faults);

// The first error, which must not be followed by EOS.
std::string failure_of(Pipeline& pipeline) {
  const std::string error = pipeline.run();
  pipeline.set_state(GST_STATE_READY);  // Whatever was still to be posted has been by now.
  EXPECT_EQ(pipeline.pop(GST_MESSAGE_EOS, 0), nullptr);
  EXPECT_EQ(pipeline.set_state(GST_STATE_NULL), GST_STATE_CHANGE_SUCCESS);
  return error;
}

// Returns whether the call that was to fail was made at all.
bool survives(const std::shared_ptr<ProbeDevice>& probe, const std::string& source,
              const Bytes& expected, int& errors) {
  Bytes output;
  {
    Pipeline pipeline{
        source + " ! " + main_job("chunk-size=300000 depth=2") + " ! fakesink name=sink", probe};
    pipeline.on_buffer("sink", append_to(output));
    // Some failures are harmless, as when a source gets ordinary memory instead of pinned.
    if (const std::string error = failure_of(pipeline); error.empty()) {
      EXPECT_EQ(output.size(), expected.size());
    } else {
      EXPECT_THAT(error, HasSubstr("Injected failure"));
      ++errors;
    }
  }
  EXPECT_EQ(difference(output, ByteView{expected}.first(output.size())), "");
  EXPECT_EQ(probe->usage(Space::kDevice).now + probe->usage(Space::kPinned).now, 0U);
  return probe->has_failed();
}

TEST_P(Faults, AFailureAtAnyRuntimeCallEndsInOneClearError) {
  const Scratch files;
  const Bytes input = random_floats(310'000);
  const Bytes expected = doubled(input);
  const std::string file = "filesrc location=" + files.write("in", input);
  for (const std::string& source : {file, file + " blocksize=100000 ! identity"}) {
    for (const Call call :
         {Call::kMakeStream, Call::kMakeEvent, Call::kAllocate, Call::kCopy, Call::kLaunch,
          Call::kRecord, Call::kWait, Call::kQuery, Call::kElapsed}) {
      int errors = 0;
      for (std::size_t index = 0; !HasFailure(); ++index) {
        SCOPED_TRACE("call " + std::to_string(index) + " of kind " +
                     std::to_string(static_cast<int>(call)));
        const auto failing = new_probe();
        failing->fail(call, index);
        if (!survives(failing, source, expected, errors)) break;
      }
      EXPECT_GT(errors, 0) << "kind " << static_cast<int>(call);
    }
  }
}

TEST_P(Faults, AMapThatFailsIsTheMappersError) {
  probe->fail(Call::kCopyNow, 0);
  Rig rig{"cudaupload", probe};
  rig.source.push(random_floats(1), 4);
  const auto output = rig.finish();
  GstMapInfo map{};
  EXPECT_FALSE(gst_memory_map(gst_buffer_peek_memory(output.at(0).get(), 0), &map, GST_MAP_READ));
  EXPECT_EQ(bytes_of(output).size(), 4U);
}

TEST_P(Faults, RunningOutOfMemorySaysWhichAndWhatToChange) {
  for (const auto& [space, name] :
       {std::pair{Space::kDevice, "Out of device"}, {Space::kPinned, "Out of pinned"}}) {
    const auto small = new_probe();
    small->limit(space, kMiB);
    Pipeline pipeline{"fakesrc sizetype=fixed sizemax=4194304 num-buffers=8 filltype=zero ! " +
                          main_job() + " ! fakesink",
                      small};
    EXPECT_THAT(failure_of(pipeline), AllOf(HasSubstr(name), HasSubstr("chunk-size or depth")));
  }
}

TEST_P(Faults, TheDeviceItselfRefusesTooMuch) {
  if (kSanitized) GTEST_SKIP() << "Sanitizers end a program that asks for this much";
  EXPECT_THROW(static_cast<void>(probe->allocate(Space::kDevice, std::size_t{1} << 50)),
               OutOfMemory);
  const Bytes input = random_floats(10);
  EXPECT_EQ(through(main_job(), input, 40), doubled(input));
}

TEST_P(Faults, AFailingSinkIsTheFirstError) {
  // With one buffer, the source has finished before the sink fails.
  for (const std::string count : {"1", "100"}) {
    Pipeline pipeline{"fakesrc sizetype=fixed sizemax=400000 filltype=zero num-buffers=" + count +
                          " ! " + main_job() +
                          " ! filesink location=/dev/full buffer-mode=unbuffered",
                      probe};
    EXPECT_THAT(failure_of(pipeline), HasSubstr("No space left"));
  }
}

TEST_P(Faults, ASinkThatFailsWithoutAWordIsStillAnError) {
  probe->delay("down", 20ms);
  Pipeline pipeline{"fakesrc sizetype=fixed filltype=zero num-buffers=1 ! " + main_job() +
                        " ! appsink name=sink emit-signals=true",
                    probe};
  g_signal_connect(pipeline["sink"], "new-sample",
                   G_CALLBACK(+[](GstElement*, gpointer) { return GST_FLOW_ERROR; }), nullptr);
  EXPECT_THAT(failure_of(pipeline), HasSubstr("reason error"));
}

TEST_P(Faults, AnUnlinkedOutputIsAnErrorThoughTheInputHasEnded) {
  probe->delay("down", 20ms);
  Pipeline pipeline{"fakesrc sizetype=fixed filltype=zero num-buffers=1 ! " + main_job(), probe};
  EXPECT_THAT(failure_of(pipeline), HasSubstr("not-linked"));
}

// These need a process of their own.
std::string scenario(const char* name) {
  const Ended child =
      run_program({std::filesystem::path{own_path()}.replace_filename("cudachunk-scenario"), name});
  EXPECT_EQ(child.status, 0) << child.errors;
  return child.output;
}

TEST(OwnProcess, AKernelFaultIsReportedAndThePipelineStops) {
  if (!has_gpu()) GTEST_SKIP() << "No GPU";
  EXPECT_THAT(scenario("fault"),
              AllOf(HasSubstr("illegal memory access"), HasSubstr("until the process restarts"),
                    HasSubstr("reached NULL")));
}

TEST(OwnProcess, TheApplicationMayUseCudaBeforeOrAfter) {
  if (!has_gpu()) GTEST_SKIP() << "No GPU";
  for (const char* name : {"application-first", "application-last"})
    EXPECT_EQ(scenario(name), "both work\n");
}

}  // namespace
}  // namespace cudachunk::test
