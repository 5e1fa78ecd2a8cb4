#include "plugins/elements/filesink/sink_settings.hpp"

#include "plugins/elements/filesink/location.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk {

using store::Compression;

Properties<FileSinkSettings> FileSinkSettings::properties() {
  constexpr auto kAtStart = Mutability::kAtStart;
  const GType compressions =
      enum_type("GstCudaChunkCompression",
                {{Compression::kAuto, "auto", "zstd for Zarr, and else none"},
                 {Compression::kNone, "none", "None"},
                 {Compression::kZstd, "zstd", "Fast; in HDF5, other readers need a plugin"},
                 {Compression::kGzip, "gzip", "Slow, but known to every reader"}});
  return {{"location", &Self::location, kAtStart,
           "The file: .npy, HDF5 (.h5, .hdf5) or .zarr by its suffix, else raw. %d is the shard's "
           "number"},
          {"dataset", &Self::dataset, kAtStart, "The array's name in an HDF5 file"},
          {"compression", &Self::compression, kAtStart,
           "How the chunks of HDF5 and Zarr are packed", compressions},
          {"run", &Self::run, kAtStart,
           "Any text that only the shards of one Zarr array share (unset = the line and the "
           "launcher tell)"}};
}

FileSinkSettings FileSinkSettings::resolved() const {
  if (location.empty()) throw SettingsError{"location is not set. Give it the file to write."};
  const FileKind kind = kind_of(location);
  if (kind != FileKind::kHdf5 && dataset != Self{}.dataset)
    throw SettingsError{"dataset is for a location that ends in .h5. Leave it unset."};
  Self result = *this;
  if (compression == Compression::kAuto)
    result.compression = kind == FileKind::kZarr ? Compression::kZstd : Compression::kNone;
  if (result.compression != Compression::kNone &&
      (kind == FileKind::kRaw || kind == FileKind::kNpy))
    throw SettingsError{"compression is for a location that ends in .h5 or .zarr. Leave it unset."};
  if (kind == FileKind::kHdf5 && compression == Compression::kZstd)
    warn_user("h5py opens HDF5 with zstd only after `import hdf5plugin`. Every reader has gzip.");
  return result;
}

}  // namespace cudachunk
