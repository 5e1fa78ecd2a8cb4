// What python/test_functions.py cannot see: flushes, gaps, ordering, and the threads under
// sanitizers. A thread of C++ stands in for Python's.

#include "plugins/python/function.hpp"

#include <gst/cudachunk/cudachunk.h>

#include <future>
#include <thread>

#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/ordering.hpp"
#include "plugins/python/arrays.hpp"

namespace cudachunk::test {
namespace {

class Functions : public OnEachBackend {
  // The watcher lets go of the last results, which may be after the stop.
  void TearDown() override {
    if (probe) {
      EXPECT_TRUE(eventually([&] { return probe->usage(Space::kDevice).now == 0; }));
    }
    OnEachBackend::TearDown();
  }
};
CUDACHUNK_ON_EACH_BACKEND(Functions);

std::string function_stage(const std::string& properties = "") {
  static const bool registered = gst_element_register(nullptr, "cudachunkfunction", GST_RANK_NONE,
                                                      element_type<python::Function>()) != FALSE;
  EXPECT_TRUE(registered);
  return "cudachunkfunction name=f " + properties;
}

std::string around_function(const std::string& properties) {
  return "cudaupload chunk-size=400 ! " + function_stage(properties) +
         " ! cudachunkscale ! cudadownload";
}

using Body = std::function<python::Answer(const python::Call&, python::Calls&)>;

// Answers each call of the stage "f".
class StandIn : Immovable {
 public:
  StandIn(const Rig& rig, Body body)
      : calls_{dynamic_cast<python::Function&>(Stage::of(rig.pipeline["f"])).calls()},
        thread_{[this, body = std::move(body)] {
          while (const auto call = calls_.next()) {
            calls_.answer(body(*call, calls_));
            calls_.release_unused();
          }
        }} {}
  ~StandIn() { calls_.close(); }

