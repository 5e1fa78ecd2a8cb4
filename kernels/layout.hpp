#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/packing.hpp"
#include "kernels/picture.hpp"
#include "kernels/sample_type.hpp"

namespace cudachunk {

/// One number for each axis, outermost first.
using Shape = std::vector<std::size_t>;

/// As NumPy prints it.
[[nodiscard]] std::string to_string(const Shape& shape);

/// For messages: 2400000, 0.5 or 1e-07.
[[nodiscard]] std::string to_text(double number);

[[nodiscard]] std::size_t product_of(std::span<const std::size_t> extents);

enum class Media : std::uint8_t { kTensor, kAudio, kVideo };

/// What the bins along an item's last axis were made of.
struct Spectrum {
  std::size_t size = 0;  ///< Of the transform; 0 if the item is no spectrum.
  double rate = 0;       ///< Of its samples; 0 if nobody knows.
};

/// A strided array: sample (i, j, ...) lies `offset + i * strides[0] + j * strides[1] + ...` bytes
/// in. It describes one item of a stream, one plane of a video frame, or a whole buffer.
struct Layout {  // NOLINT(misc-no-recursion): copying a frame copies its planes, which have none.
  /// In `components`.
  static constexpr int kPadding = -1;
  static constexpr int kAlpha = 3;

  [[nodiscard]] static bool is_colour(int component) {
    return component != kPadding && component != kAlpha;
  }

  /// Row-major and without gaps.
  [[nodiscard]] static Layout dense(SampleType type, Shape shape, Media media = Media::kTensor);
  /// For a Plan: the same media and shape, with other samples.
  [[nodiscard]] Layout with_type(SampleType other) const;
  /// For a Plan too: the same places, dense, as float32 or complex64.
  [[nodiscard]] Layout as_floats(bool complex) const;
  /// The same samples in row-major order and without gaps, plane after plane. Mono audio loses its
  /// axis.
  [[nodiscard]] Layout packed() const;
  /// That, for one step along axis 0 of the stream's .npy file: of a batch, a single frame.
  [[nodiscard]] Layout array_item() const;
  /// Whether the samples already lie as in packed().
  [[nodiscard]] bool is_packed() const;

  [[nodiscard]] std::size_t samples() const noexcept;
  [[nodiscard]] bool is_complex() const noexcept { return encoding.parts == 2; }
  /// False for video whose planes differ in size, or whose values share their bytes.
  [[nodiscard]] bool has_shape() const noexcept { return media != Media::kVideo || !shape.empty(); }
  /// The shape, but without the one channel of mono audio.
  [[nodiscard]] Shape tensor_shape() const;
  /// @throws InputError, which says that `setting` needs it, if nobody knows the rate.
  [[nodiscard]] double known_rate(const std::string& setting) const;
  /// Whether both have the same components at the same places, of whatever type and stride.
  [[nodiscard]] bool has_planes_of(const Layout& other) const;

  /// Of video with a shape: the axis of its rows. That of its columns follows.
  [[nodiscard]] std::size_t row_axis() const noexcept { return planes.size() > 1 ? 1 : 0; }

  /// These three are for a plane.
  [[nodiscard]] std::size_t rows() const { return shape[0]; }
  [[nodiscard]] std::size_t row_stride() const { return strides[0]; }
  [[nodiscard]] std::size_t row_bytes() const { return shape[1] * strides[1]; }

  Encoding encoding;
  std::optional<SampleType> type;  ///< The one that is stored alike, if there is one.
  Shape shape;
  Shape strides;  ///< Empty for video whose planes no one set of strides describes.
  std::size_t offset = 0;
  std::size_t bytes = 0;  ///< Of all of it, padding included.
  Media media = Media::kTensor;
  double rate = 0;           ///< Items in a second; 0 if nobody knows.
  std::string name;          ///< For messages, as "2-channel F32LE audio frame".
  std::string pixel_format;  ///< Of video, for messages too.

  Spectrum spectrum;
  /// Of a tensor: its first axis counts the frames of a batch.
  bool batched = false;
  /// Of a single sample: it is what became of a whole item, and not one of a plain run.
  bool per_item = false;
  /// Of audio: a chunk holds all of one channel before the next.
  bool planar = false;
  Picture picture;  ///< Of video.
  /// Of video. Each has the shape (rows, groups in a row, samples in a group).
  std::vector<Layout> planes;
  /// Of a plane: the component at each place in a group. R, G, B and Y, U, V are 0, 1, 2.
  std::vector<int> components;
  /// Of audio and of a plane: how values share their bytes, and how many such cells a row has.
  Packing packing;
  std::size_t cells = 0;
};

}  // namespace cudachunk
