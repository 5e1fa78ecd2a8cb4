#include "plugins/elements/filesink/store_output.hpp"

#include "kernels/formats/hdf5/hdf5.hpp"
#include "kernels/formats/store/chunk_writer.hpp"
#include "kernels/formats/zarr/zarr.hpp"
#include "plugins/elements/filesink/atomic_file.hpp"
#include "plugins/elements/filesink/atomic_folder.hpp"

namespace cudachunk {
namespace {

template <class Place>
class Output final : public StoreOutput {
 public:
  template <class MakeSink>
  Output(const StoreOptions& options, const MakeSink& make_sink)
      : place_{options.name},
        writer_{options.chunking, std::bind_front(make_sink, std::ref(place_))} {}

  void write(store::ConstBytes bytes) override { writer_.write(bytes); }

  void publish(std::uint64_t items) override {
    writer_.finish(items);
    place_.publish();
  }

 private:
  Place place_;
  store::ChunkWriter writer_;
};

store::Chunking any_chunking() { return store::Chunking::of(SampleType::kUint8, {}); }

void try_out(store::ChunkSink& sink, const std::string& name) {
  store::about("Writing \"" + name + '"', [&] {
    static_cast<void>(store::pack(sink.codecs(), {std::byte{}}));
    sink.finish(0);
  });
}

}  // namespace

std::unique_ptr<StoreOutput> make_hdf5_output(const StoreOptions& options,
                                              const std::string& dataset) {
  return std::make_unique<Output<AtomicFile>>(
      options, [=](AtomicFile& file, const store::Chunking& chunking) {
        return store::make_hdf5_sink(file.descriptor(), options.name, dataset, chunking,
                                     options.compression);
      });
}

std::unique_ptr<StoreOutput> make_zarr_output(const StoreOptions& options) {
  return std::make_unique<Output<AtomicFolder>>(
      options, [=](AtomicFolder& folder, const store::Chunking& chunking) {
        return store::make_zarr_sink(folder.path(), options.name, chunking, options.compression);
      });
}

void try_out_hdf5(const std::string& name, const std::string& dataset,
                  store::Compression compression) {
  const AtomicFile file{name};
  try_out(*store::make_hdf5_sink(file.descriptor(), name, dataset, any_chunking(), compression),
          name);
}

void try_out_zarr(const std::string& name, store::Compression compression) {
  const AtomicFolder folder{name};
  try_out(*store::make_zarr_sink(folder.path(), name, any_chunking(), compression), name);
}

}  // namespace cudachunk