 private:
  python::Calls& calls_;
  std::jthread thread_;
};

// As DLPack lends it, which cannot know whether the function will write.
GstCudaChunkView* borrow(const python::Call& call) {
  return gst_cuda_chunk_borrow(call.buffer.get(), call.caps.get(), GST_MAP_READ, call.stream,
                               nullptr);
}

Body identity(bool gives_away) {
  return [=](const python::Call& call, python::Calls& calls) -> python::Answer {
    GstCudaChunkView* view = borrow(call);
    return {python::Result{.shape = {view->shape, view->shape + view->n_dims},
                           .bytes = {static_cast<std::byte*>(view->data), view->size},
                           .on_host = call.gpu < 0,
                           .is_given_away = gives_away,
                           .owner = calls.make_owner(
                               view->data, [view] { gst_cuda_chunk_hand_back(view, nullptr); })}};
  };
}

python::Answer copy_on_host(const python::Call& call, python::Calls& /*calls*/) {
  const auto copy = std::make_shared<Bytes>(bytes_of(call.buffer.get()));
  return {python::Result{.shape = {copy->size() / sizeof(float)},
                         .bytes = std::as_writable_bytes(std::span{*copy}),
                         .on_host = true,
                         .owner = copy}};
}

TEST_P(Functions, GroupsAndNeighboursLeaveTheStreamAsItWas) {
  const Bytes input = random_floats(5000);
  for (const char* properties :
       {"", "items=33", "items=250", "before=120 after=7", "items=9 before=1 after=300"}) {
    for (const bool gives_away : {false, true}) {
      Rig rig{around_function(properties), probe};
      const StandIn function{rig, identity(gives_away)};
      rig.source.push(input, 1000);
      EXPECT_EQ(difference(bytes_of(rig.finish()), doubled(input)), "") << properties;
    }
  }
}

TEST_P(Functions, AFlushWaitsForNoCallAndDropsItsResult) {
  Rig rig{around_function("items=100"), probe};
  std::atomic<int> calls{0};
  std::promise<void> flushed;
  const StandIn function{rig, [&](const python::Call& call, python::Calls& stage) {
                           if (++calls == 1) flushed.get_future().wait();
                           return identity(true)(call, stage);
                         }};
  auto pushed =
      std::async(std::launch::async, [&] { return rig.source.push(random_floats(150), 600); });
  ASSERT_TRUE(eventually([&] { return calls == 1; }));
  rig.source.push(gst_event_new_flush_start());
  pushed.wait();
  rig.source.flush();
  flushed.set_value();
  const Bytes input = random_floats(130);
  rig.source.push(input, 600);
  EXPECT_EQ(difference(bytes_of(rig.finish()), doubled(input)), "");
}

TEST_P(Functions, AGapFollowsTheItemsBeforeIt) {
  Rig rig{around_function("items=100"), probe};
  const StandIn function{rig, identity(true)};
  struct Seen {
    Rig& rig;
    std::atomic<std::size_t> bytes_before_gap{0};
  } seen{rig};
  const ObjectPtr<GstPad> pad{gst_element_get_static_pad(rig.pipeline["sink"], "sink")};
  const GstPadProbeCallback note = [](GstPad*, GstPadProbeInfo* info, gpointer data) {
    auto& so_far = *static_cast<Seen*>(data);
    if (GST_EVENT_TYPE(gst_pad_probe_info_get_event(info)) == GST_EVENT_GAP)
      so_far.bytes_before_gap = so_far.rig.arrived();
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, note, &seen, nullptr);
  rig.source.push(random_floats(150), 600);
  rig.source.push(gst_event_new_gap(GST_SECOND, GST_SECOND));
  rig.source.push(random_floats(150), 600);
  EXPECT_EQ(rig.end(), "");
  EXPECT_EQ(seen.bytes_before_gap, 200 * sizeof(float));
}

// As in stage/ordering_test.cpp, each holds one stream back, so that a missing wait gives wrong
// data.
class OrderingOfFunctions : public Functions {};
CUDACHUNK_ON_EACH_BACKEND(OrderingOfFunctions);

std::string upload() { return std::string{"cudaupload name=up "} + kUpload + " ! "; }

TEST_P(OrderingOfFunctions, ItsInputAndItsResultWaitForALateUpload) {
  probe->delay("up", kLate);
  // A chunk is given as it is, joined with its neighbours, or copied because a sink keeps it.
  for (const std::string& stage : {function_stage(), function_stage("before=9 after=9"),
                                   "tee name=t ! fakesink async=false t. ! " + function_stage()}) {
    Rig rig{upload() + stage + " ! cudachunkscale ! cudadownload", probe};
    const StandIn function{rig, identity(true)};
    const Bytes input = chunks(4);
    rig.source.push(input, kChunk);
    EXPECT_EQ(difference(bytes_of(rig.finish()), doubled(input)), "") << stage;
  }
}

TEST_P(OrderingOfFunctions, OneThatWorksInPlaceWaitsForALateBranch) {
  probe->delay("late", kLate);
  // The first branch has let go by the time the second runs, so the function gets no copy.
  Rig rig{upload() +
              "tee name=t ! cudadownload name=late ! fakesink name=plain async=false "
              "t. ! queue ! identity sleep-time=2000 ! " +
              function_stage(),
          probe};
  const StandIn function{rig, [&](const python::Call& call, python::Calls&) {
                           GstCudaChunkView* view = borrow(call);
                           auto* data = static_cast<std::byte*>(view->data);
                           if (on_gpu()) {
                             probe->borrow_stream(call.stream)->zero(data, view->size);
                           } else {
                             std::fill_n(data, view->size, std::byte{});
                           }
                           gst_cuda_chunk_hand_back(view, nullptr);
                           return python::Answer{};
                         }};
  Bytes plain;
  rig.pipeline.on_buffer("plain", append_to(plain));
  const Bytes input = chunks(6);
  rig.source.push(input, kChunk);
  ASSERT_EQ(rig.end(), "");
  EXPECT_EQ(difference(plain, input), "");
}

TEST_P(OrderingOfFunctions, AResultFromTheHostDoesNotOverwriteWhatALateStageReads) {
  probe->delay("late", 10 * kLate);
  Rig rig{upload() + function_stage() + " ! cudadownload name=late", probe};
  const StandIn function{rig, copy_on_host};
  drop_later_chunks(rig.pipeline["late"]);
  const Bytes input = chunks(8);
  rig.source.push(input, kChunk);
  EXPECT_EQ(difference(bytes_of(rig.finish()), ByteView{input}.first(kChunk)), "");
}

TEST_P(OrderingOfFunctions, AnArrayIsJoinedAfterTheWritersOfItsPartsAndOfItself) {
  Rig parts{"cudaupload name=parts chunk-size=262144", probe};
  Rig whole{"cudaupload name=whole chunk-size=524288", probe};
  for (const std::string late : {"parts", "whole"}) {
    probe->delay(late, 5 * kLate);
    const Bytes input = chunks(2);
    whole.source.push(chunks(2), input.size());
    parts.source.push(input, kChunk);
    const auto from = parts.take(input.size());
    const auto to = whole.take(input.size());
    python::join(to.at(0).get(), 0, std::array{from.at(0).get(), from.at(1).get()});
    EXPECT_EQ(difference(bytes_of(to), input), "") << late;
    probe->delay(late, 0ms);
  }
}

}  // namespace
}  // namespace cudachunk::test
