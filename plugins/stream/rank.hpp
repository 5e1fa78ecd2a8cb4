#pragma once

#include <string>

namespace cudachunk {

/// Which of several processes this is.
struct Rank {
  /// Reads "K/N", or "auto" for what a launcher left in the environment. Empty text, or no
  /// launcher, means the only process.
  /// @throws SettingsError
  [[nodiscard]] static Rank parse(const std::string& shard);

  unsigned index = 0;
  unsigned count = 1;
  unsigned local = 0;  ///< Its number on this host.
  std::string origin;  ///< For "auto": which shard it took, and why.
  std::string
      job;  ///< The same for all ranks of a launch, and for no others; empty if nothing tells.
  std::string doubt;  ///< Empty, or a warning that the other processes may never have started.
};

}  // namespace cudachunk
