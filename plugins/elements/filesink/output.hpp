// One result of cudachunkfilesink, from its first byte until it has its name. The members throw
// UserError.
#pragma once

#include "plugins/elements/filesink/array_format.hpp"
#include "plugins/elements/filesink/atomic_file.hpp"
#include "plugins/elements/filesink/location.hpp"
#include "plugins/elements/filesink/sink_settings.hpp"
#include "plugins/elements/filesink/store_output.hpp"

namespace cudachunk {

/// Where it goes.
struct Target {
  [[nodiscard]] FileKind kind() const { return kind_of(settings.location); }
  [[nodiscard]] std::string name() const { return name_for(settings.location, shard.index); }
  /// Whether other shards write to the same name.
  [[nodiscard]] bool is_shared() const {
    return shard.count > 1 && !is_numbered(settings.location);
  }
  /// A job may work for hours before its first output, which is too late to find a wrong path.
  void try_out() const;

  FileSinkSettings settings;  ///< As they were at the start, resolved.
  Shard shard;
  std::string run;  ///< The identity of the shards that share it.
  GstElement* sink = nullptr;
};

class Output {
 public:
  /// `caps` may be null. `batches` is as for ArrayFormat.
  Output(Target target, const GstCaps* caps, bool batches);

  /// Of the data, without any header.
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

  void set_caps(const GstCaps* caps, bool batches);
  /// Only a raw file has other places than its end.
  void seek(std::uint64_t place) noexcept { place_ = place; }
  void write(GstBuffer* buffer);
  /// `is_early` says that the application has ended the stream.
  void publish(bool is_early);

 private:
  void add(std::span<const std::byte> bytes);
  void finish_array(const ArrayFormat& array, bool is_early);

  Target target_;
  std::optional<ArrayFormat> array_;
  std::optional<AtomicFile> file_;  // It has either of these two.
  std::unique_ptr<StoreOutput> store_;
  std::uint64_t header_bytes_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t place_ = 0;
};

}  // namespace cudachunk
