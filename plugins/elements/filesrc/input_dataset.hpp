#pragma once

#include "kernels/formats/store/dataset.hpp"
#include "plugins/elements/filesrc/device_read.hpp"

namespace cudachunk {

enum class Unpacking : std::uint8_t { kAuto, kHost, kGpu };

/// The samples of HDF5, Zarr and TIFF, or of many files. A buffer is whole rows of chunks where it
/// can be.
class InputDataset final : public Samples {
 public:
  struct Options {
    std::size_t item_bytes;  ///< As downstream counts items.
    std::size_t buffer_bytes;
    std::size_t chunk_bytes;  ///< Of cudaupload.
    std::size_t threads;
    Unpacking unpacking;
    TrackOwner owner;
  };

  InputDataset(const store::Dataset& dataset, Options options);

  [[nodiscard]] std::unique_ptr<Read> plan(kernels::Interval rest,
                                           GstAllocator* allocator) override;

 private:
  void open_part(std::size_t number, GstAllocator* allocator);
  [[nodiscard]] std::string objection_to_device(std::uint64_t size, GstAllocator* allocator);
  [[nodiscard]] std::uint64_t end_of_buffer(kernels::Interval items, std::size_t bytes) const;

  const store::Dataset& dataset_;
  Options options_;
  std::vector<std::uint64_t> ends_;  // Of each part.
  std::size_t part_ = SIZE_MAX;      // The next two are of this one.
  store::ArrayPtr array_;
  std::optional<store::Scheme> scheme_;  // Empty if the host unpacks it.
  std::unique_ptr<DeviceUnpacking> device_;
  bool has_warned_ = false;
};

}  // namespace cudachunk
