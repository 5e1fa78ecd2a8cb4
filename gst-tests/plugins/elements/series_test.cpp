// Runs, caps and times of the stages that keep history. Their arithmetic is checked against NumPy
// and SciPy, in python/test_series.py.

#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/npy_file.hpp"
#include "kernels/runtime/block_pool.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(SeriesStages);
CUDACHUNK_TEST_SUITE(OrderingInSeries);

using Floats = std::vector<float>;

constexpr const char* kAudio = "audio/x-raw,format=F32LE,rate=1000,channels=2,layout=interleaved";

std::string around(const std::string& chain) {
  return "cudaupload name=up max-delay=0 ! " + chain + " ! cudadownload name=down";
}

Floats floats_of(const std::vector<BufferPtr>& buffers) {
  return values_of<float>(bytes_of(buffers));
}

// Three buffers of 50 ms, from 1 s on.
void push_audio(Rig& rig) {
  for (GstClockTime start = 1000; start < 1150; start += 50) {
    BufferPtr buffer = buffer_of(bytes_of(Floats(100, 1)));
    buffer->pts = start * GST_MSECOND;
    buffer->duration = 50 * GST_MSECOND;
    rig.source.push(std::move(buffer));
  }
}

// The start and the duration of each, in ms.
std::vector<GstClockTime> spans_of(const std::vector<BufferPtr>& buffers) {
  std::vector<GstClockTime> spans;
  for (const auto& buffer : buffers)
    spans.insert(spans.end(), {buffer->pts / GST_MSECOND, buffer->duration / GST_MSECOND});
  return spans;
}

TEST_P(SeriesStages, HistoryCrossesChunksAndRepeatedCapsButNotAFlush) {
  const std::string caps = "tensor/strided,type=float32,dims=<0>";
  Rig rig{around("cudachunkfir taps=1,10,100"), probe, caps};
  rig.source.push(bytes_of(Floats{1, 2}), 4);
  rig.source.set_caps(caps);
  rig.source.push(bytes_of(Floats{3}), 4);
  EXPECT_THAT(floats_of(rig.take(12)), ElementsAre(1, 12, 123));
  rig.source.flush();
  rig.source.push(bytes_of(Floats{4, 5}), 4);
  EXPECT_THAT(floats_of(rig.finish()), ElementsAre(4, 45));
}

TEST_P(SeriesStages, AFlushDropsAShortGroupButOtherCapsAndAnErrorEndIt) {
  Rig rig{around("cudachunkreduce items=10"), probe, "tensor/strided,type=uint8,dims=<0>"};
  rig.source.push(Bytes{100}, 1);
  rig.source.flush();
  rig.source.push(Bytes{1, 2}, 1);
  rig.source.drain();
  rig.source.push(Bytes{3}, 1);
  rig.source.set_caps("tensor/strided,type=uint16,dims=<0>");
  rig.source.push(Bytes{7, 0, 8, 0, 9}, 5);
  EXPECT_THAT(rig.end(), HasSubstr("1 stray byte"));
  EXPECT_THAT(floats_of(rig.take()), ElementsAre(6, 15));
}

TEST_P(SeriesStages, ADecimatedRateAndItsTimesFollow) {
  Rig rig{around("cudachunkfir taps=1,1 decimate=4"), probe, kAudio};
  push_audio(rig);
  EXPECT_THAT(spans_of(rig.finish()), ElementsAre(1000, 52, 1052, 48, 1100, 52));
  EXPECT_THAT(rig.output_caps(), AllOf(HasSubstr("audio/x-raw"), HasSubstr("rate=(int)250,")));
}

TEST_P(SeriesStages, SpectraAndGroupsHaveTheTimeOfTheirFirstSample) {
  Rig spectra{around("cudachunkfft size=64 hop=20"), probe, kAudio};
  push_audio(spectra);
  EXPECT_THAT(spans_of(spectra.finish()), ElementsAre(1000, 40, 1040, 60));
  EXPECT_THAT(spectra.output_caps(), AllOf(HasSubstr("complex64"), HasSubstr("< 0, 2, 33 >")));

  Rig groups{around("cudachunkfft size=64 hop=20 ! cudachunkreduce op=rms items=3"), probe, kAudio};
  push_audio(groups);
  EXPECT_THAT(spans_of(groups.finish()), ElementsAre(1000, 60, 1060, 40));
}

TEST_P(SeriesStages, OutputsThatStartAfterAGapFollowItWithTheirOwnTime) {
  Rig rig{around("cudachunkfft size=16 hop=6"), probe, kAudio};
  for (const GstClockTime start : {0, 121}) {
    BufferPtr buffer = buffer_of(bytes_of(Floats(2 * 21, 1)));
    buffer->pts = start * GST_MSECOND;
    rig.source.push(std::move(buffer));
    if (start == 0) rig.source.push(gst_event_new_gap(21 * GST_MSECOND, 100 * GST_MSECOND));
  }
  EXPECT_THAT(spans_of(rig.finish()), ElementsAre(0, 6, 6, 118, 124, 6));
}

TEST_P(SeriesStages, PlanarAudioIsMixedAndAFreeSourceMakesTheRateThatFits) {
  const Scratch files;
  const std::string matrix =
      files.write("m.npy", npy_file("'<f4'", "(2, 1)", bytes_of(Floats{1, 10})));
  Rig rig{around("cudachunkmatmul matrix=" + matrix), probe,
          "audio/x-raw,format=U8,rate=8,channels=2,layout=non-interleaved"};
  rig.source.push(Bytes{129, 130, 131, 132, 133, 134}, 6);
  EXPECT_THAT(floats_of(rig.finish()), ElementsAre(41 / 128.0, 52 / 128.0, 63 / 128.0));
  EXPECT_THAT(rig.output_caps(), AllOf(HasSubstr("F32LE"), HasSubstr("channels=(int)1")));

  EXPECT_EQ(Pipeline("audiotestsrc num-buffers=2 ! " + around("cudachunkfir taps=1 decimate=3") +
                         " ! audio/x-raw,rate=16000 ! fakesink",
                     probe)
                .run(),
            "");
}

TEST_P(SeriesStages, ASteadyStreamAllocatesNothing) {
  Rig rig{around("cudachunkfir taps=1,2,3 decimate=2 ! cudachunkfft size=64 window=hann ! "
                 "cudachunkreduce items=4"),
          probe, "", [](GstBuffer*) {}};
  const auto push = [&] {
    for (int i = 0; i < 30; ++i) {
      rig.source.push(random_floats(1000), 4000);
      rig.source.drain();
    }
    return probe->count(Call::kAllocate);
  };
  push();
  // A pinned pool grows with the chunks that happen to overlap, so warming up includes a burst that
  // overlaps more than drained chunks can. Its blocks come back during the round after it.
  probe->hold("up");
  for (int i = 0; i < kDefaultDepth; ++i) rig.source.push(random_floats(1000), 4000);
  probe->release();
  const std::size_t warm = push();
  EXPECT_EQ(push(), warm);
}

TEST_P(OrderingInSeries, DelaysChangeNoBit) {
  const std::string chain = around(
      "cudachunkfir taps=1,2,3 decimate=2 ! cudachunkfft size=32 hop=8 ! cudachunkreduce items=5");
  const Bytes input = random_bytes(20000);
  const std::string caps = "tensor/strided,type=int16,dims=<0>";
  const Bytes expected = through(chain, input, input.size(), caps);
  probe->jitter(1, 1ms);
  EXPECT_EQ(difference(through(chain, input, 222, caps), expected), "");
}

}  // namespace
}  // namespace cudachunk::test
