#include "kernels/expression/functions.hpp"

#include <array>

#include "kernels/expression/tokens.hpp"

namespace cudachunk::expression {
namespace {

using enum Op;
using Arguments = std::span<const Value>;

Register imaginary(Program& p, const Value& z) {
  return z.imaginary ? *z.imaginary : p.constant(0);
}

// Applies `op` to both parts of `z`, with a real second operand or none.
Value each_part(Program& p, Op op, const Value& z, std::optional<Register> other = {}) {
  const Register real = p.apply(op, z.real, other);
  return {real, z.imaginary ? std::optional{p.apply(op, *z.imaginary, other)} : std::nullopt};
}

Register differs(Program& p, const Value& a, const Value& b) {
  const Register real = p.apply(kUnequal, a.real, b.real);
  if (!a.imaginary && !b.imaginary) return real;
  return p.apply(kMax, real, p.apply(kUnequal, imaginary(p, a), imaginary(p, b)));
}

// 1 or 0, which survives a conversion to float32 where a tiny value would not.
Register truth(Program& p, const Value& value) { return differs(p, value, {p.constant(0)}); }
Register opposite(Program& p, Register truth) { return p.apply(kEqual, truth, p.constant(0)); }

template <Op Operator>
Value real_function(Program& p, Arguments x) {
  return {p.apply(Operator, x.front().real, x.back().real)};
}

template <Op Operator>
Value mirrored(Program& p, Arguments x) {
  return {p.apply(Operator, x[1].real, x[0].real)};
}

template <Op Operator>
Value logical(Program& p, Arguments x) {
  const Register first = truth(p, x[0]);
  return {p.apply(Operator, first, truth(p, x[1]))};
}

template <Op Operator>
Value sum(Program& p, Arguments x) {
  const Register real = p.apply(Operator, x[0].real, x[1].real);
  if (!x[1].imaginary) return {real, x[0].imaginary};
  return {real, p.apply(Operator, imaginary(p, x[0]), x[1].imaginary)};
}

// a b + c d, or a b - c d.
Register products(Program& p, Register a, Register b, Op op, Register c, Register d) {
  const Register first = p.apply(kMultiply, a, b);
  return p.apply(op, first, p.apply(kMultiply, c, d));
}

Value multiply(Program& p, Arguments x) {
  const auto [a, b] = x[0];
  const auto [c, d] = x[1];
  if (!d) return each_part(p, kMultiply, x[0], c);
  if (!b) return each_part(p, kMultiply, x[1], a);
  return {products(p, a, c, kSubtract, *b, *d), products(p, a, *d, kAdd, *b, c)};
}

// Smith's method, which avoids the squares that overflow.
Value divide(Program& p, Arguments x) {
  if (!x[1].imaginary) return each_part(p, kDivide, x[0], x[1].real);
  const Register a = x[0].real;
  const Register b = imaginary(p, x[0]);
  const Register c = x[1].real;
  const Register d = imaginary(p, x[1]);
  const Register size_of_c = p.apply(kAbs, c);
  const Register steep = p.apply(kLess, size_of_c, p.apply(kAbs, d));
  const Register large = p.apply(kSelect, steep, d, c);
  const Register small = p.apply(kSelect, steep, c, d);
  const Register u = p.apply(kSelect, steep, b, a);
  const Register v = p.apply(kSelect, steep, a, b);
  const Register ratio = p.apply(kDivide, small, large);
  const Register scale = p.apply(kAdd, large, p.apply(kMultiply, small, ratio));
  const Register real = p.apply(kAdd, u, p.apply(kMultiply, v, ratio));
  const Register cross = p.apply(kSubtract, v, p.apply(kMultiply, u, ratio));
  return each_part(p, kDivide, {real, p.apply(kSelect, steep, p.apply(kNegate, cross), cross)},
                   scale);
}

Value choose(Program& p, Arguments x) {
  const Register condition = truth(p, x[0]);
  const Register real = p.apply(kSelect, condition, x[1].real, x[2].real);
  if (!x[1].imaginary && !x[2].imaginary) return {real};
  return {real, p.apply(kSelect, condition, imaginary(p, x[1]), imaginary(p, x[2]))};
}

Value exponential(Program& p, Arguments x) {
  const Register size = p.apply(kExp, x[0].real);
  const auto angle = x[0].imaginary;
  if (!angle) return {size};
  return each_part(p, kMultiply, {p.apply(kCos, *angle), p.apply(kSin, *angle)}, size);
}

// A square is exact, and far cheaper.
Value power(Program& p, Arguments x) {
  if (x[1].real == p.constant(2)) return {p.apply(kMultiply, x[0].real, x[0].real)};
  return real_function<kPow>(p, x);
}

Value norm(Program& p, Arguments x) {
  const auto [a, b] = x[0];
  return {b ? products(p, a, a, kAdd, *b, *b) : p.apply(kMultiply, a, a)};
}

Value conjugate(Program& p, Arguments x) {
  const auto [a, b] = x[0];
  return b ? Value{a, p.apply(kNegate, *b)} : x[0];
}

Value magnitude(Program& p, Arguments x) {
  return {p.apply(x[0].imaginary ? kHypot : kAbs, x[0].real, x[0].imaginary)};
}

Value clamp(Program& p, Arguments x) {
  return {p.apply(kMin, p.apply(kMax, x[0].real, x[1].real), x[2].real)};
}

// Batcher's odd-even merge sort. The GPU's compiler drops the steps that the middle does not need.
void sort(Program& p, std::vector<Register>& values) {
  const std::size_t count = values.size();
  for (std::size_t run = 1; run < count; run *= 2) {
    for (std::size_t gap = run; gap != 0; gap /= 2) {
      for (std::size_t low = gap % run; low + gap < count; ++low) {
        const std::size_t high = low + gap;
        if ((low - gap % run) / gap % 2 != 0 || low / (2 * run) != high / (2 * run)) continue;
        const Register least = p.apply(kMin, values[low], values[high]);
        values[high] = p.apply(kMax, values[low], values[high]);
        values[low] = least;
      }
    }
  }
}

// As in NumPy, an even count gives the mean of the middle two, and a NaN gives NaN.
Value median(Program& p, Arguments x) {
  std::vector<Register> sorted;
  for (const Value& value : x) sorted.push_back(value.real);
  sort(p, sorted);
  Register middle = sorted[x.size() / 2];
  if (x.size() % 2 == 0)
    middle = p.apply(kMultiply, p.apply(kAdd, sorted[x.size() / 2 - 1], middle), p.constant(0.5));
  for (const Value& value : x)
    middle = p.apply(kSelect, differs(p, value, value), value.real, middle);
  return {middle};
}

constexpr auto kFunctions = std::to_array<Function>({
    {"+", 2, true, sum<kAdd>},
    {"-", 2, true, sum<kSubtract>},
    {"-", 1, true, [](Program& p, Arguments x) { return each_part(p, kNegate, x[0]); }},
    {"*", 2, true, multiply},
    {"/", 2, true, divide},
    {"%", 2, false, real_function<kRemainder>},
    {"<", 2, false, real_function<kLess>},
    {"<=", 2, false, real_function<kLessOrEqual>},
    {">", 2, false, mirrored<kLess>},
    {">=", 2, false, mirrored<kLessOrEqual>},
    {"==", 2, true,
     [](Program& p, Arguments x) { return Value{opposite(p, differs(p, x[0], x[1]))}; }},
    {"!=", 2, true, [](Program& p, Arguments x) { return Value{differs(p, x[0], x[1])}; }},
    {"&&", 2, true, logical<kMin>},
    {"||", 2, true, logical<kMax>},
    {"!", 1, true, [](Program& p, Arguments x) { return Value{opposite(p, truth(p, x[0]))}; }},
    {"?", 3, true, choose},
    {"abs", 1, true, magnitude},
    {"min", 2, false, real_function<kMin>},
    {"max", 2, false, real_function<kMax>},
    {"clamp", 3, false, clamp},
    {"sqrt", 1, false, real_function<kSqrt>},
    {"exp", 1, true, exponential},
    {"log", 1, false, real_function<kLog>},
    {"log10", 1, false, real_function<kLog10>},
    {"pow", 2, false, power},
    {"sin", 1, false, real_function<kSin>},
    {"cos", 1, false, real_function<kCos>},
    {"tanh", 1, false, real_function<kTanh>},
    {"atan2", 2, false, real_function<kAtan2>},
    {"floor", 1, false, real_function<kFloor>},
    {"ceil", 1, false, real_function<kCeil>},
    {"round", 1, false, real_function<kRound>},
    {"isnan", 1, true, [](Program& p, Arguments x) { return Value{differs(p, x[0], x[0])}; }},
    {"real", 1, true, [](Program&, Arguments x) { return Value{x[0].real}; }},
    {"imag", 1, true, [](Program& p, Arguments x) { return Value{imaginary(p, x[0])}; }},
    {"conj", 1, true, conjugate},
    {"norm", 1, true, norm},
    {"arg", 1, true,
     [](Program& p, Arguments x) { return Value{p.apply(kAtan2, imaginary(p, x[0]), x[0].real)}; }},
    {"complex", 2, false, [](Program&, Arguments x) { return Value{x[0].real, x[1].real}; }},
    {"median", 1, false, median, 27, false},
    {"index", 1, false, nullptr, 1, false},
});

}  // namespace

const Function* find_function(std::string_view name, std::size_t arguments) {
  const Function* found = nullptr;
  for (const Function& function : kFunctions) {
    if (function.name == name && (found == nullptr || function.arguments == arguments))
      found = &function;
  }
  return found;
}

std::string function_names() {
  std::string names;
  for (const Function& function : kFunctions) {
    if (is_name(function.name)) names += (names.empty() ? "" : ", ") + std::string{function.name};
  }
  return names;
}

}  // namespace cudachunk::expression
