#pragma once

#include <cstdint>
#include <string>

#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// Catches untyped input that starts like a file with a header, which would pass for samples.
/// If it is strict, the members throw FormatError with what the file is and what to do. If not,
/// they warn of the same.
class Sniffer {
 public:
  /// For the stream that is about to start at `sink_pad`.
  Sniffer(GstPad* sink_pad, bool strict);

  /// Takes the stream's buffers in turn.
  void check(GstBuffer* buffer);
  /// The stream has ended.
  void finish();

 private:
  void judge();

  bool strict_;
  std::uint64_t size_ = UINT64_MAX;
  std::string head_;
  std::size_t judged_ = 0;  // So much of the head.
  bool done_ = false;
};

}  // namespace cudachunk
