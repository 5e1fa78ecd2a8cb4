// What python/test_files.py cannot see: seeks, queries, memory, and the threads under sanitizers.

#include <filesystem>
#include <thread>

#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/npy_file.hpp"
#include "plugins/memory/memory.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Files);

bool seek(const Pipeline& pipeline, gint64 start, gint64 stop = -1) {
  return gst_element_seek(pipeline.get(), 1, GST_FORMAT_BYTES, GST_SEEK_FLAG_FLUSH,
                          GST_SEEK_TYPE_SET, start, GST_SEEK_TYPE_SET, stop) != FALSE;
}

TEST_P(Files, ReadsGoStraightIntoPinnedMemory) {
  const Scratch files;
  const Bytes input = random_floats(3 * kMiB);
  Pipeline pipeline{"cudachunkfilesrc name=src threads=4 location=" + files.write("in", input) +
                        " ! " + main_job() + " ! cudachunkfilesink location=" + files.path("out"),
                    probe};
  std::size_t pinned = 0;
  const ObjectPtr<GstPad> pad{gst_element_get_static_pad(pipeline["src"], "src")};
  const GstPadProbeCallback count = [](GstPad*, GstPadProbeInfo* info, gpointer bytes) {
    *static_cast<std::size_t*>(bytes) +=
        view_of(gst_buffer_peek_memory(gst_pad_probe_info_get_buffer(info), 0), Space::kPinned)
            .size;
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_BUFFER, count, &pinned, nullptr);
  EXPECT_EQ(pipeline.run(), "");
  EXPECT_EQ(pinned, input.size());
  EXPECT_EQ(difference(files.read("out"), doubled(input)), "");
}

TEST_P(Files, SeeksAndQueriesCountTheBytesOfTheShardInWholeItems) {
  const Scratch files;
  const Bytes input = random_floats(3 * kMiB);
  const ByteView shard = ByteView{input}.subspan(6 * kMiB);
  Pipeline pipeline{"cudachunkfilesrc name=src shard=1/2 location=" +
                        files.write("in.npy", npy_file("'<f4'", "(1048576, 3)", input)) + " ! " +
                        main_job() + " ! cudachunkfilesink location=" + files.path("out%d"),
                    probe};
  ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
  gint64 bytes = 0;
  EXPECT_TRUE(gst_element_query_duration(pipeline.get(), GST_FORMAT_BYTES, &bytes));
  EXPECT_EQ(bytes, shard.size());
  EXPECT_EQ(
      ask_local_rank(ObjectPtr<GstPad>{gst_element_get_static_pad(pipeline["up"], "sink")}.get()),
      1U);

  for (gint64 start = 0; start < 20; ++start) ASSERT_TRUE(seek(pipeline, start * 100000));
  ASSERT_TRUE(seek(pipeline, 125, 5000000));
  EXPECT_EQ(pipeline.run(), "");
  EXPECT_EQ(difference(files.read("out1"), doubled(shard.subspan(120, 4999992 - 120))), "");
  EXPECT_TRUE(gst_element_query_position(pipeline["src"], GST_FORMAT_BYTES, &bytes));
  EXPECT_EQ(bytes, 4999992);

  ASSERT_TRUE(seek(pipeline, 0));
  EXPECT_EQ(pipeline.outcome(), "");
  EXPECT_EQ(difference(files.read("out1"), doubled(shard)), "");
}

TEST_P(Files, MayStopAtAnyMomentAfterTheStart) {
  const Scratch files;
  Pipeline pipeline{"cudachunkfilesrc location=" + files.write("in", random_floats(1000)) +
                        " ! cudaupload name=up ! cudadownload ! fakesink",
                    probe};
  const ObjectPtr<GstPad> pad{gst_element_get_static_pad(pipeline["up"], "sink")};
  for (int round = 0; round < 500; ++round) {
    ASSERT_NE(pipeline.set_state(GST_STATE_PLAYING), GST_STATE_CHANGE_FAILURE);
    std::this_thread::sleep_for(round % 50 * 10us);
    ASSERT_TRUE(pipeline.reach(GST_STATE_READY));
    // What the source's thread sends if it is late.
    EXPECT_FALSE(gst_pad_query(pad.get(), QueryPtr{gst_query_new_allocation(nullptr, TRUE)}.get()));
  }
}

