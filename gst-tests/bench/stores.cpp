// HDF5, Zarr and TIFF on cached files. A script writes them with their own libraries.

#include <fcntl.h>

#include <iostream>

#include "gst-tests/bench/player.hpp"
#include "gst-tests/bench/sections.hpp"
#include "gst-tests/support/scratch.hpp"
#include "kernels/formats/descriptor.hpp"

namespace cudachunk::bench {
namespace {

constexpr const char* kScript = "cupy_stores.py";

// The packed stores are larger, because a GPU unpacks 1 GiB in the time that a pass takes to begin.
constexpr double kPackedGiB = 4;

// The sums of each image, which every pass holds against NumPy's.
class Counts {
 public:
  Counts(const Scratch& files, const std::string& source, double gibibytes = 1)
      : files_{files},
        source_{source},
        gibibytes_{gibibytes},
        player_{"cudachunkfilesrc location=" + files.path(source) +
                    " ! cudachunkupload ! cudachunkreduce op=sum axes=1,2 type=int64 ! "
                    "cudachunkdownload ! "
                    "cudachunkfilesink location=" +
                    files.path("out"),
                Player::HasSink{}} {}

  Trial trial() {
    return [this] {
      const double rate = gibibytes_ * player_.pass();
      if (files_.read("out") != files_.read(gibibytes_ == 1 ? "sums" : "packed-sums"))
        throw std::runtime_error{"The sums of " + source_ + " are wrong"};
      return rate;
    };
  }

 private:
  const Scratch& files_;
  std::string source_;
  double gibibytes_;
  Player player_;
};

double baseline(const Scratch& files, const char* job) {
  double rate = 0;
  if (!(figures_from(kScript, {job, files.path("")}) >> rate))
    throw std::runtime_error{std::string{"No figure for "} + job};
  return rate;
}

void bench_packed(Yardstick& yardstick, const Scratch& files) {
  Counts scan{files, "scan.h5 dataset=/entry/data/data", kPackedGiB};
  Counts scan_on_host{files, "scan.h5 dataset=/entry/data/data unpack=host", kPackedGiB};
  auto rates = medians({scan.trial(), scan_on_host.trial(), [&] { return yardstick.one_way(); }});
  print_row("HDF5, bitshuffle and LZ4", rates[0], "the link, one way", rates[2], Target{2});
  print_row("", rates[0], "h5py into CuPy", baseline(files, "h5py"), Target{10});
  print_row("", rates[0], "unpack=host", rates[1], Target{2});

  Counts zarr{files, "scan.zarr", kPackedGiB};
  Counts zarr_on_host{files, "scan.zarr unpack=host", kPackedGiB};
  rates = medians({zarr.trial(), zarr_on_host.trial()});
  print_row("Zarr, zstd", rates[0], "TensorStore into CuPy", baseline(files, "tensorstore"),
            Target{1.5});
  print_row("", rates[0], "unpack=host", rates[1]);
}

void bench_plain(Yardstick& yardstick, const Scratch& files) {
  const Descriptor raw{open(files.path("plain.raw").c_str(), O_RDONLY | O_CLOEXEC)};
  const std::array names{"contiguous.h5", "chunked.h5", "plain.zarr", "plain.tif", "tiles.zarr"};
  std::list<Counts> lines;
  std::vector<Trial> trials;
  trials.reserve(names.size());
  for (const char* name : names) trials.push_back(lines.emplace_back(files, name).trial());
  const auto rates =
      against_threads(trials, [&](int threads) { return yardstick.read_on(threads, raw.get()); });
  for (std::size_t n = 0; n < names.size(); ++n)
    print_row(std::string{"uncompressed: "} + names.at(n), rates[n], "best threaded read",
              rates.back(), Target{0.8});
}

// The script first reads what we wrote, and then writes the same with the same chunks and codecs.
void bench_writing(const Scratch& files) {
  Player line{"cudachunkfilesrc location=" + files.path("contiguous.h5") +
                  " ! cudachunkupload ! cudachunkdownload ! cudachunkfilesink location=" +
                  files.path("ours.zarr"),
              Player::HasSink{}};
  const double rate = medians({[&] {
                        std::filesystem::remove_all(files.path("ours.zarr"));
                        return line.pass();
                      }}).front();
  print_row("writing Zarr with zstd", rate, "TensorStore", baseline(files, "write"), Target{1});
}

}  // namespace

void bench_stores(Yardstick& yardstick) {
  print_heading("HDF5, Zarr and TIFF in memory, counting unpacked bytes", "GB/s");
  const Scratch files{"/dev/shm"};
  double bitshuffle = 0;
  double zstd = 0;
  if (!(figures_from(kScript, {"make", files.path("")}) >> bitshuffle >> zstd)) {
    std::cout << "  (this needs h5py, hdf5plugin, tifffile, TensorStore and CuPy)\n";
    return;
  }
  print_figure("the counts pack so many to 1, by bitshuffle and LZ4", bitshuffle);
  print_figure("  and by zstd", zstd);
  bench_packed(yardstick, files);
  bench_plain(yardstick, files);
  bench_writing(files);
}

}  // namespace cudachunk::bench
