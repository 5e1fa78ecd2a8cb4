// What a user's kernel is told about its chunk. docs/kernels.md describes it, and it is public.
#pragma once

namespace cudachunk {

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no std::array.
struct KernelChunk {
  static constexpr int kMostRank = 8;

  /// Distances in samples.
  struct Strides {
    long long item;
    long long axis[kMostRank];
  };

  long long samples;  ///< `items` times the product of `shape`.
  long long items;
  long long first;  ///< The number of the first item in the whole stream.
  int plane;        ///< Of video, which gets one launch for each.
  int rank;
  long long shape[kMostRank];  ///< Of one item, outermost first. Unused axes are 1.
  Strides in;
  Strides out;
  long long history;  ///< The element's properties, as is the next.
  long long lookahead;
  long long before;  ///< Items that may be read before the first, and after the last.
  long long after;
};
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace cudachunk