TEST_P(Files, ABranchThatReducesTheWholeStreamDoesNotHoldUpTheOthers) {
  const Scratch files;
  const Bytes input = bytes_of(std::vector<float>(100'000, 1));
  const std::string sum =
      " t. ! cudachunkreduce ! cudadownload ! cudachunkfilesink location=" + files.path("sum");
  const std::string copy = " t. ! cudadownload ! cudachunkfilesink location=" + files.path("copy");
  for (const std::string& branches : {sum + copy, copy + sum}) {
    Pipeline pipeline{"cudachunkfilesrc location=" + files.write("in", input) +
                          " ! cudaupload chunk-size=4000 ! tee name=t" + branches,
                      probe};
    pipeline.set_state(GST_STATE_PAUSED);
    ASSERT_TRUE(pipeline.pop(GST_MESSAGE_ASYNC_DONE));
    ASSERT_EQ(pipeline.run(), "");
    EXPECT_THAT(values_of<float>(files.read("sum")), ElementsAre(100'000));
    EXPECT_EQ(difference(files.read("copy"), input), "");
  }
}

TEST_P(Files, NorDoesOneThatIsLinkedLateOrWaitsInAnUploadOrAZip) {
  const Scratch files;
  const std::string raw = "filesrc blocksize=1000 location=" + files.write("in", Bytes(100'000));
  const std::string fork =
      " ! tee name=t ! cudachunkfilesink location=" + files.path("copy") + " t. ! ";
  for (const std::string& start :
       {raw + fork + "streamiddemux ! cudaupload ! cudachunkreduce",
        raw + fork + "cudaupload dims=5000",
        raw + " ! cudaupload dims=25000 ! z.sink_0 " + raw + " ! cudaupload max-delay=0" + fork +
            "identity ! cudachunkzip name=z expr=a+b"}) {
    EXPECT_EQ(
        Pipeline(start + " ! cudadownload ! cudachunkfilesink location=" + files.path("out"), probe)
            .run(),
        "")
        << start;
    EXPECT_FALSE(files.read("out").empty());
  }
}

TEST_P(Files, ProgressreportReachesAHundredPercent) {
  const Scratch files;
  Pipeline pipeline{
      "cudachunkfilesrc location=" + files.write("in", random_floats(1000)) +
          " ! cudaupload ! cudachunkreduce ! cudadownload ! progressreport silent=true ! fakesink",
      probe};
  pipeline.set_state(GST_STATE_PLAYING);
  int percent = -1;
  for (MessagePtr message; (message = pipeline.pop(GST_MESSAGE_ELEMENT | GST_MESSAGE_EOS)) &&
                           GST_MESSAGE_TYPE(message.get()) != GST_MESSAGE_EOS;) {
    gst_structure_get_int(gst_message_get_structure(message.get()), "percent", &percent);
  }
  EXPECT_EQ(percent, 100);
}

// An application that goes on after an error sees the EOS that the source sends.
TEST_P(Files, EosAfterAnErrorPublishesNothingEvenIfTheApplicationDropsItsMessages) {
  for (const bool drops : {false, true}) {
    const Scratch files;
    Pipeline pipeline{
        "audiotestsrc name=src is-live=true ! " + main_job() +
            " ! cudachunkfilesink name=sink location=" + files.write("out", "earlier"),
        probe};
    const ObjectPtr<GstBus> bus{gst_element_get_bus(pipeline.get())};
    if (drops) {
      const GstBusSyncHandler drop = [](GstBus*, GstMessage* message, gpointer) {
        gst_message_unref(message);
        return GST_BUS_DROP;
      };
      gst_bus_set_sync_handler(bus.get(), drop, nullptr, nullptr);
    }
    std::atomic<bool> ended{false};
    const ObjectPtr<GstPad> pad{gst_element_get_static_pad(pipeline["sink"], "sink")};
    const GstPadProbeCallback note = [](GstPad*, GstPadProbeInfo* info, gpointer flag) {
      if (GST_EVENT_TYPE(gst_pad_probe_info_get_event(info)) == GST_EVENT_EOS)
        *static_cast<std::atomic<bool>*>(flag) = true;
      return GST_PAD_PROBE_OK;
    };
    gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, note, &ended, nullptr);
    ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
    GST_ELEMENT_ERROR(pipeline["src"], RESOURCE, READ, (nullptr), (nullptr));
    gst_element_send_event(pipeline["src"], gst_event_new_eos());
    ASSERT_TRUE(eventually([&] { return ended.load(); }));
    GST_PAD_STREAM_LOCK(pad.get());  // The sink has dealt with the event.
    GST_PAD_STREAM_UNLOCK(pad.get());
    EXPECT_EQ(files.read("out").size(), 7U) << drops;
  }
}

}  // namespace
}  // namespace cudachunk::test
