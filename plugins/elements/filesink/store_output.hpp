// An array on its way into HDF5 or Zarr.
#pragma once

#include "kernels/formats/store/chunk_sink.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {

/// It appears only when it is whole. The members throw UserError, as do the functions that make
/// one.
class StoreOutput {
 public:
  virtual ~StoreOutput() = default;

  virtual void write(store::ConstBytes bytes) = 0;
  /// Bytes after so many items are left out.
  virtual void publish(std::uint64_t items) = 0;
};

struct StoreOptions {
  std::string name;
  store::Chunking chunking;
  store::Compression compression;
};

[[nodiscard]] std::unique_ptr<StoreOutput> make_hdf5_output(const StoreOptions& options,
                                                            const std::string& dataset);
[[nodiscard]] std::unique_ptr<StoreOutput> make_zarr_output(const StoreOptions& options);

/// One shard's part of a Zarr array, which the last shard of the `run` to finish puts together.
/// `tell` gets what a shard that is not the last has done.
[[nodiscard]] std::unique_ptr<StoreOutput> make_zarr_part(
    const StoreOptions& options, const Shard& shard, const std::string& run,
    std::function<void(const std::string&)> tell);

/// Throws if the place, a library or a setting would keep such a store from being written.
void try_out_hdf5(const std::string& name, const std::string& dataset,
                  store::Compression compression);
void try_out_zarr(const std::string& name, store::Compression compression);

}  // namespace cudachunk
