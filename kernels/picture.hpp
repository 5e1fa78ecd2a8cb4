// What it takes to see a video frame as it was meant, beyond where its samples lie.
#pragma once

#include <array>

namespace cudachunk {

/// How Y, U and V make colours. The arrays are for across, then down.
struct Yuv {
  double red_share = 0;  ///< Of luma: Kr. The next is Kb.
  double blue_share = 0;
  bool full_range = false;
  std::array<int, 2> chroma_shift{};  ///< A chroma sample stands for 2 to this power of pixels.
  std::array<bool, 2> cosited{};      ///< It lies on the first of them, and not in their middle.
};

struct Rectangle {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

/// What makes a stored frame upright: first the flips, then the exchange of rows and columns.
struct Orientation {
  bool operator==(const Orientation&) const = default;

  bool flips_columns = false;
  bool flips_rows = false;
  bool transposes = false;
};

struct Picture {
  int width = 0;  ///< Of the stored frame, as is the next.
  int height = 0;
  Rectangle visible;
  std::array<int, 2> pixel_aspect{1, 1};  ///< The width of a pixel, and its height.
  Orientation orientation;
  bool is_yuv = false;
  Yuv yuv;
};

/// Where a picture lies in a tensor. It was scaled first, and then moved by whole pixels.
struct Fitting {
  int width = 0;  ///< Of what is visible, upright, as is the next.
  int height = 0;
  int scaled_width = 0;
  int scaled_height = 0;
  int left = 0;  ///< Negative if it is cropped, as is the next.
  int top = 0;
};

}  // namespace cudachunk
