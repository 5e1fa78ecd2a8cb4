// What the bridge needs of libgstcuda, the library behind stock nvcodec.
#pragma once

#include <gst/video/video.h>

#include <memory>
#include <optional>

#include "kernels/runtime/device.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk::nvcodec {

/// The map flag that asks for a frame's device address.
inline constexpr int kMapDevice = GST_MAP_FLAG_LAST << 1;

/// Where nvcodec does the work on a frame.
struct Site {
  bool operator==(const Site&) const = default;

  ObjectPtr<GstObject> context;  ///< A GstCudaContext.
  MiniObjectPtr stream;          ///< A GstCudaStream, or null if none is named.
};

/// The library is opened late and called by name, because its API is declared unstable: one build
/// then serves every version, and runs without it. Thread-safe.
class Library : Immovable {
 public:
  virtual ~Library() = default;

  /// Opens the library on the first call.
  /// @throws FormatError, with the reason, if there is none to use.
  [[nodiscard]] static const Library& get();
  /// Puts a stand-in in its place, for tests; null restores it.
  static void replace(const Library* stand_in) noexcept;

  /// Empty unless the memory is a GstCudaMemory, or the pool a GstCudaBufferPool.
  [[nodiscard]] virtual std::optional<Site> site_of(GstMemory* memory) const = 0;
  [[nodiscard]] virtual std::optional<Site> site_of(GstBufferPool* pool) const = 0;
  [[nodiscard]] virtual GstVideoInfo layout_of(GstMemory* frame) const = 0;

  /// The device's own context in nvcodec's form; on the host back end, a new one.
  [[nodiscard]] virtual ObjectPtr<GstObject> context_for(const Device& device) const = 0;
  /// Whether the device's kernels and events work in `context`.
  [[nodiscard]] virtual bool shares(GstObject* context, const Device& device) const = 0;
  [[nodiscard]] virtual int gpu_of(GstObject* context) const = 0;

  /// Null before 1.24, where frames name no stream and each element waits for its own work.
  [[nodiscard]] virtual MiniObjectPtr new_stream(GstObject* context) const = 0;
  /// A stream of a shared context. Null stands for all of nvcodec's streams there.
  [[nodiscard]] virtual std::unique_ptr<Stream> borrow(Device& device,
                                                       GstMiniObject* stream) const = 0;
  /// Blocks until such a stream is empty, in any context.
  virtual void finish(GstObject* context, GstMiniObject* stream) const = 0;

  /// A frame in nvcodec's layout, labelled with the site's stream.
  [[nodiscard]] virtual MemoryPtr allocate(const Site& site, const GstVideoInfo& video) const = 0;
};

/// The real libgstcuda, from 1.22 on. Defined only in builds with the bridge.
/// @throws FormatError if it is missing, lacks a function or finds no driver.
[[nodiscard]] const Library& stock_library();

/// Whether this build has the bridge, and this GStreamer's nvcodec has frames of the format.
/// It does not open the library.
[[nodiscard]] bool has_frames_of(const GstVideoFormatInfo& format);

/// The folder of the GStreamer core that is loaded. nvcodec and its library are installed beside
/// it.
[[nodiscard]] std::string core_folder();

}  // namespace cudachunk::nvcodec
