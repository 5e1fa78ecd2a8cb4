// Frames to and from nvcodec, with a stand-in for its library. stock_test.cpp has the real one.

#include <set>

#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/nvcodec/neighbour.hpp"
#include "plugins/format/caps.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Bridge);
CUDACHUNK_TEST_SUITE(OrderingWithNvcodec);

using Kind = StandInLibrary::Kind;

constexpr std::array kKinds{Kind::kStreams, Kind::kNoStreams, Kind::kPrivateContext};
constexpr auto kLate = 5ms;
constexpr const char* kFrames = "video/x-raw(memory:CUDAMemory)";
constexpr const char* kContext = "gst.cuda.context";

// A chain between two of nvcodec's elements, either of which may be absent.
class Between {
 public:
  Between(const std::shared_ptr<ProbeDevice>& probe, Kind kind, const Picture& picture,
          const char* from, const std::string& chain)
      : library{probe, kind},
        producer{library, probe, picture},
        consumer{library, probe, picture},
        rig{chain, probe, picture.caps(from), [this](GstBuffer* buffer) { receive(buffer); }},
        size_{picture.video.size},
        produces_{from == kCudaFeature} {}

  Between& with_pool() {
    consumer.propose_pool(rig.pipeline["sink"]);
    return *this;
  }

  void push(ByteView frames) {
    for (std::size_t at = 0; at < frames.size(); at += size_) {
      const ByteView frame = frames.subspan(at, size_);
      ASSERT_EQ(rig.source.push(produces_ ? producer.produce(frame) : buffer_of(frame)),
                GST_FLOW_OK)
          << rig.end();
    }
  }

  // Pushes one of nvcodec's frames, and keeps its memory as the producer's pool would.
  MemoryPtr lend(ByteView frame) {
    BufferPtr buffer = producer.produce(frame);
    MemoryPtr memory{gst_buffer_get_memory(buffer.get(), 0)};
    EXPECT_EQ(rig.source.push(std::move(buffer)), GST_FLOW_OK);
    return memory;
  }

  Bytes finish() {
    EXPECT_EQ(rig.end(), "");
    return memories.empty() ? on_host : consumer.consumed();
  }

  Bytes run(ByteView frames) {
    push(frames);
    return finish();
  }

  StandInLibrary library;
  Neighbour producer;
  Neighbour consumer;
  std::vector<GstMemory*> memories;  ///< Of nvcodec's frames, as they reached the sink.
  Bytes on_host;                     ///< The other frames.
  Rig rig;

 private:
  void receive(GstBuffer* buffer) {
    GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
    if (!library.site_of(memory)) {
      append_to(on_host)(buffer);
      return;
    }
    memories.push_back(memory);
    consumer.consume(buffer);
  }

  std::size_t size_;
  bool produces_;
};

bool comes_back(GstMemory* lent) {
  return eventually([&] { return GST_MINI_OBJECT_REFCOUNT_VALUE(lent) == 1; });
}

ContextPtr ask_for_context(GstPad* pad) {
  const QueryPtr query{gst_query_new_context(kContext)};
  GstContext* context = nullptr;
  if (gst_pad_peer_query(pad, query.get())) gst_query_parse_context(query.get(), &context);
  return ContextPtr{context != nullptr ? gst_context_ref(context) : nullptr};
}

gpointer object_in(GstContext* context) {
  return g_value_get_object(gst_structure_get_value(gst_context_get_structure(context), kContext));
}

