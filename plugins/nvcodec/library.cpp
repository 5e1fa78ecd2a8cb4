#include "plugins/nvcodec/library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <string>
#include <string_view>

#include "config.hpp"
#include "plugins/format/caps.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk::nvcodec {
namespace {

std::atomic<const Library*> replacement{nullptr};

// The library cannot be asked for these, and aborts on others in some versions.
struct Formats {
  guint since_minor;
  std::string_view names;
};

constexpr auto kFormats = std::to_array<Formats>({
    {22, "I420 YV12 NV12 NV21 Y42B Y444 YUY2 UYVY I420_10LE I422_10LE I422_12LE Y444_16LE"},
    {22, "P010_10LE P016_LE RGB BGR RGBA BGRA ARGB ABGR RGBx BGRx RGB10A2_LE BGR10A2_LE"},
    {22, "RGBP BGRP GBR GBRA"},
    {24, "P012_LE I420_12LE Y444_10LE Y444_12LE GBR_10LE GBR_12LE GBR_16LE"},
    {26, "VUYA"},
});

}  // namespace

const Library& Library::get() {
  if (const Library* stand_in = replacement) return *stand_in;
  if constexpr (CUDACHUNK_HAVE_NVCODEC) {
    return stock_library();
  } else {
    throw FormatError{"This build cannot use memory:CUDAMemory. Build with -Dnvcodec=true."};
  }
}

void Library::replace(const Library* stand_in) noexcept { replacement = stand_in; }

bool has_frames_of(const GstVideoFormatInfo& format) {
  guint major = 0;
  guint minor = 0;
  guint micro = 0;
  guint nano = 0;
  gst_version(&major, &minor, &micro, &nano);
  return CUDACHUNK_HAVE_NVCODEC && std::ranges::any_of(kFormats, [&](const Formats& row) {
           return minor >= row.since_minor && is_among(format, row.names);
         });
}

std::string core_folder() {
  // The name of a built-in format lies in the core library, whereas a function's address may be
  // a stub in the program.
  Dl_info core{};
  if (dladdr(gst_format_get_name(GST_FORMAT_TIME), &core) == 0) return {};
  return std::filesystem::absolute(core.dli_fname).parent_path();
}

}  // namespace cudachunk::nvcodec
