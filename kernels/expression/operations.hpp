// The real arithmetic that every expression comes down to.
#pragma once

#include <cstdint>

namespace cudachunk::expression {

enum class Op : std::uint8_t {
  kConvert,
  kNegate,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kLess,
  kLessOrEqual,
  kEqual,
  kUnequal,
  kSelect,
  kMin,
  kMax,
  kAbs,
  kFloor,
  kCeil,
  kRound,
  kSqrt,
  kHypot,
  kExp,
  kLog,
  kLog10,
  kPow,
  kSin,
  kCos,
  kTanh,
  kAtan2,
  // The rest are no operations, but bring values in.
  kConstant,
  kParam,
  kInput,
  kArray,
  kIndex,
  kChannel,
  kNeighbour,
  kPlace,  ///< Along an axis.
};

/// One formula, in `a`, `b` and `c` of type `T`, serves as the host's code and as the device's
/// text.
struct Operation {
  Op op;
  const char* formula;
  int size;  ///< Roughly, in machine instructions.
  float (*narrow)(float, float, float);
  double (*wide)(double, double, double);
};

[[nodiscard]] constexpr bool is_operation(Op op) { return op < Op::kConstant; }

[[nodiscard]] const Operation& operation(Op op);

}  // namespace cudachunk::expression
