#include "plugins/elements/videosrc/key_frames.hpp"

#include <utility>

namespace cudachunk {

void KeyFrameSearch::set_caps(const GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  has_codec_data_ = gst_structure_has_field(fields, "codec_data") != FALSE;
  // Each field may come alone, and would be counted as a frame.
  const char* mode = gst_structure_get_string(fields, "interlace-mode");
  is_over_ = is_over_ || (mode != nullptr && !g_str_equal(mode, "progressive"));
}

std::vector<BufferPtr> KeyFrameSearch::add(BufferPtr frame, GstClockTime time) {
  constexpr std::size_t kMostHeld = 2048;
  const bool has_time = GST_CLOCK_TIME_IS_VALID(time);
  const bool has_header = GST_BUFFER_FLAG_IS_SET(frame.get(), GST_BUFFER_FLAG_HEADER);
  needs_header_ = needs_header_ || (has_header && !has_codec_data_);
  const bool is_key = !GST_BUFFER_FLAG_IS_SET(frame.get(), GST_BUFFER_FLAG_DELTA_UNIT) &&
                      (has_header || !needs_header_);
  if (!is_over_ && has_time && !GST_BUFFER_FLAG_IS_SET(frame.get(), GST_BUFFER_FLAG_DECODE_ONLY)) {
    if (is_key && time <= earliest_ && !uncounted_.empty()) {
      held_.clear();
      count_ += std::exchange(uncounted_, {}).size();
      key_time_ = time;
    }
    // In an open group, some frames come after the key frame but are shown before it.
    if (time < key_time_) {
      ++count_;
    } else {
      uncounted_.insert(time);
    }
  }
  is_over_ = is_over_ || !GST_BUFFER_PTS_IS_VALID(frame.get()) || (has_time && time > earliest_) ||
             held_.size() == kMostHeld;
  held_.push_back(std::move(frame));
  return is_over_ ? end() : std::vector<BufferPtr>{};
}

std::vector<BufferPtr> KeyFrameSearch::end() {
  is_over_ = true;
  return std::exchange(held_, {});
}

}  // namespace cudachunk
