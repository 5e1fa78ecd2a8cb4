// What python/test_functions.py cannot see: flushes, gaps, ordering, and the threads under
// sanitizers. A thread of C++ stands in for Python's.

#include "plugins/python/function.hpp"

#include <gst/cudachunk/cudachunk.h>

#include <future>
#include <thread>

#include "gst-tests/support/fixture.hpp"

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
INSTANTIATE_TEST_SUITE_P(, Functions, testing::Values(Backend::kHost, Backend::kCuda),
                         [](const auto& test) { return to_string(test.param); });

std::string around_function(const std::string& properties) {
  static const bool registered = gst_element_register(nullptr, "cudachunkfunction", GST_RANK_NONE,
                                                      element_type<python::Function>()) != FALSE;
  EXPECT_TRUE(registered);
  return "cudaupload chunk-size=400 ! cudachunkfunction name=f " + properties +
         " ! cudachunkscale ! cudadownload";
}

// Answers each call with its own input, after `before_answer`.
class Identity : Immovable {
 public:
  Identity(
      const Rig& rig, bool gives_away, std::function<void()> before_answer = [] {})
      : calls_{dynamic_cast<python::Function&>(Stage::of(rig.pipeline["f"])).calls()},
        thread_{[this, gives_away, before_answer = std::move(before_answer)] {
          while (const auto call = calls_.next()) {
            before_answer();
            answer(*call, gives_away);
          }
        }} {}
  ~Identity() { calls_.close(); }

 private:
  void answer(const python::Call& call, bool gives_away) {
    GstCudaChunkView* view = gst_cuda_chunk_borrow(call.buffer.get(), call.caps.get(), GST_MAP_READ,
                                                   call.stream, nullptr);
    calls_.answer(
        {python::Result{.shape = {view->shape, view->shape + view->n_dims},
                        .bytes = {static_cast<std::byte*>(view->data), view->size},
                        .on_host = call.gpu < 0,
                        .is_given_away = gives_away,
                        .owner = calls_.make_owner(
                            view->data, [view] { gst_cuda_chunk_hand_back(view, nullptr); })}});
    calls_.release_unused();
  }

  python::Calls& calls_;
  std::jthread thread_;
};

TEST_P(Functions, GroupsAndNeighboursLeaveTheStreamAsItWas) {
  const Bytes input = random_floats(5000);
  for (const char* properties :
       {"", "items=33", "items=250", "before=120 after=7", "items=9 before=1 after=300"}) {
    for (const bool gives_away : {false, true}) {
      Rig rig{around_function(properties), probe};
      const Identity function{rig, gives_away};
      rig.source.push(input, 1000);
      EXPECT_EQ(difference(bytes_of(rig.finish()), doubled(input)), "") << properties;
    }
  }
}

TEST_P(Functions, AFlushWaitsForNoCallAndDropsItsResult) {
  Rig rig{around_function("items=100"), probe};
  std::atomic<int> calls{0};
  std::promise<void> flushed;
  const Identity function{rig, true, [&] {
                            if (++calls == 1) flushed.get_future().wait();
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
  const Identity function{rig, true};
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

}  // namespace
}  // namespace cudachunk::test
