// Queries and events at any moment of an element's life.

#include <gst/base/gstaggregator.h>
#include <gst/base/gstbasesink.h>

#include <future>
#include <thread>

#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/npy_file.hpp"
#include "gst-tests/support/onnx_file.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(States);

std::vector<GstQuery*> every_query(GstCaps* caps) {
  const auto custom = [](const char* name) {
    return gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(name));
  };
  return {gst_query_new_position(GST_FORMAT_BYTES),
          gst_query_new_duration(GST_FORMAT_BYTES),
          gst_query_new_latency(),
          gst_query_new_seeking(GST_FORMAT_BYTES),
          gst_query_new_segment(GST_FORMAT_TIME),
          gst_query_new_convert(GST_FORMAT_BYTES, 8, GST_FORMAT_TIME),
          gst_query_new_formats(),
          gst_query_new_buffering(GST_FORMAT_BYTES),
          gst_query_new_uri(),
          gst_query_new_allocation(caps, TRUE),
          gst_query_new_allocation(nullptr, FALSE),
          gst_query_new_scheduling(),
          gst_query_new_accept_caps(caps),
          gst_query_new_caps(nullptr),
          gst_query_new_caps(caps),
          gst_query_new_drain(),
          gst_query_new_context("gst.cuda.context"),
          gst_query_new_bitrate(),
          gst_query_new_selectable(),
          custom("cudachunk-cutting"),
          custom("cudachunk-local-rank"),
          custom("cudachunk-max-delay"),
          custom("unknown")};
}

std::vector<GstEvent*> every_event(GstCaps* caps) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  const auto custom = [](GstEventType type) {
    return gst_event_new_custom(type, gst_structure_new_empty("unknown"));
  };
  const ObjectPtr<GstStreamCollection> streams{gst_stream_collection_new(nullptr)};
  const MiniObjectPtr toc{GST_MINI_OBJECT(gst_toc_new(GST_TOC_SCOPE_GLOBAL))};
  const MessagePtr message{
      gst_message_new_application(nullptr, gst_structure_new_empty("unknown"))};
  GList selection{const_cast<char*>("stream"), nullptr, nullptr};
  return {gst_event_new_stream_start("states"),
          gst_event_new_caps(caps),
          gst_event_new_segment(&segment),
          Shard{}.to_event().release(),
          gst_event_new_stream_collection(streams.get()),
          gst_event_new_tag(gst_tag_list_new_empty()),
          gst_event_new_buffer_size(GST_FORMAT_BYTES, 0, 0, FALSE),
          gst_event_new_sink_message("name", message.get()),
          gst_event_new_toc(reinterpret_cast<GstToc*>(toc.get()), FALSE),
          gst_event_new_protection("system", buffer_of(Bytes(1)).get(), nullptr),
          gst_event_new_gap(0, 1),
          gst_event_new_instant_rate_change(1, GST_SEGMENT_FLAG_NONE),
          custom(GST_EVENT_CUSTOM_DOWNSTREAM),
          custom(GST_EVENT_CUSTOM_DOWNSTREAM_OOB),
          custom(GST_EVENT_CUSTOM_DOWNSTREAM_STICKY),
          gst_event_new_segment_done(GST_FORMAT_TIME, 0),
          gst_event_new_stream_group_done(1),
          gst_event_new_eos(),
          gst_event_new_flush_start(),
          gst_event_new_flush_stop(TRUE),
          gst_event_new_qos(GST_QOS_TYPE_OVERFLOW, 1, 0, 0),
          gst_event_new_seek(1, GST_FORMAT_BYTES, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, 0,
                             GST_SEEK_TYPE_NONE, -1),
          gst_event_new_navigation(gst_structure_new_empty("unknown")),
          gst_event_new_latency(0),
          gst_event_new_step(GST_FORMAT_BUFFERS, 1, 1, TRUE, FALSE),
          gst_event_new_reconfigure(),
          gst_event_new_toc_select("entry"),
          gst_event_new_select_streams(&selection),
          gst_event_new_instant_rate_sync_time(1, 0, 0),
          custom(GST_EVENT_CUSTOM_UPSTREAM)};
}

// Sends each of them that can travel towards the pad.
void send_everything(GstPad* pad, GstCaps* caps) {
  const bool downstream = GST_PAD_IS_SINK(pad);
  for (GstQuery* made : every_query(caps)) {
    const QueryPtr query{made};
    if (downstream ? GST_QUERY_IS_DOWNSTREAM(made) : GST_QUERY_IS_UPSTREAM(made))
      gst_pad_query(pad, made);
  }
  if (downstream) gst_pad_send_event(pad, gst_event_new_flush_stop(TRUE));  // Without a start.
  for (GstEvent* made : every_event(caps)) {
    EventPtr event{made};
    // A source takes these only in pull mode. Otherwise GStreamer itself drops its segment.
    const bool flushes = GST_EVENT_TYPE(made) == GST_EVENT_FLUSH_START ||
                         GST_EVENT_TYPE(made) == GST_EVENT_FLUSH_STOP;
    if (flushes && GST_PAD_PARENT(pad)->numsinkpads == 0) continue;
    // Nor does GstAggregator stop its task for them, unless they come down with a seek.
    if (flushes && !downstream && GST_IS_AGGREGATOR(GST_PAD_PARENT(pad))) continue;
    if (downstream ? GST_EVENT_IS_DOWNSTREAM(made) : GST_EVENT_IS_UPSTREAM(made))
      gst_pad_send_event(pad, event.release());
  }
}