TEST_P(Bridge, EveryStageTakesAndGivesFrames) {
  struct Case {
    const char* from;
    std::string chain;
    bool scales;
  };
  const std::string frames = std::string{" ! "} + kFrames;
  const std::vector<Case> cases{
      {kSystemFeature, "cudaupload" + frames, false},
      {kSystemFeature, "cudaupload" + frames + " ! cudadownload ! video/x-raw", false},
      {kSystemFeature, "cudaupload ! cudachunkscale" + frames, true},
      {kSystemFeature, "cudaupload" + frames + " ! cudachunkscale ! cudadownload", true},
      {kCudaFeature, "cudadownload ! video/x-raw", false},
      {kCudaFeature, "cudachunkscale ! cudadownload", true},
      {kCudaFeature, "cudachunkscale" + frames, true},
      {kCudaFeature, "cudaupload ! cudadownload ! video/x-raw", false},
      {kCudaFeature, "cudaupload ! video/x-raw(memory:CUDAChunk) ! cudadownload", false},
  };
  probe->jitter(1, 300us);
  for (const Picture& picture :
       {Picture{"I420", 37, 11}, {"NV12", 64, 8}, {"GBRA", 33, 5}, {"RGB", 9, 9}}) {
    const Bytes input = picture.random_frames(9);
    // video_test.cpp holds this path against GStreamer's own reading of each format.
    const Bytes doubled =
        through(main_job(), input, picture.video.size, picture.caps(kSystemFeature));
    for (const Kind kind : kKinds) {
      for (const auto& [from, chain, scales] : cases) {
        SCOPED_TRACE(picture.caps(from) + " ! " + chain + ", kind " + std::to_string(int(kind)));
        EXPECT_EQ(difference(Between{probe, kind, picture, from, chain}.with_pool().run(input),
                             scales ? doubled : input),
                  "");
      }
    }
  }
}

TEST_P(Bridge, AFrameCrossesEachWayWithoutACopyOrAHostWait) {
  const Picture picture{"RGBA", 64, 16};
  Between line{probe, Kind::kStreams, picture, kCudaFeature,
               std::string{"cudachunkscale name=scale factor=1 ! "} + kFrames};
  const Bytes input = picture.random_frames(3);
  probe->hold("nvcodec");
  line.with_pool().push(input);
  EXPECT_EQ(line.memories.size(), 3U);
  EXPECT_EQ(line.rig.pipeline.stat("scale", "chunks"), 0U);
  probe->release();
  EXPECT_EQ(difference(line.finish(), input), "");
  EXPECT_EQ(probe->count(Call::kCopy), 6U) << "Only the producer and the consumer may copy";
}

TEST_P(Bridge, FramesAreRecycled) {
  const Picture picture{"NV12", 64, 16};
  Between line{probe, Kind::kStreams, picture, kSystemFeature,
               std::string{"cudaupload ! "} + kFrames};
  const Bytes input = picture.random_frames(40);
  EXPECT_EQ(difference(line.with_pool().run(input), input), "");
  EXPECT_EQ(std::set(line.memories.begin(), line.memories.end()).size(), kDefaultDepth + 1U);
}

TEST_P(Bridge, AFrameGoesBackThoughNoFurtherOneComes) {
  const Picture picture{"RGBA", 64, 16};
  for (const char* chain : {"cudachunkscale", "cudadownload ! video/x-raw",
                            "cudaupload ! video/x-raw(memory:CUDAChunk)"}) {
    Between line{probe, Kind::kStreams, picture, kCudaFeature, chain};
    EXPECT_TRUE(comes_back(line.lend(picture.random_frames(1)).get())) << chain;
  }
}

TEST_P(Bridge, AStageDeclaresHowManyFramesItHolds) {
  Between line{probe, Kind::kStreams, {"NV12", 64, 16}, kCudaFeature, "cudachunkscale"};
  const CapsPtr caps{gst_pad_get_current_caps(line.rig.source.pad())};
  const QueryPtr query{gst_query_new_allocation(caps.get(), TRUE)};
  ASSERT_TRUE(gst_pad_peer_query(line.rig.source.pad(), query.get()));
  guint least = 0;
  gst_query_parse_nth_allocation_pool(query.get(), 0, nullptr, nullptr, &least, nullptr);
  EXPECT_EQ(least, kDefaultDepth + 1U);
}

