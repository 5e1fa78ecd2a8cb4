// Storing the results of reductions, and telling the user what their type could not hold.
#pragma once

#include <atomic>
#include <memory>

#include "kernels/layout.hpp"
#include "kernels/runtime/block_pool.hpp"

namespace cudachunk::kernels {

/// It holds the sum of any number of 64-bit integers that a run can have.
using Exact = __int128_t;

/// What the output's type has done to results. It lies in pinned memory, where the host may look.
struct Losses {
  int rounded = 0;  ///< An Exact, to another whole number.
  int out_of_range = 0;
};

/// The numbers of a chunk's outputs.
struct Results {
  CUDACHUNK_FOLDED void write(std::size_t index, double result) const {
    if (encoding.kind == Encoding::Kind::kFloat && encoding.bytes == 4) {
      const auto stored = static_cast<float>(result);
      reinterpret_cast<float*>(data)[index] = stored;
      if (std::isinf(stored) && !std::isinf(result)) raise(&Losses::out_of_range);
      return;
    }
    write_any(index, result);
  }

  __attribute__((noinline)) CUDACHUNK_SHARED void write_any(std::size_t index,
                                                            double result) const {
    encode(encoding, data + index * encoding.bytes, result);
    const auto stored = decode<double>(encoding, data + index * encoding.bytes);
    if (encoding.is_integer() ? !(std::abs(stored - result) < 1)
                              : std::isinf(stored) && !std::isinf(result))
      raise(&Losses::out_of_range);
  }

  __attribute__((noinline)) CUDACHUNK_SHARED void write(std::size_t index, Exact result) const {
    if (encoding.is_integer() && encoding.bytes == 8) {
      const Exact low = encoding.kind == Encoding::Kind::kSigned ? -(Exact{1} << 63) : 0;
      const Exact high = low + (Exact{1} << 64) - 1;
      const bool kept = low <= result && result <= high;
      if (!kept) raise(&Losses::out_of_range);
      const Exact nearest = result < low ? low : high;
      reinterpret_cast<std::uint64_t*>(data)[index] =
          static_cast<std::uint64_t>(kept ? result : nearest);
      return;
    }
    const auto near = static_cast<double>(result);
    write(index, near);
    if (decode<double>(encoding, data + index * encoding.bytes) != near ||
        static_cast<Exact>(near) != result)
      raise(&Losses::rounded);
  }

  CUDACHUNK_SHARED void raise(int Losses::* flag) const {
    if (losses == nullptr) return;
#ifdef __CUDA_ARCH__
    losses->*flag = 1;
#else
    std::atomic_ref{losses->*flag} = 1;
#endif
  }

  std::uint8_t* data = nullptr;
  Encoding encoding;
  Losses* losses = nullptr;
};

/// Chooses the type of a reduction's results, and warns once if it loses any.
class ResultType {
 public:
  explicit ResultType(std::optional<SampleType> asked) : asked_{asked} {}

  /// `exact` says that the results are whole numbers, and `usual` is their type unless another was
  /// asked for. @throws UserError if one is complex and the other is not.
  [[nodiscard]] SampleType plan(const Layout& input, SampleType usual, bool exact);
  /// The stream must be idle.
  void prepare(const std::shared_ptr<Device>& device);
  [[nodiscard]] Results at(std::uint8_t* data) const;
  void review();

 private:
  [[nodiscard]] Losses* losses() const;

  std::optional<SampleType> asked_;
  SampleType type_ = SampleType::kFloat32;
  SampleType exact_type_ = SampleType::kInt64;  // What a warning advises.
  bool is_watched_ = false;
  std::unique_ptr<Block> losses_;
  bool warned_ = false;
};

/// As wide as float input, and at least float32.
[[nodiscard]] SampleType float_type_for(const Layout& input, bool complex);

}  // namespace cudachunk::kernels
