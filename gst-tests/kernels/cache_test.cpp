#include "kernels/runtime/cache.hpp"

#include <thread>

#include "gst-tests/support/fixture.hpp"

namespace cudachunk::test {
namespace {

// Things are numbered as they are made, and note their end.
class Caching : public testing::Test {
 protected:
  std::shared_ptr<int> lend(const std::string& key, std::size_t bytes = 10) {
    return cache.lend<int>(key, [&] {
      const auto destroy = [this](const int* number) {
        destroyed.push_back(*number);
        delete number;
      };
      return Cache::Item{std::shared_ptr<int>{new int{++made}, destroy}, bytes};
    });
  }

  int made = 0;
  std::vector<int> destroyed;
  Cache cache{100, 3};
};

TEST_F(Caching, AThingHasOneUserAtATimeAndOnlyUnderItsKey) {
  auto first = lend("a");
  EXPECT_EQ(*lend("a"), 2);
  first.reset();
  EXPECT_EQ(*lend("b"), 3);
  EXPECT_EQ(*lend("a"), 1);
  EXPECT_THAT(destroyed, ElementsAre());
}

TEST_F(Caching, PastEitherBoundTheLongestIdleGoes) {
  for (const char* key : {"a", "b", "c", "a", "d"}) lend(key);
  EXPECT_THAT(destroyed, ElementsAre(2));
  lend("e", 90);
  EXPECT_THAT(destroyed, ElementsAre(2, 3, 1));
  lend("too large to keep", 101);
  EXPECT_THAT(destroyed, ElementsAre(2, 3, 1, 6));
  EXPECT_EQ(cache.clear(), 100U);
}

TEST_F(Caching, ClearingSparesWhatIsInUse) {
  const auto used = lend("a");
  lend("b", 7);
  EXPECT_EQ(cache.clear(), 7U);
  EXPECT_THAT(destroyed, ElementsAre(2));
  EXPECT_EQ(cache.clear(), 0U);
}

TEST_F(Caching, AFailureToMakeLeavesNothingBehind) {
  EXPECT_EQ(
      error_of([&] {
        static_cast<void>(cache.lend<int>("a", []() -> Cache::Item { throw DeviceError{"No"}; }));
      }),
      "No");
  EXPECT_EQ(*lend("a"), 1);
}

TEST(CachingOnThreads, NoTwoHaveTheSameThing) {
  Cache cache{100, 2};
  const auto use = [&](int mark) {
    for (int round = 0; round < 2000; ++round) {
      const auto thing =
          cache.lend<int>("a", [] { return Cache::Item{std::make_shared<int>(), 1}; });
      *thing = mark;
      if (round % 100 == 0) cache.clear();
      std::this_thread::yield();
      ASSERT_EQ(*thing, mark);
    }
  };
  const std::jthread one{use, 1};
  const std::jthread two{use, 2};
  use(3);
}

}  // namespace
}  // namespace cudachunk::test
