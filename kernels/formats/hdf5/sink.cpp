#include "kernels/formats/codecs/compressors.hpp"
#include "kernels/formats/hdf5/driver.hpp"
#include "kernels/formats/hdf5/filters.hpp"
#include "kernels/formats/hdf5/hdf5.hpp"
#include "kernels/formats/hdf5/types.hpp"

namespace cudachunk::store {
namespace hdf5 {
namespace {

Codecs codecs_for(Compression compression) {
  if (compression == Compression::kNone) return {};
  return {{compression == Compression::kGzip ? Codec::Kind::kZlib : Codec::Kind::kZstd}};
}

class Sink final : public ChunkSink {
 public:
  Sink(int descriptor, std::string path, const std::string& name, const Chunking& chunking,
       Compression compression)
      : ChunkSink{chunking, codecs_for(compression)},
        path_{std::move(path)},
        destination_{descriptor} {
    call([&] {
      const Dims chunk = dims_of(chunking.chunk);
      const auto axes = static_cast<int>(chunk.size());
      Dims most = dims_of(chunking.shape_of(0));
      most.front() = H5S_UNLIMITED;
      const Id space{H5Screate_simple(axes, dims_of(chunking.shape_of(0)).data(), most.data())};
      const Id creation{H5Pcreate(H5P_DATASET_CREATE)};
      checked(H5Pset_chunk(creation.get(), axes, chunk.data()));
      checked(H5Pset_obj_track_times(creation.get(), false));
      if (compression == Compression::kGzip) checked(H5Pset_deflate(creation.get(), kDeflateLevel));
      // As an optional filter, it need not be there.
      if (const unsigned level = kZstdLevel; compression == Compression::kZstd)
        checked(H5Pset_filter(creation.get(), kZstdFilter, H5Z_FLAG_OPTIONAL, 1, &level));
      const Id link{H5Pcreate(H5P_LINK_CREATE)};
      checked(H5Pset_create_intermediate_group(link.get(), 1));
      checked(H5Pset_char_encoding(link.get(), H5T_CSET_UTF8));
      const Id type = make_type(chunking.type);
      const Id file = create_file(destination_);
      dataset_ = Id{H5Dcreate2(file.get(), name.c_str(), type.get(), space.get(), link.get(),
                               creation.get(), H5P_DEFAULT)};
    });
  }

  void put(const Shape& origin, ConstBytes packed) override {
    call([&] {
      // It grows no further than it must, since shrinking would unpack the last chunks.
      if (origin.front() >= items_) resize(origin.front() + 1);
      checked(H5Dwrite_chunk(dataset_.get(), H5P_DEFAULT, 0, dims_of(origin).data(), packed.size(),
                             packed.data()));
    });
  }

  void finish(std::uint64_t items) override {
    call([&] {
      resize(items);
      checked(H5Fflush(dataset_.get(), H5F_SCOPE_LOCAL));
      dataset_ = {};  // The file closes with it.
    });
  }

 private:
  void resize(std::uint64_t items) {
    checked(H5Dset_extent(dataset_.get(), dims_of(chunking().shape_of(items)).data()));
    items_ = items;
  }

  void call(const std::function<void()>& body) {
    const Lock lock;
    if (destination_.failure == 0) about("the file \"" + path_ + '"', body);
    if (destination_.failure != 0) throw WriteError{path_, destination_.failure};
  }

  std::string path_;
  Destination destination_;
  Id dataset_;
  std::uint64_t items_ = 0;
};

}  // namespace
}  // namespace hdf5

std::unique_ptr<ChunkSink> make_hdf5_sink(int descriptor, const std::string& path,
                                          const std::string& dataset, const Chunking& chunking,
                                          Compression compression) {
  return std::make_unique<hdf5::Sink>(descriptor, path, dataset, chunking, compression);
}

}  // namespace cudachunk::store
