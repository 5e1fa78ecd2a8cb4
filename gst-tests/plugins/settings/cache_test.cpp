#include <filesystem>
#include <future>

#include "gst-tests/support/fixture.hpp"
#include "plugins/settings/kernel_cache.hpp"

namespace cudachunk::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kVariable = "GST_CUDACHUNK_CACHE";

class Cache : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_nvrtc()) GTEST_SKIP() << "No NVRTC";
    use(files.path("."));
  }
  void TearDown() override { use(earlier_); }

  static void use(const std::string& folder) { g_setenv(kVariable, folder.c_str(), TRUE); }

  static jit::Source source(int value, int architecture = 90) {
    return {.file = {"k.cu", "__global__ void k(int* p) { int unused; *p = " +
                                 std::to_string(value) + "; }"},
            .entries = {"k"},
            .architecture = architecture};
  }

  static bool compiles(const jit::Source& source, const jit::Binary& expected) {
    const std::size_t before = jit::compilations();
    EXPECT_TRUE(compile_cached(source) == expected);
    return jit::compilations() != before;
  }

  [[nodiscard]] std::vector<fs::path> entries() const {
    return {fs::directory_iterator{files.path(".")}, {}};
  }

  Scratch files;

 private:
  std::string earlier_ = g_getenv(kVariable);
};

TEST_F(Cache, ASecondStartCompilesNothingUnlessSomethingDiffers) {
  const jit::Binary binary = jit::compile(source(1));
  ASSERT_THAT(binary.warnings, HasSubstr("unused"));
  EXPECT_TRUE(compiles(source(1), binary));
  EXPECT_FALSE(compiles(source(1), binary));
  EXPECT_TRUE(compiles(source(2), jit::compile(source(2))));
  EXPECT_TRUE(compiles(source(1, 80), jit::compile(source(1, 80))));
}

TEST_F(Cache, ADamagedEntryIsReplaced) {
  const jit::Binary binary = compile_cached(source(1));
  const std::string name = entries().at(0).filename();
  const Bytes whole = files.read(name);
  Bytes flipped = whole;
  flipped[flipped.size() / 2] ^= 1;
  static_cast<void>(compile_cached(source(2)));
  const auto both = entries();
  const Bytes another = files.read(both.at(both[0].filename() == name ? 1 : 0).filename());
  for (const Bytes& damaged : {Bytes{}, Bytes(whole.begin(), whole.end() - 1), flipped, another}) {
    files.write(name, damaged);
    EXPECT_TRUE(compiles(source(1), binary));
    EXPECT_FALSE(compiles(source(1), binary));
  }
}

TEST_F(Cache, WritersMayRace) {
  const jit::Binary binary = jit::compile(source(1));
  std::vector<std::future<jit::Binary>> writers(8);
  for (auto& writer : writers) writer = std::async(std::launch::async, compile_cached, source(1));
  for (auto& writer : writers) EXPECT_TRUE(writer.get() == binary);
  EXPECT_EQ(entries().size(), 1U);
  EXPECT_FALSE(compiles(source(1), binary));
}

TEST_F(Cache, ItMayBeOffOrUnwritable) {
  const jit::Binary binary = jit::compile(source(1));
  for (const std::string& folder : {std::string{}, files.write("a file", "") + "/below"}) {
    use(folder);
    EXPECT_TRUE(compiles(source(1), binary));
    EXPECT_TRUE(compiles(source(1), binary));
  }
}

TEST_F(Cache, TheOldestEntriesGoAndOtherFilesStay) {
  files.write("notes.kernel", "mine");
  for (int n = 0; n < 520; ++n) {
    const auto file = files.write(std::string(60, 'a') + std::to_string(1000 + n) + ".kernel", "");
    fs::last_write_time(file, fs::last_write_time(file) - 1h);
  }
  const jit::Binary binary = compile_cached(source(1));
  EXPECT_EQ(entries().size(), 513U);
  EXPECT_TRUE(fs::exists(files.path("notes.kernel")));
  EXPECT_FALSE(compiles(source(1), binary));
}

}  // namespace
}  // namespace cudachunk::test