// GstBaseSink fails an assertion on this event if a change of state has just taken its segment.
void keep_rate_changes_from(GstElement* sink) {
  const GstPadProbeCallback drop = [](GstPad*, GstPadProbeInfo* info, gpointer) {
    return GST_EVENT_TYPE(info->data) == GST_EVENT_INSTANT_RATE_CHANGE ? GST_PAD_PROBE_DROP
                                                                       : GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(GST_BASE_SINK_PAD(sink), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, drop, nullptr,
                    nullptr);
}

// A change of state may come between any two events, and GStreamer then warns of their order.
class AnyEventOrder : Immovable {
 public:
  AnyEventOrder() = default;
  ~AnyEventOrder() {
    g_log_remove_handler("GStreamer", handler_);
    g_log_set_always_fatal(earlier_);
  }

 private:
  GLogLevelFlags earlier_ = g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
  guint handler_ = g_log_set_handler(
      "GStreamer", G_LOG_LEVEL_WARNING,
      [](const gchar*, GLogLevelFlags, const gchar* text, gpointer) {
        EXPECT_THAT(text, HasSubstr("Sticky event misordering"));
      },
      nullptr);
};

struct Subject {
  std::string line;  // The element is "it".
  std::string caps;
};

std::vector<Subject> every_element(const Scratch& files) {
  const std::string tensor = "tensor/strided,type=float32,dims=<0>";
  const std::string chunks = "tensor/strided(memory:CUDAChunk),type=float32,dims=<0>";
  const std::string sink = " name=it ! fakesink name=sink async=false";
  const std::string matrix = files.write("m.npy", npy_file("'<f4'", "(1, 1)", Bytes(4)));
  return {
      {"cudachunkfilesrc location=" + files.write("in", Bytes(4000)) + sink, tensor},
      {"cudachunkupload" + sink, tensor},
      {"cudachunkscale" + sink, chunks},
      {"cudachunkmap expr=x" + sink, chunks},
      {"cudachunkzip expr=a+b" + sink, chunks},
      {"cudachunkkernel entry=k location=" + files.write("k.cu", "") + sink, chunks},
      {"cudachunktensor" + sink, "video/x-raw(memory:CUDAChunk),format=RGB,width=4,height=4"},
      {"cudachunkbatch" + sink, "video/x-raw(memory:CUDAChunk),format=RGB,width=4,height=4"},
      {"cudachunkvideosrc skip-errors=true uris=" + files.path("in") + sink, "video/x-raw"},
      {"cudachunkinfer model=" + files.write("m.onnx", onnx_file()) + sink,
       "tensor/strided(memory:CUDAChunk),type=float32,dims=<0,2>"},
      {"cudachunkfir taps=1" + sink, chunks},
      {"cudachunkresample up=2" + sink, chunks},
      {"cudachunkiir b=2" + sink, chunks},
      {"cudachunkmel" + sink, chunks},
      {"cudachunkselect expr=x" + sink, chunks},
      {"cudachunkconvolve sigma=1" + sink, chunks},
      {"cudachunkview index=2::3" + sink, chunks},
      {"cudachunkfft" + sink, chunks},
      {"cudachunkreduce" + sink, chunks},
      {"cudachunkmatmul matrix=" + matrix + sink, chunks},
      {"cudachunkdownload" + sink, chunks},
      {"fakesink async=false cudachunkfilesink name=it async=false location=" + files.path("out"),
       tensor}};
}

TEST_P(States, EveryElementTakesEveryQueryAndEventInEveryStateAndBetweenThem) {
  const Scratch files;
  const auto subjects = every_element(files);
  GList* features = gst_registry_get_feature_list_by_plugin(gst_registry_get(), "cudachunk");
  EXPECT_EQ(g_list_length(features), subjects.size() + 1) << "All elements, and the tracer";
  gst_plugin_feature_list_free(features);

  for (const auto& [line, text] : subjects) {
    SCOPED_TRACE(line);
    if (line.starts_with("cudachunkinfer") && !has_onnx_runtime()) continue;
    Pipeline pipeline{line, probe};
    GstElement* element = pipeline["it"];
    keep_rate_changes_from(GST_IS_BASE_SINK(element) ? element : pipeline["sink"]);
    for (int input = 0; input < 2 && gst_element_get_pad_template(element, "sink_%u") != nullptr;
         ++input)
      gst_object_unref(gst_element_request_pad_simple(element, "sink_%u"));
    const CapsPtr caps{gst_caps_from_string(text.c_str())};
    std::vector<GstPad*> pads;
    for (const GList* pad = element->pads; pad != nullptr; pad = pad->next)
      pads.push_back(GST_PAD(pad->data));
    const auto send_to_each = [&] {
      for (GstPad* pad : pads) send_everything(pad, caps.get());
    };
    for (const GstState state : {GST_STATE_NULL, GST_STATE_READY, GST_STATE_PLAYING}) {
      ASSERT_TRUE(pipeline.reach(state));
      send_to_each();
    }
    {
      ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
      const std::jthread sender{send_to_each};  // A paused sink holds it until the stop.
      std::this_thread::sleep_for(20ms);
      ASSERT_TRUE(pipeline.reach(GST_STATE_READY));
    }
    {
      const AnyEventOrder tolerant;
      std::vector<std::jthread> senders;
      senders.reserve(pads.size());
      for (GstPad* pad : pads) {
        senders.emplace_back([&, pad](const std::stop_token& stop) {
          for (; !stop.stop_requested(); std::this_thread::yield())
            send_everything(pad, caps.get());
        });
      }
      for (int round = 0; round < 40; ++round) {
        pipeline.set_state(round % 3 == 0 ? GST_STATE_PAUSED : GST_STATE_PLAYING);
        std::this_thread::sleep_for(round % 8 * 200us);
        EXPECT_TRUE(pipeline.reach(round % 2 == 0 ? GST_STATE_READY : GST_STATE_NULL));
      }
    }
    ASSERT_TRUE(pipeline.reach(GST_STATE_NULL));
    EXPECT_TRUE(pipeline.reach(GST_STATE_PLAYING));
    EXPECT_FALSE(pipeline.pop(GST_MESSAGE_ERROR, 0));
  }
}

// Keeps EOS from a pad for as long as it lives.
class EosBlock : Immovable {
 public:
  explicit EosBlock(GstPad* pad) : pad_{pad} {
    const GstPadProbeCallback at_eos = [](GstPad*, GstPadProbeInfo* info, gpointer) {
      return GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) == GST_EVENT_EOS
                 ? GST_PAD_PROBE_OK
                 : GST_PAD_PROBE_PASS;
    };
    id_ = gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BLOCK_DOWNSTREAM, at_eos, nullptr, nullptr);
  }
  ~EosBlock() { gst_pad_remove_probe(pad_, id_); }

 private:
  GstPad* pad_;
  gulong id_;
};

