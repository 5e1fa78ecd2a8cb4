#include "plugins/elements/upload/upload_settings.hpp"

#include <algorithm>

#include "plugins/gobject/error.hpp"

namespace cudachunk {

Properties<UploadSettings> UploadSettings::properties() {
  using Self = UploadSettings;
  constexpr auto kAtStart = Mutability::kAtStart;
  return {
      {"cuda-device-id", &Self::device_index, kAtStart, "The GPU; later stages follow their input",
       Range{-1, G_MAXINT, "an index from 0, or -1 for automatic"}},
      {"backend", &Self::backend, kAtStart,
       "Where the stages run; GST_CUDACHUNK_BACKEND changes the default", backend_choice_type()},
      {"type", &Self::type, kAtStart,
       "Sample type, such as float32, cint16 or >i2 (unset = from the caps or the file's suffix, "
       "else float32)"},
      {"dims", &Self::dims, kAtStart,
       "Shape of one item of untyped bytes, or of regrouped tensors, as 2048,2048 or 2048x2048"},
      {"rate", &Self::rate, kAtStart, "Items in a second, as 2.4e6, for input that does not tell",
       Range{0, 1e15, "a positive number up to 1e15, or 0 to leave it to the input"}},
      {"chunk-size", &Self::chunk_size, kAtStart,
       "Most bytes per chunk, rounded down to whole items; at least one item",
       Range{1, kMostItemBytes,
             "at least 1, and no more than the device's memory divided by depth"}},
      {"max-delay", &Self::max_delay, kAtStart,
       "Longest that data waits for more to fill its chunk; with nothing in flight it leaves at "
       "once",
       Range{0, 60 * GST_SECOND, "0 to 60000000000 ns"}},
      {"depth", &Self::depth, kAtStart, "Chunks in flight per stage", Range{1, 64}},
      {"qos", &Self::qos, Mutability::kPlaying,
       "Accepted for compatibility with nvcodec: late frames are never dropped here"},
  };
}

void UploadSettings::check_fits(std::size_t bytes, const Device& device) const {
  if (bytes <= device.memory_bytes() / depth) return;
  throw SettingsError{"depth=" + std::to_string(depth) + " chunks of " + std::to_string(bytes) +
                      " bytes do not fit the " + std::to_string(device.memory_bytes()) +
                      " bytes of " + device.name() +
                      ". Lower depth, chunk-size, or the size of one item (dims)."};
}

std::size_t UploadSettings::chunk_bytes(const Format& format) const {
  const std::size_t unit = unit_bytes(format);
  return is_framed(format) ? unit : std::max(unit, chunk_size / unit * unit);
}

}  // namespace cudachunk
