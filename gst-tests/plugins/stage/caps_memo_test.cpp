// Answers to caps queries are remembered, which must never show in what they say.

#include <thread>

#include "gst-tests/support/fixture.hpp"

namespace cudachunk::test {
namespace {

CapsPtr ask(GstElement* element, const char* pad_name, GstCaps* filter = nullptr) {
  const ObjectPtr<GstPad> pad{gst_element_get_static_pad(element, pad_name)};
  return CapsPtr{gst_pad_query_caps(pad.get(), filter)};
}

bool offers(GstElement* element, const char* pad_name, const char* caps) {
  return gst_caps_can_intersect(ask(element, pad_name).get(),
                                CapsPtr{gst_caps_from_string(caps)}.get()) != FALSE;
}

TEST(CapsMemo, ALaterPipelineGetsTheSameAnswerWithoutWorkingItOut) {
  const std::string line = "cudachunkupload ! cudachunkscale ! cudachunkdownload name=down";
  const auto answer = [&] { return ask(Pipeline{line}["down"], "src"); };
  static_cast<void>(answer());  // Earlier tests may have left the memo about to overflow.
  const CapsPtr first = answer();
  EXPECT_EQ(answer().get(), first.get());
}

TEST(CapsMemo, AnswersFollowTheProperties) {
  // A map that changes the type takes formats that the next element does not.
  const Pipeline pipeline{
      "cudachunkmap name=map ! capsfilter caps=\"video/x-raw(memory:CUDAChunk),format=RGB\""};
  for (int round = 0; round < 2; ++round) {
    g_object_set(pipeline["map"], "type", nullptr, nullptr);
    const CapsPtr plain = ask(pipeline["map"], "sink");
    g_object_set(pipeline["map"], "type", "float32", nullptr);
    EXPECT_FALSE(gst_caps_is_equal(plain.get(), ask(pipeline["map"], "sink").get()));
  }
}

TEST(CapsMemo, AFilterStaysItsOwners) {
  const Pipeline pipeline{"cudachunkupload name=up ! fakesink"};
  const CapsPtr filter{gst_caps_new_empty_simple("audio/x-raw")};
  for (const int rate : {8000, 48000}) {
    ASSERT_TRUE(gst_caps_is_writable(filter.get()));
    gst_caps_set_simple(filter.get(), "rate", G_TYPE_INT, rate, nullptr);
    const CapsPtr answer = ask(pipeline["up"], "sink", filter.get());
    int answered = 0;
    gst_structure_get_int(gst_caps_get_structure(answer.get(), 0), "rate", &answered);
    EXPECT_EQ(answered, rate);
  }
}

TEST(CapsMemo, APadMayBeReleasedWhileItIsAsked) {
  const Pipeline pipeline{"cudachunkupload ! cudachunkzip name=zip ! fakesink"};
  for (int round = 0; round < 200; ++round) {
    const ObjectPtr<GstPad> pad{gst_element_request_pad_simple(pipeline["zip"], "sink_%u")};
    std::atomic<bool> asking{false};
    const std::jthread asker{[&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); asking = true)
        EXPECT_FALSE(gst_caps_is_empty(CapsPtr{gst_pad_query_caps(pad.get(), nullptr)}.get()));
    }};
    while (!asking) std::this_thread::yield();
    gst_element_release_request_pad(pipeline["zip"], pad.get());
  }
}

TEST(CapsMemo, AnswersHoldWhenItOverflows) {
  const Pipeline pipeline{"cudachunkfir name=fir ! fakesink"};
  const CapsPtr first = ask(pipeline["fir"], "sink");
  for (int decimate = 2; decimate < 300; ++decimate) {
    g_object_set(pipeline["fir"], "decimate", decimate, nullptr);
    EXPECT_TRUE(offers(pipeline["fir"], "sink", "tensor/strided(memory:CUDAChunk)"));
  }
  g_object_set(pipeline["fir"], "decimate", 1, nullptr);
  const CapsPtr again = ask(pipeline["fir"], "sink");
  EXPECT_NE(again.get(), first.get());
  EXPECT_TRUE(gst_caps_is_strictly_equal(again.get(), first.get()));
}

}  // namespace
}  // namespace cudachunk::test