TEST_P(States, AnEosThatCrossesAPauseDoesNotEndTheRunAfterASeek) {
  const Scratch files;
  const Bytes input = random_floats(1000);
  const std::string source = "cudachunkfilesrc location=" + files.write("in", input) + " ! ";
  const std::string job = source + main_job("", "factor=1");
  for (const std::string& line :
       {job + " ! cudachunkfilesink", job + " ! filesink", source + "cudachunkfilesink"}) {
    Pipeline pipeline{line + " name=sink location=" + files.path("out"), probe};
    GstElement* sink = pipeline["sink"];
    GstPad* pad = GST_BASE_SINK_PAD(sink);
    std::optional<EosBlock> block{pad};
    ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
    ASSERT_TRUE(eventually([&] { return gst_pad_is_blocking(pad); }));

    // The pipeline has begun to pause, but the sink ends before its own turn comes.
    GST_STATE_LOCK(sink);
    auto paused = std::async(std::launch::async, [&] { return pipeline.reach(GST_STATE_PAUSED); });
    std::this_thread::sleep_for(20ms);
    block.reset();
    EXPECT_TRUE(eventually(
        [&] { return EventPtr{gst_pad_get_sticky_event(pad, GST_EVENT_EOS, 0)} != nullptr; }));
    GST_STATE_UNLOCK(sink);
    ASSERT_TRUE(paused.get());
    static_cast<void>(pipeline.pop(GST_MESSAGE_EOS, 0));  // If the pause came too late.

    block.emplace(pad);
    ASSERT_TRUE(
        gst_element_seek_simple(pipeline.get(), GST_FORMAT_BYTES, GST_SEEK_FLAG_FLUSH, 400));
    ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
    EXPECT_FALSE(pipeline.pop(GST_MESSAGE_EOS, 50 * GST_MSECOND)) << line;
    block.reset();
    ASSERT_EQ(pipeline.outcome(), "");
    EXPECT_EQ(difference(ByteView{files.read("out")}.last(3600), ByteView{input}.last(3600)), "");
  }
}

TEST_P(States, ARunThatWasStoppedLeavesNothingInTheNextFile) {
  const Scratch files;
  const Bytes input = random_floats(1000);
  Pipeline pipeline{"filesrc location=" + files.write("in", input) + " ! " + main_job() +
                        " ! cudachunkfilesink name=sink location=" + files.path("out"),
                    probe};
  {
    GstPad* pad = GST_BASE_SINK_PAD(pipeline["sink"]);
    const EosBlock block{pad};
    ASSERT_TRUE(pipeline.reach(GST_STATE_PLAYING));
    ASSERT_TRUE(eventually([&] { return gst_pad_is_blocking(pad); }));
    ASSERT_TRUE(pipeline.reach(GST_STATE_READY));
  }
  ASSERT_EQ(pipeline.run(), "");
  EXPECT_EQ(difference(files.read("out"), doubled(input)), "");
}

}  // namespace
}  // namespace cudachunk::test