TEST_P(Bridge, WhatNeedsNoCopyPassesUntouched) {
  const Picture picture{"I420", 64, 16};
  const StandInLibrary library{probe, Kind::kStreams};
  Neighbour producer{library, probe, picture};
  for (const auto& [from, chain] : {std::pair{kSystemFeature, "cudadownload qos=true"},
                                    {kSystemFeature, "cudaupload qos=true ! video/x-raw"},
                                    {kCudaFeature, "cudaupload ! cudadownload"}}) {
    Rig rig{chain, probe, picture.caps(from)};
    const Bytes frame = picture.random_frames(1);
    const BufferPtr input = from == kCudaFeature ? producer.produce(frame) : buffer_of(frame);
    rig.source.push(BufferPtr{gst_buffer_ref(input.get())});
    EXPECT_EQ(gst_buffer_peek_memory(rig.finish().at(0).get(), 0),
              gst_buffer_peek_memory(input.get(), 0))
        << chain;
  }
}

TEST_P(Bridge, TheOutputFollowsDownstreamWhilePlaying) {
  const Picture picture{"I420", 64, 16};
  const StandInLibrary library{probe, Kind::kStreams};
  Rig rig{"cudaupload max-delay=0 ! capsfilter name=filter ! cudadownload ! video/x-raw", probe,
          picture.caps(kSystemFeature)};
  const ObjectPtr<GstPad> pad{gst_element_get_static_pad(rig.pipeline["filter"], "src")};
  for (const char* feature : {kCudaFeature, kSystemFeature, kChunkFeature, kCudaFeature}) {
    gst_util_set_object_arg(G_OBJECT(rig.pipeline["filter"]), "caps",
                            picture.caps(feature).c_str());
    const Bytes input = picture.random_frames(7);
    ASSERT_EQ(rig.source.push(input, picture.video.size), GST_FLOW_OK) << feature;
    EXPECT_EQ(difference(bytes_of(rig.take(input.size())), input), "") << feature;
    EXPECT_TRUE(is_in(CapsPtr{gst_pad_get_current_caps(pad.get())}.get(), feature)) << feature;
  }
}

TEST_P(Bridge, TheSizeMayChangeAndAFlushMayCome) {
  const StandInLibrary library{probe, Kind::kStreams};
  probe->jitter(2, 300us);
  Rig rig{std::string{"cudaupload ! "} + kFrames + " ! cudachunkscale factor=1 ! " + kFrames +
              " ! cudadownload ! video/x-raw",
          probe, Picture{"NV12", 8, 8}.caps(kSystemFeature)};
  for (const Picture& picture : {Picture{"NV12", 64, 16}, {"NV12", 600, 30}, {"RGBA", 5, 5}}) {
    rig.source.set_caps(picture.caps(kSystemFeature));
    rig.source.push(picture.random_frames(7), picture.video.size);
    rig.source.flush();
    static_cast<void>(rig.take());
    const Bytes input = picture.random_frames(7);
    ASSERT_EQ(rig.source.push(input, picture.video.size), GST_FLOW_OK);
    EXPECT_EQ(difference(bytes_of(rig.take(input.size())), input), "");
  }
}

TEST_P(Bridge, AStageOffersItsContextBeforeItStartsUnlessTheApplicationHasOne) {
  const StandInLibrary library{probe, Kind::kPrivateContext};
  for (const char* chain : {"cudaupload", "cudachunkscale", "cudadownload"}) {
    Pipeline pipeline{std::string{"identity name=first ! "} + chain + " ! fakesink", probe};
    const Source decoder{pipeline["first"]};
    const ContextPtr offered = ask_for_context(decoder.pad());
    ASSERT_TRUE(offered) << chain;
    EXPECT_EQ(object_in(offered.get()), library.context_for(*probe).get());
    EXPECT_TRUE(pipeline.pop(GST_MESSAGE_HAVE_CONTEXT, 0));
  }

  const nvcodec::Site theirs = library.new_site();
  const ContextPtr context{gst_context_new(kContext, TRUE)};
  gst_structure_set(gst_context_writable_structure(context.get()), kContext, GST_TYPE_OBJECT,
                    theirs.context.get(), nullptr);
  Pipeline pipeline{"identity name=first ! cudachunkscale ! fakesink", probe};
  const GstBusSyncHandler give = [](GstBus*, GstMessage* message, gpointer data) {
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_NEED_CONTEXT) {
      gst_element_set_context(GST_ELEMENT(GST_MESSAGE_SRC(message)), GST_CONTEXT(data));
    }
    return GST_BUS_PASS;
  };
  gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline.get()), give, context.get(), nullptr);
  const Source decoder{pipeline["first"]};
  EXPECT_EQ(object_in(ask_for_context(decoder.pad()).get()), theirs.context.get());
}

