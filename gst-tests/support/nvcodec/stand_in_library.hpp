#pragma once

#include <list>
#include <mutex>

#include "gst-tests/support/data.hpp"
#include "plugins/nvcodec/library.hpp"

namespace cudachunk::test {

/// Takes libgstcuda's place while it lives, with frames and streams from one of our devices. So
/// the bridge runs on both back ends, and tests can hold nvcodec's streams back.
class StandInLibrary final : public nvcodec::Library {
 public:
  enum class Kind : std::uint8_t {
    kStreams,         ///< As from 1.24 on.
    kNoStreams,       ///< As 1.22.
    kPrivateContext,  ///< With streams, but nvcodec's elements have a context of their own.
  };

  /// Its streams are all named "nvcodec".
  StandInLibrary(std::shared_ptr<Device> device, Kind kind);
  ~StandInLibrary() override;

  /// A further stream, in the context of nvcodec's elements.
  [[nodiscard]] nvcodec::Site new_site() const;
  /// A pool such as those elements propose.
  [[nodiscard]] static ObjectPtr<GstBufferPool> new_pool(const nvcodec::Site& site);
  [[nodiscard]] Stream& stream_of(GstMiniObject* stream) const;
  [[nodiscard]] static std::byte* data_of(GstMemory* frame);

  std::optional<nvcodec::Site> site_of(GstMemory* memory) const override;
  std::optional<nvcodec::Site> site_of(GstBufferPool* pool) const override;
  GstVideoInfo layout_of(GstMemory* frame) const override;
  ObjectPtr<GstObject> context_for(const Device& device) const override;
  bool shares(GstObject* context, const Device& device) const override;
  int gpu_of(GstObject* /*context*/) const override { return 0; }
  MiniObjectPtr new_stream(GstObject* context) const override;
  std::unique_ptr<Stream> borrow(Device& device, GstMiniObject* stream) const override;
  void finish(GstObject* context, GstMiniObject* stream) const override;
  MemoryPtr allocate(const nvcodec::Site& site, const GstVideoInfo& video) const override;

 private:
  class View;
  struct Labelled {
    MiniObjectPtr label;
    std::unique_ptr<Stream> stream;
  };

  [[nodiscard]] std::vector<Stream*> streams_of(GstMiniObject* stream) const;

  std::shared_ptr<Device> device_;
  Kind kind_;
  ObjectPtr<GstObject> primary_;
  ObjectPtr<GstObject> private_;
  mutable std::mutex mutex_;
  mutable std::list<Labelled> streams_;
};

}  // namespace cudachunk::test
