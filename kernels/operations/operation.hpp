// What every compute element is, without GStreamer. docs/architecture.md has a recipe for one.
#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/jit/compiler.hpp"
#include "kernels/layout.hpp"
#include "kernels/operations/cadence.hpp"
#include "kernels/operations/items.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk::kernels {

/// What an operation makes of an input.
struct Plan {
  /// Whether the operation gets the frames of such an input's batches as items.
  [[nodiscard]] bool unbatches(const Layout& input) const {
    return input.batched && !packed_inputs.empty() && !packed_inputs.front().batched;
  }

  /// One item. Audio and video become a tensor if their media has no format for it.
  Layout output;
  /// More of each item, as a model's other outputs. A buffer has a further memory for each, which
  /// the element must take off in push_to_pads().
  std::vector<Layout> further_outputs;
  Cadence cadence;
  /// Unless empty, the stage gives the operation each input in this layout, which is its packed()
  /// or its array_item(), and takes the output packed. All are aligned to their samples.
  std::vector<Layout> packed_inputs;
  /// The items of the stream that the operation gets at all.
  Slice slice;
  /// The output's bytes are those of the packed input, so the stage passes them on where it can.
  bool same_bytes = false;
  /// Each buffer stays what it was, but for its samples and perhaps their type: it keeps its cuts,
  /// times and offsets. The cadence is one to one.
  bool keeps_buffers = false;
  /// With that: the output may overwrite the input.
  bool in_place = false;
  /// Silence in gives silence out, so a buffer may keep its flag GAP.
  bool keeps_silence = false;
  /// The operation folds items into a state of its own as they come, so the stage holds none. The
  /// cadence's history is then only for shards: what they read back, for the state to settle.
  bool accumulates = false;
  /// The cadence counts candidates, and the operation finds any number of outputs among them. So
  /// the stage waits for each chunk, and then asks for those.
  bool selects = false;
  /// Unless 0, the stage gathers this many outputs in each buffer. The cadence keeps the count,
  /// or has groups of just so many.
  std::size_t batch = 0;
  /// If set, items too few for a group are dropped at the end of a run, with a warning that names
  /// the group so, as "transform of size=64". Otherwise finish() makes their outputs.
  std::string whole_group;
  /// If set, a shard is refused. It is a clause that gives the reason.
  std::string objection_to_shards;
};

/// Where an operation is about to run.
struct Setup {
  /// What takes integer audio to the full scale of float audio, which is 1. A power of two, so it
  /// adds no rounding; 1 for any other input.
  [[nodiscard]] float full_scale_gain() const {
    const bool widens = input.media == Media::kAudio && input.encoding.is_integer() &&
                        !output.encoding.is_integer();
    return widens ? std::ldexp(1.0F, 1 - input.encoding.bits) : 1;
  }
  /// The same, but 1 unless the output is audio too.
  [[nodiscard]] float audio_gain() const {
    return output.media == Media::kAudio ? full_scale_gain() : 1;
  }

  const std::shared_ptr<Device>& device;
  /// Work from an earlier plan may still be on it: finish() it before freeing what that uses.
  Stream& stream;
  const Layout& input;
  const Layout& output;  ///< As negotiated, with the encoding that its format has.
  jit::Compile compile;
};

/// `count` samples of some items, from their sample `first` on.
struct Stretch {
  Items items;
  std::size_t first;
  std::size_t count;
};

/// The work of one call.
struct Chunk {
  Window in;
  /// Outputs that `in` completes, which may be none. They are `in` itself when the stage works in
  /// place. Unless the plan keeps or gathers buffers, they are dense. Unless it has `packed_inputs`
  /// too, they are aligned as a block is.
  Items out;
  std::int64_t start = 0;     ///< The item of `in` at which the first output's group starts.
  std::uint64_t earlier = 0;  ///< Items of this run before `in`.
  std::uint64_t given = 0;    ///< Outputs of this run before `out`.
  std::uint64_t first = 0;    ///< The number of its first item in the stream. It follows seeks.
  /// For each further input, as many samples as `in` has.
  std::span<const std::vector<Stretch>> others;
  /// Instead, if the plan has `packed_inputs`: as many items as `in` has, and as many held.
  std::span<const Window> other_windows;
  /// For each of the plan's further outputs, as many as `out` has.
  std::span<const Items> further;
};

/// Numbers that the user may change while playing. Each call gives the present ones.
using LiveParams = std::function<const std::vector<double>&()>;

/// One thread at a time calls it, and one stream carries all its work, which has ended when it
/// goes. Any member may throw: UserError for its settings, and InputError for its input.
class Operation : Immovable {
 public:
  virtual ~Operation() = default;

  /// Called for each new format, between runs. It touches no device.
  [[nodiscard]] virtual Plan plan(const Layout& input) = 0;
  /// Called before the first chunk of a plan or on another device: the place to load kernels and
  /// constants.
  virtual void prepare(const Setup& setup) = 0;
  /// Enqueues the work on a chunk. It writes every sample of the output, but no padding.
  virtual void enqueue(Stream& stream, const Chunk& chunk) = 0;
  /// The same for the outputs that are still due at the end of a run. `chunk.in` has no new items.
  virtual void finish(Stream& stream, const Chunk& chunk) { enqueue(stream, chunk); }
  /// For a plan that `selects`, whose `chunk.out` has only a count. Once the work on a chunk has
  /// ended, this is how many outputs it found, and the next enqueues their writing.
  [[nodiscard]] virtual std::size_t selected() const { return 0; }
  virtual void write_selected(Stream& /*stream*/, const Items& /*out*/) {}
  /// Where it places a video frame in its output, if it does so.
  [[nodiscard]] virtual std::optional<Fitting> fitting(const Layout& /*frame*/) const {
    return std::nullopt;
  }
  /// Called at the end of the stream, when all work has ended: the place to warn of what it showed.
  virtual void review() {}
};

}  // namespace cudachunk::kernels
