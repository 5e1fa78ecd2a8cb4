#include "kernels/expression/operations.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace cudachunk::expression {
namespace {

// CUDA has these overloads in the global namespace.
using std::atan2, std::ceil, std::cos, std::exp, std::fabs, std::floor, std::fmod, std::hypot,
    std::log, std::log10, std::pow, std::round, std::sin, std::sqrt, std::tanh;

template <class Formula>
constexpr Operation describe(Op op, const char* text, int size, Formula formula) {
  return {op, text, size, formula, formula};
}

#define CUDACHUNK_OPERATION(op, size, formula) \
  describe(Op::op, #formula, size,             \
           []<class T>(T a, [[maybe_unused]] T b, [[maybe_unused]] T c) -> T { return formula; })

// NOLINTBEGIN(misc-redundant-expression): a != a finds NaN.
constexpr std::array kOperations{
    CUDACHUNK_OPERATION(kConvert, 0, a),
    CUDACHUNK_OPERATION(kNegate, 1, -a),
    CUDACHUNK_OPERATION(kAdd, 1, a + b),
    CUDACHUNK_OPERATION(kSubtract, 1, a - b),
    CUDACHUNK_OPERATION(kMultiply, 1, a* b),
    CUDACHUNK_OPERATION(kDivide, 10, a / b),
    CUDACHUNK_OPERATION(kRemainder, 60, fmod(a, b)),
    CUDACHUNK_OPERATION(kLess, 1, T(a < b)),
    CUDACHUNK_OPERATION(kLessOrEqual, 1, T(a <= b)),
    CUDACHUNK_OPERATION(kEqual, 1, T(a == b)),
    CUDACHUNK_OPERATION(kUnequal, 1, T(a != b)),
    CUDACHUNK_OPERATION(kSelect, 1, a != 0 ? b : c),
    CUDACHUNK_OPERATION(kMin, 2, b < a || a != a ? b : a),
    CUDACHUNK_OPERATION(kMax, 2, b > a || a != a ? b : a),
    CUDACHUNK_OPERATION(kAbs, 1, fabs(a)),
    CUDACHUNK_OPERATION(kFloor, 1, floor(a)),
    CUDACHUNK_OPERATION(kCeil, 1, ceil(a)),
    CUDACHUNK_OPERATION(kRound, 4, round(a)),
    CUDACHUNK_OPERATION(kSqrt, 10, sqrt(a)),
    CUDACHUNK_OPERATION(kHypot, 30, hypot(a, b)),
    CUDACHUNK_OPERATION(kExp, 20, exp(a)),
    CUDACHUNK_OPERATION(kLog, 30, log(a)),
    CUDACHUNK_OPERATION(kLog10, 30, log10(a)),
    CUDACHUNK_OPERATION(kPow, 100, pow(a, b)),
    CUDACHUNK_OPERATION(kSin, 100, sin(a)),
    CUDACHUNK_OPERATION(kCos, 100, cos(a)),
    CUDACHUNK_OPERATION(kTanh, 30, tanh(a)),
    CUDACHUNK_OPERATION(kAtan2, 60, atan2(a, b)),
};
// NOLINTEND(misc-redundant-expression)

static_assert(kOperations.size() == static_cast<std::size_t>(Op::kConstant) &&
              std::ranges::is_sorted(kOperations, {}, &Operation::op));

}  // namespace

const Operation& operation(Op op) { return kOperations.at(static_cast<std::size_t>(op)); }

}  // namespace cudachunk::expression
