#pragma once

#include "kernels/operations/operation.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {

/// Which items of the whole stream an operation takes, and which outputs it gives. That is all of
/// them, but for a slice of time and for a shard.
///
/// Shards count the frames of batches. The other numbers count the operation's items.
class Places {
 public:
  Places() = default;
  /// The two layouts are those of the caps.
  Places(const kernels::Plan& plan, const Layout& input, const Layout& output, const Shard& shard);

  [[nodiscard]] const Shard& output() const noexcept { return output_; }
  /// The input that gives these items of the output's whole.
  [[nodiscard]] Interval inputs_for(Interval wanted) const;
  /// Takes no more than that. If the shard lacks some of it, it takes what comes as a stream of its
  /// own instead.
  void narrow(Interval wanted);

  /// The number of the shard's first item.
  [[nodiscard]] std::uint64_t origin() const noexcept { return origin_; }
  /// Whether a slice counts from an end that nobody has told of.
  [[nodiscard]] bool lacks_length() const noexcept { return lacks_length_; }
  /// The items that are taken of a chunk. If it `starts_run`, the first is on a slice's step.
  [[nodiscard]] Interval taken_of(Interval chunk, bool starts_run) const;
  /// The outputs to give of a run that starts at `item`, counted from that run's first.
  [[nodiscard]] Interval given_from(std::uint64_t item) const;
  /// The outputs before the shard's nth item.
  [[nodiscard]] std::uint64_t given_before(std::uint64_t n) const;
  [[nodiscard]] bool takes_last_item() const noexcept { return taken_.end == slice_.end; }
  [[nodiscard]] bool is_past_slice(std::uint64_t item) const noexcept {
    return has_stop_ && item > slice_.end;
  }

 private:
  [[nodiscard]] std::uint64_t outputs_before(std::uint64_t item) const;

  kernels::Cadence cadence_;
  Shard input_;
  Shard output_;
  std::uint64_t frames_in_ = 1;  // In an item, where a batch is one. So is the next.
  std::uint64_t frames_out_ = 1;
  std::uint64_t batch_ = 1;  // Outputs in a buffer that the stage gathers.
  std::uint64_t origin_ = 0;
  bool lacks_length_ = false;
  bool has_stop_ = false;
  bool gives_all_ = false;  // A reduction must give every group that it completes.
  Interval slice_;
  Interval taken_;
  Interval given_;
};

}  // namespace cudachunk
