// How frames become tensors: the properties that cudachunktensor and cudachunkbatch share.
#pragma once

#include "kernels/operations/tensor/converter.hpp"
#include "plugins/gobject/owned.hpp"
#include "plugins/gobject/property.hpp"

namespace cudachunk {

struct TensorSettings {
  enum class AxisOrder : std::uint8_t { kNchw, kNhwc };
  enum class ColourOrder : std::uint8_t { kRgb, kBgr };
  enum class Rotation : std::uint8_t { kDefault, kAuto, kNone };

  struct EnumTypes {
    GType axes, colours, fit, filter, rotation;
  };
  [[nodiscard]] static const EnumTypes& enum_types();

  template <class Derived>
  static Properties<Derived> properties_of() {
    using Self = TensorSettings;
    constexpr auto kAtStart = Mutability::kAtStart;
    const EnumTypes& types = enum_types();
    return {
        {"size", &Self::size, kAtStart,
         "Width and height, each up to 32768, as 640x360, or 224 for a square (unset = the "
         "frame's)"},
        {"fit", &Self::fit, kAtStart, "How a frame is fitted to size", types.fit},
        {"crop", &Self::kept, kAtStart, "With fit=crop: the share of each side that is kept",
         Range{0.001, 1}},
        {"fill", &Self::fill, kAtStart,
         "With fit=pad: the borders' value in each channel, which is normalised as a pixel is",
         Range{0, 255}},
        {"filter", &Self::filter, kAtStart, "How a frame is resized", types.filter},
        {"rotate", &Self::rotation, kAtStart,
         "Whether the tag image-orientation is followed, and taken out of the stream",
         types.rotation},
        {"order", &Self::colours, kAtStart, "Order of the colours, also in mean and std",
         types.colours},
        {"layout", &Self::axes, kAtStart, "Order of the tensor's axes", types.axes},
        {"type", &Self::type, kAtStart,
         "Any real sample type, such as float16; integers are rounded and saturated"},
        {"scale", &Self::scale, kAtStart,
         "Multiplies each value first (0 = white to 1 for floats and to 255 for uint8, else 1)",
         Range{-G_MAXFLOAT, G_MAXFLOAT, "a finite float32"}},
        {"mean", &Self::mean, kAtStart,
         "Subtracted after scaling: one number, or one per channel, as 0.485,0.456,0.406 (unset = "
         "0)"},
        {"std", &Self::deviation, kAtStart,
         "Divides last: one number, or one per channel (unset = 1)"},
        {"channels", &Self::channels, kAtStart,
         "3 drops alpha, or repeats gray (0 = as many as mean or std list, else all of the "
         "frame's, "
         "or in cudachunkbatch 3)",
         Range{0, kernels::kMostChannels}},
        {"batch", &Self::batch, kAtStart, "Frames in one buffer", Range{1, 65536}},
    };
  }

  [[nodiscard]] static CapsPtr sink_caps();
  [[nodiscard]] static CapsPtr src_caps();
  /// What upstream should make if it can; null for no preference. Unless `takes_yuv`, that is RGB
  /// or gray.
  [[nodiscard]] CapsPtr preference(bool takes_yuv) const;

  [[nodiscard]] bool rotates() const;
  /// @throws UserError
  [[nodiscard]] kernels::TensorOptions options() const;

  std::string size;
  kernels::Fit fit = kernels::Fit::kStretch;
  double kept = 1;
  double fill = 114;
  kernels::Filter filter = kernels::Filter::kAntialias;
  Rotation rotation = Rotation::kDefault;
  ColourOrder colours = ColourOrder::kRgb;
  AxisOrder axes = AxisOrder::kNchw;
  std::string type = "float32";
  double scale = 0;
  std::string mean;
  std::string deviation;
  int channels = 0;
  int batch = 1;
};

}  // namespace cudachunk
