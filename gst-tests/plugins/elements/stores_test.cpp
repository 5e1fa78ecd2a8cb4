// What the tests of stores in Python cannot see: memory, and the threads under sanitizers.

#include <filesystem>

#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/npy_file.hpp"
#include "kernels/unpack/nvcomp.hpp"

namespace cudachunk::test {
namespace {

class Stores : public OnEachBackend {
 protected:
  void SetUp() override {
    OnEachBackend::SetUp();
    if (IsSkipped()) return;
    if (CUDACHUNK_HAVE_HDF5 + CUDACHUNK_HAVE_ZSTD + CUDACHUNK_HAVE_ISAL != 3)
      GTEST_SKIP() << "A library is missing";
    if (const std::string error = error_of([&] { store::require_nvcomp(*probe); }); !error.empty())
      GTEST_SKIP() << error;
    files.write("in.npy", npy_file("'<f4'", "(1500, 1000)", input));
  }

  [[nodiscard]] std::string copy(const std::string& source, const std::string& sink) const {
    return Pipeline{"cudachunkfilesrc location=" + files.path(source) +
                    " ! cudachunkfilesink location=" + files.path(sink)}
        .run();
  }

  Scratch files;
  Bytes input = random_floats(1500000);
};

CUDACHUNK_ON_EACH_BACKEND(Stores);

TEST_P(Stores, ComeBackWholeAfterManySeeks) {
  ASSERT_EQ(copy("in.npy", "in.h5 compression=zstd"), "");
  for (const char* shard : {"2/3", "0/3", "1/3"})
    ASSERT_EQ(copy(std::string{"in.npy shard="} + shard, "in.zarr"), "");
  for (const char* source :
       {"in.h5 unpack=host", "in.h5 unpack=gpu", "in.zarr unpack=host", "in.zarr unpack=gpu"}) {
    Pipeline pipeline{"cudachunkfilesrc threads=4 location=" + files.path(source) + " ! " +
                          main_job("chunk-size=20000") +
                          " ! cudachunkfilesink location=" + files.path("out"),
                      probe};
    ASSERT_TRUE(pipeline.reach(GST_STATE_PAUSED));
    for (gint64 item = 1400; item > 0; item -= 279)
      ASSERT_TRUE(gst_element_seek_simple(pipeline.get(), GST_FORMAT_BYTES, GST_SEEK_FLAG_FLUSH,
                                          item * 4000));
    EXPECT_EQ(pipeline.run(), "");
    EXPECT_EQ(difference(files.read("out"), doubled(ByteView{input}.subspan(5 * 4000))), "")
        << source;
  }
}

TEST_P(Stores, AFailureLetsGoOfAllMemory) {
  ASSERT_EQ(copy("in.npy", "in.zarr"), "");
  std::filesystem::resize_file(files.path("in.zarr/c/3/0"), 999);
  Pipeline pipeline{"cudachunkfilesrc unpack=gpu location=" + files.path("in.zarr") + " ! " +
                        main_job("chunk-size=20000") +
                        " ! cudachunkfilesink location=" + files.path("out.h5"),
                    probe};
  EXPECT_THAT(pipeline.run(), HasSubstr("fails its CRC-32C"));
  EXPECT_FALSE(std::filesystem::exists(files.path("out.h5")));
}

}  // namespace
}  // namespace cudachunk::test
