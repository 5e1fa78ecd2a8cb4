#include <future>
#include <thread>

#include "gst-tests/support/device/stall.hpp"
#include "gst-tests/support/fixture.hpp"
#include "kernels/runtime/block_pool.hpp"
#include "kernels/runtime/host/copy_threads.hpp"
#include "kernels/runtime/host/processors.hpp"
#include "kernels/runtime/lane.hpp"

namespace cudachunk::test {
namespace {

CUDACHUNK_TEST_SUITE(Runtime);

TEST_P(Runtime, AWaitForAHeldFenceCanBeInterrupted) {
  FencedStream stream{probe, "held"};
  probe->hold("held");
  stall(stream.stream(), {});
  const Fence fence = stream.mark();
  Interrupt interrupt;
  const std::jthread flusher{[&] { interrupt.raise(); }};
  EXPECT_FALSE(fence.wait(interrupt));
  EXPECT_FALSE(fence.reached());
  probe->release();
  fence.wait();
  EXPECT_TRUE(fence.reached());
}

TEST_P(Runtime, FencesRecycleTheirEvents) {
  FencedStream stream{probe, "test"};
  for (int i = 0; i < 100; ++i) stream.mark().wait();
  EXPECT_EQ(probe->count(Call::kMakeEvent), 1U);
}

TEST_P(Runtime, AFenceAnswersForThoseBeforeItButNotAfter) {
  FencedStream first{probe, "first"};
  FencedStream second{probe, "second"};
  FencedStream held{probe, "held"};
  const Fence earlier = first.mark();
  const Fence unrelated = second.mark();
  second.wait(earlier);
  const Fence later = second.mark();
  probe->hold("held");
  stall(held.stream(), {});
  const Fence late = held.mark();
  second.wait(late);
  const Fence last = second.mark();

  later.wait();
  EXPECT_TRUE(earlier.reached());
  EXPECT_EQ(probe->count(Call::kQuery), 1U);
  EXPECT_TRUE(unrelated.reached());
  EXPECT_FALSE(late.reached());
  EXPECT_FALSE(last.reached());
  probe->release();
}

TEST_P(Runtime, ALaneKeepsLittleWhileOneReleaseStalls) {
  Lane lane{probe, {}, Engine::kCopy, std::make_shared<Progress>(nullptr)};
  const auto submit = [&](std::shared_ptr<const void> keep) {
    lane.submit({.keep = std::move(keep)}, [](Stream&) {}).wait();
    lane.stream().finish();
  };
  std::promise<void> stalled;
  std::promise<void> resume;
  submit({&stalled, [&](const void*) {
            stalled.set_value();
            resume.get_future().wait();
          }});
  const std::jthread releaser{[&] { lane.retire(); }};
  stalled.get_future().wait();
  const auto kept = std::make_shared<int>();
  for (int chunk = 0; chunk < 20; ++chunk) {
    submit(kept);
    lane.retire();
  }
  EXPECT_EQ(kept.use_count(), 1 + 2);
  resume.set_value();
}

TEST_P(Runtime, DeviceBlocksRotateThroughOneMoreThanTheDepth) {
  BlockPool pool{{probe, 2}, Space::kDevice};
  std::vector<std::byte*> seen(6);
  for (std::byte*& data : seen) data = pool.acquire(1000)->data();
  EXPECT_EQ(probe->count(Call::kAllocate), 3U);
  EXPECT_THAT(seen, ElementsAre(seen[0], seen[1], seen[2], seen[0], seen[1], seen[2]));
}

TEST_P(Runtime, APoolLetsGoOfSizesNoLongerAskedFor) {
  BlockPool pool{{probe, 1}, Space::kDevice};
  for (std::size_t size = 4 * kMiB; size < 32 * kMiB; size += kMiB)
    static_cast<void>(pool.acquire(size));
  EXPECT_LE(probe->usage(Space::kDevice).peak, (64 + 2 * 32) * kMiB);
}

TEST_P(Runtime, APoolSettlesThoughSizesVary) {
  BlockPool pool{{probe, 4}, Space::kDevice};
  const auto round = [&] {
    for (std::size_t i = 0; i < 100; ++i) static_cast<void>(pool.acquire((i * 7 % 24 + 1) * kMiB));
    return probe->count(Call::kAllocate);
  };
  const std::size_t warm = round();
  EXPECT_EQ(round(), warm);
}

TEST_P(Runtime, APoolGivesUpIdleBlocksBeforeRunningOut) {
  probe->limit(Space::kPinned, 5 * kMiB);
  BlockPool pool{{probe, 1}, Space::kPinned};
  static_cast<void>(pool.acquire(2 * kMiB));
  const BlockPtr large = pool.acquire(4 * kMiB);
  EXPECT_THROW(static_cast<void>(pool.acquire(2 * kMiB)), OutOfMemory);
}

TEST(CopyCrewTest, CopiesUnevenRangesForSeveralCallersAtOnce) {
  CopyThreads threads{3};
  const auto caller = [&] {
    for (const std::size_t step : {std::size_t{1001}, 300 * kKiB + 1, 3 * kMiB}) {
      Bytes expected = random_bytes(3 * kMiB);
      Bytes actual = random_bytes(expected.size());
      auto* to = std::as_writable_bytes(std::span{actual}).data();
      std::vector<HostCopy> copies{{to, nullptr, 77}};
      for (std::size_t at = 77; at < actual.size(); at += step) {
        copies.push_back({to + at, std::as_bytes(std::span{expected}).data() + at,
                          std::min(step, actual.size() - at)});
      }
      CopyThreads::Batch{threads, copies}.finish();
      std::fill_n(expected.begin(), 77, 0);
      EXPECT_EQ(difference(actual, expected), "");
    }
  };
  const std::jthread other{caller};
  caller();
}

TEST(CopyCrewTest, CopiesWhileSomeHelpersPauseAndAfterwards) {
  const auto threads = std::make_shared<CopyThreads>(4);
  std::optional<CopyThreads::Pause> pause{std::in_place, threads, 100};
  for (int round = 0; round < 2; ++round, pause.reset()) {
    const Bytes expected = random_bytes(3 * kMiB);
    Bytes actual(expected.size());
    CopyThreads::Batch{*threads,
                       {{std::as_writable_bytes(std::span{actual}).data(),
                         std::as_bytes(std::span{expected}).data(), actual.size()}}}
        .finish();
    EXPECT_EQ(difference(actual, expected), "");
  }
}

TEST(Processors, TheTightestQuotaAmongAncestorsCounts) {
  const Scratch root;
  root.write("proc/self/cgroup", "0::/outer/inner\n");
  root.write("sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_quota(root.path("")), std::nullopt);
  root.write("sys/fs/cgroup/outer/cpu.max", "250000 100000\n");
  root.write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(cgroup_quota(root.path("")), 2.5);
}

TEST(Processors, ReadsVersionOneQuotas) {
  const Scratch root;
  root.write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cgroup_quota(root.path("")), 3.0);
}

}  // namespace
}  // namespace cudachunk::test
