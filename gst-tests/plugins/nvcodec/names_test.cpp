// Who gets the names cudaupload and cudadownload: against a stand-in, and against stock nvcodec
// where it has elements.

#include <filesystem>

#include "config.hpp"
#include "gst-tests/support/child.hpp"
#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/nvcodec/stock.hpp"
#include "plugins/nvcodec/library.hpp"

namespace cudachunk::test {
namespace {

namespace fs = std::filesystem;

// Our plugins and a rival, in folders and with a registry cache of their own.
class Installation {
 public:
  Installation(const fs::path& rival, bool ours_first) : ours_first_{ours_first} {
    for (const char* name : {"coreelements", "audiotestsrc", "cudachunk"})
      add("base", plugin_file(name));
    fs::create_directories(files_.path("ours"));
    fs::create_directories(files_.path("rival"));
    fs::copy_file(rival, rival_file());
  }

  [[nodiscard]] fs::path rival_file() const { return files_.path("rival/libgstnvcodec.so"); }
  [[nodiscard]] fs::path names_file() const { return files_.path("ours/libgstcudachunknames.so"); }
  void install() const { fs::copy_file(plugin_file("cudachunknames"), names_file()); }

  static void update(const fs::path& file) {
    fs::last_write_time(file, fs::last_write_time(file) + 1h);
  }

  [[nodiscard]] std::vector<std::string> environment() const {
    // The copies no longer lie beside the libraries that they need.
    const char* more = g_getenv("LD_LIBRARY_PATH");
    const std::string libraries = plugin_file("cudachunk").parent_path().string() + ':' +
                                  nvcodec::core_folder() +
                                  (more != nullptr ? ':' + std::string{more} : "");
    return {"env",
            "-u",
            "GST_PLUGIN_PATH_1_0",
            "-u",
            "GST_PLUGIN_SYSTEM_PATH_1_0",
            "LD_LIBRARY_PATH=" + libraries,
            "GST_REGISTRY=" + files_.path("registry.bin"),
            "GST_PLUGIN_PATH=" + files_.path(ours_first_ ? "ours" : "rival"),
            "GST_PLUGIN_SYSTEM_PATH=" + files_.path(ours_first_ ? "rival" : "ours") + ':' +
                files_.path("base")};
  }

  [[nodiscard]] std::string inspect(const char* element) const {
    auto command = environment();
    command.insert(command.end(), {"gst-inspect-1.0", element});
    return run_program(command).output;
  }

  // Only our elements carry a file or audio to cudachunkscale.
  void expect_main_job(const char* when, const std::string& middle = "") const {
    const Bytes input = random_floats(1000);
    const std::string job = " ! cudaupload ! cudachunkscale ! cudadownload ! ";
    const Ended launch =
        run_line(environment(), "filesrc location=" + files_.write("in", input) + job +
                                    "filesink location=" + files_.path("out") + middle +
                                    " audiotestsrc num-buffers=3" + job + "fakesink");
    ASSERT_EQ(launch.status, 0) << when << ": " << launch.errors;
    EXPECT_EQ(difference(files_.read("out"), doubled(input)), "") << when;
  }

 private:
  void add(const char* folder, const fs::path& file) const {
    fs::create_directories(files_.path(folder));
    fs::create_symlink(file, files_.path(folder) / file.filename());
  }

  Scratch files_;
  bool ours_first_;
};

fs::path stand_in() { return fs::path{own_path()}.parent_path() / "stand-in-nvcodec.so"; }

void expect_the_names_to_stay_ours(const fs::path& rival) {
  for (const bool ours_first : {true, false}) {
    SCOPED_TRACE(ours_first ? "Ours is scanned first" : "The rival is scanned first");
    const Installation machine{rival, ours_first};
    machine.install();
    machine.expect_main_job("first scan");
    machine.expect_main_job("cached");
    Installation::update(machine.rival_file());
    machine.expect_main_job("the rival updated");
    Installation::update(machine.names_file());
    machine.expect_main_job("ours updated");
    EXPECT_THAT(machine.inspect("cudaupload"), HasSubstr("GstCudaChunkUpload"));
  }
}

// Returns the text that names the plugin of cudaupload afterwards.
std::string owner_after_uninstall(const Installation& machine) {
  machine.install();
  machine.expect_main_job("installed");
  fs::remove(machine.names_file());
  auto command = machine.environment();
  command.emplace_back("rescan-nvcodec");
  EXPECT_EQ(run_program(command).status, 0);
  return machine.inspect("cudaupload");
}

void expect_an_uninstall_to_give_the_names_back(const fs::path& rival) {
  for (const bool ours_first : {true, false}) {
    const Installation machine{rival, ours_first};
    EXPECT_THAT(machine.inspect("cudaupload"), HasSubstr("libgstnvcodec.so"));
    EXPECT_THAT(owner_after_uninstall(machine), HasSubstr("libgstnvcodec.so")) << ours_first;
  }
}

TEST(Launch, TheShortNamesAreOursInEveryScan) { expect_the_names_to_stay_ours(stand_in()); }

TEST(Launch, TheShortNamesSurviveTheRivalLoadingInTheMiddleOfALine) {
  const Installation machine{stand_in(), true};
  machine.install();
  for (const char* when : {"first scan", "cached"}) {
    machine.expect_main_job(when, " fakesrc num-buffers=1 ! cudaconvert ! fakesink");
  }
}

TEST(Launch, AnUninstallGivesTheShortNamesBack) {
  expect_an_uninstall_to_give_the_names_back(stand_in());
}

TEST(Launch, ARivalThatWasScannedAfterUsNoticesOurFileGoing) {
  const Installation machine{stand_in(), true};
  machine.install();
  machine.expect_main_job("installed");
  fs::remove(machine.names_file());
  EXPECT_THAT(machine.inspect("cudadownload"), HasSubstr("libgstnvcodec.so"));
}

TEST(Launch, AnUnknownLibgstcudaDisablesOnlyItsFrames) {
  const auto launch = [](const std::string& middle) {
    return run_line({"env", "LD_PRELOAD=" + stand_in().string()},
                    "videotestsrc num-buffers=2 ! cudachunkupload ! " + middle +
                        " ! cudachunkdownload ! fakesink");
  };
  EXPECT_EQ(launch("cudachunkscale").status, 0);
  if (!CUDACHUNK_HAVE_NVCODEC) return;
  EXPECT_THAT(launch("video/x-raw(memory:CUDAMemory)").errors, HasSubstr("this libgstcuda lacks"));
}

TEST_F(Stock, TheShortNamesAreOursInEveryScan) {
  expect_the_names_to_stay_ours(plugin_file("nvcodec"));
}

TEST_F(Stock, AnUninstallGivesTheShortNamesBack) {
  expect_an_uninstall_to_give_the_names_back(plugin_file("nvcodec"));
}

}  // namespace
}  // namespace cudachunk::test