TEST_P(Bridge, ABufferThatIsNotTheCapsFrameIsAnError) {
  const Picture picture{"RGBA", 200, 16};
  const StandInLibrary library{probe, Kind::kStreams};
  Rig ordinary{"cudachunkscale", probe, picture.caps(kCudaFeature)};
  ordinary.source.push(buffer_of(picture.random_frames(1)));
  EXPECT_THAT(ordinary.end(), HasSubstr("not one of nvcodec's frames"));

  const Picture small{"RGBA", 200, 8};
  Neighbour producer{library, probe, small};
  Rig short_of_rows{"cudachunkscale", probe, picture.caps(kCudaFeature)};
  short_of_rows.source.push(producer.produce(small.random_frames(1)));
  EXPECT_THAT(short_of_rows.end(), HasSubstr("does not hold the caps' 200x16 RGBA frame"));
}

TEST_P(OrderingWithNvcodec, AReadWaitsForALateProducer) {
  const Picture picture{"RGBA", 64, 16};
  probe->delay("nvcodec", kLate);
  for (const Kind kind : kKinds) {
    const Bytes input = picture.random_frames(3);
    EXPECT_EQ(
        difference(
            Between{probe, kind, picture, kCudaFeature, "cudadownload ! video/x-raw"}.run(input),
            input),
        "");
  }
}

TEST_P(OrderingWithNvcodec, AFrameIsHeldUntilALateReadHasEnded) {
  const Picture picture{"RGBA", 64, 16};
  probe->delay("scale", 10 * kLate);
  Between line{probe, Kind::kStreams, picture, kCudaFeature,
               "cudachunkscale name=scale factor=1 ! cudadownload"};
  const Bytes input = picture.random_frames(1);
  const MemoryPtr frame = line.lend(input);
  ASSERT_TRUE(comes_back(frame.get()));
  // As a decoder does, without asking any stream.
  const Bytes next = random_bytes(frame->size);
  probe->copy_now(StandInLibrary::data_of(frame.get()),
                  reinterpret_cast<const std::byte*>(next.data()), next.size());
  EXPECT_EQ(difference(line.finish(), input), "");
}

TEST_P(OrderingWithNvcodec, AConsumerWaitsForALateWrite) {
  const Picture picture{"RGBA", 64, 16};
  probe->delay("up", kLate);
  for (const Kind kind : kKinds) {
    // A consumer without a pool may be an application that knows nothing of streams.
    for (const bool pool : {true, false}) {
      Between line{probe, kind, picture, kSystemFeature,
                   std::string{"cudaupload name=up ! "} + kFrames};
      const Bytes input = picture.random_frames(7);
      EXPECT_EQ(difference((pool ? line.with_pool() : line).run(input), input), "");
    }
  }
}

TEST_P(OrderingWithNvcodec, AFrameIsNotReusedBeforeALateConsumerHasReadIt) {
  const Picture picture{"RGBA", 64, 16};
  probe->delay("nvcodec", 2 * kLate);
  for (const Kind kind : kKinds) {
    // After a tee the consumer's stream is unknown.
    for (const char* more : {"", " ! tee"}) {
      Between line{probe, kind, picture, kSystemFeature,
                   std::string{"cudaupload depth=1 ! "} + kFrames + more};
      const Bytes input = picture.random_frames(8);
      EXPECT_EQ(difference(line.with_pool().run(input), input), "") << more;
    }
  }
}

}  // namespace
}  // namespace cudachunk::test
