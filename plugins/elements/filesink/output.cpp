#include "plugins/elements/filesink/output.hpp"

#include <algorithm>

#include "plugins/format/caps.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk {
namespace {

void refuse_shared(const Target& target) {
  if (!target.is_shared()) return;
  throw SettingsError{"The stream is one of " + std::to_string(target.shard.count) +
                      " shards, which would all write \"" + target.settings.location +
                      "\". Put %d in location, as in out-%d.npy, or write one .zarr array."};
}

std::unique_ptr<StoreOutput> make_store(const Target& target, const ArrayFormat& array) {
  const StoreOptions options{target.name(), store::Chunking::of(array.type(), array.item()),
                             target.settings.compression};
  if (target.kind() == FileKind::kHdf5) return make_hdf5_output(options, target.settings.dataset);
  if (!target.is_shared()) return make_zarr_output(options);
  // gst-launch-1.0 prints only the details of such a message.
  const auto tell = [sink = target.sink](const std::string& text) {
    GST_ELEMENT_INFO(sink, RESOURCE, WRITE, ("%s", text.c_str()), ("%s", text.c_str()));
  };
  return make_zarr_part(options, target.shard, target.run, tell);
}

}  // namespace

void Target::try_out() const {
  if (kind() != FileKind::kZarr) refuse_shared(*this);
  if (kind() == FileKind::kZarr) {
    try_out_zarr(name(), settings.compression);
  } else if (kind() == FileKind::kHdf5) {
    try_out_hdf5(name(), settings.dataset, settings.compression);
  } else {
    const AtomicFile file{name()};
  }
}

// Bytes without caps may be a copy of an HDF5 file.
Output::Output(Target target, const GstCaps* caps, bool batches) : target_{std::move(target)} {
  const FileKind kind = target_.kind();
  const std::string name = target_.name();
  if (kind == FileKind::kNpy || (kind != FileKind::kRaw && caps != nullptr))
    array_.emplace(caps, batches);
  if (array_ && kind != FileKind::kNpy) {
    store_ = make_store(target_, *array_);
    return;
  }
  refuse_shared(target_);
  if (!array_ && kind != FileKind::kRaw)
    warn_user("The input has no caps, so \"" + name +
              "\" gets its bytes as they are. For an array, give them tensor/strided caps.");
  if (kind == FileKind::kRaw && is_raw(caps) && suggests_format(name))
    warn_user('"' + name +
              "\" gets raw samples without a header. For an array, end location with .npy, .h5 or "
              ".zarr.");
  file_.emplace(name);
  if (array_) header_bytes_ = array_->header(0).size();
}

void Output::set_caps(const GstCaps* caps, bool batches) {
  if (!array_) return;
  const ArrayFormat array{caps, batches};
  array_->check_followed_by(array);
  array_ = array;
}

void Output::write(GstBuffer* buffer) {
  if (array_ && array_->needs_packing()) {
    add(array_->pack(buffer));
    return;
  }
  // Mapping the buffer would merge its memories in a copy.
  for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i) {
    GstMapInfo map{};
    if (!gst_memory_map(gst_buffer_peek_memory(buffer, i), &map, GST_MAP_READ))
      throw FormatError{"The input's memory cannot be mapped for reading."};
    const MapPtr mapped{&map};
    add(std::as_bytes(std::span{map.data, map.size}));
  }
}

void Output::add(std::span<const std::byte> bytes) {
  if (store_) store_->write(bytes);
  if (file_) file_->write(bytes, header_bytes_ + place_);
  place_ += bytes.size();
  size_ = std::max(size_, place_);
}

void Output::finish_array(const ArrayFormat& array, bool is_early) {
  if (const std::uint64_t stray = size_ % array.item_bytes(); stray != 0) {
    const std::string what =
        std::to_string(stray) + " stray bytes, less than one " + array.item_name();
    if (!is_early) throw FormatError{"The input ended with " + what + "."};
    warn_user("The application ended the input with " + what + ". They are left out.");
    size_ -= stray;
    if (file_) file_->truncate(header_bytes_ + size_);
  }
  if (store_) store_->publish(size_ / array.item_bytes());
  if (file_) file_->write(std::as_bytes(std::span<const char>{array.header(size_)}), 0);
}

void Output::publish(bool is_early) {
  if (is_early && target_.is_shared()) {
    throw FormatError{"The application ended shard " + std::to_string(target_.shard.index) +
                      " early, which would leave a gap in \"" + target_.name() +
                      "\". So it is not written."};
  }
  if (array_) finish_array(*array_, is_early);
  if (file_) file_->publish();
  log_info("Published " + std::to_string(size_) + " bytes of data as " + target_.name());
}

}  // namespace cudachunk
