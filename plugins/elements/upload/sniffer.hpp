#pragma once

#include <string>

#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// Catches untyped input that starts like a file with a header, which would pass for samples.
class Sniffer {
 public:
  /// Takes the stream's buffers in turn.
  /// @throws FormatError, with what the file is and what to do.
  void check(GstBuffer* buffer);

 private:
  std::string head_;
};

}  // namespace cudachunk
