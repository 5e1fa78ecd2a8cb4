// An expression as a list of real operations, which both back ends follow.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "kernels/expression/operations.hpp"

namespace cudachunk::expression {

/// What a value changes with. All but the last are computed in float64.
enum class Level : std::uint8_t { kConstant, kParams, kIndex, kSample };

/// The number of the instruction that gives a value.
using Register = std::size_t;

struct Instruction {
  Op op;
  Level level;
  bool wide;  ///< In float64, not float32. An operation's operands are too, but for kConvert's.
  std::array<Register, 3> operands{};  ///< Those that the formula does not use repeat the first.
  double constant = 0;
  std::size_t source = 0;  ///< Which param, input, array, neighbour or axis.
  int part = 0;            ///< 1 for the imaginary one.
};

struct Value {
  Register real;
  std::optional<Register> imaginary;
};

/// A sample of an input, so far along each axis from the present one. Time comes first.
struct Neighbour {
  bool operator==(const Neighbour&) const = default;

  std::size_t input;
  std::vector<std::int64_t> offsets;
};

class Program {
 public:
  /// `wide` is the precision of everything that depends on samples.
  explicit Program(bool wide) : wide_{wide} {}

  /// These append an instruction, unless an equal one is there.
  Register constant(double value);
  Register bring(Op op, std::size_t source = 0, int part = 0);
  /// Converts operands as needed.
  Register apply(Op op, Register a, std::optional<Register> b = {}, std::optional<Register> c = {});
  Register convert(Register value, bool wide);

  [[nodiscard]] bool wide() const noexcept { return wide_; }
  [[nodiscard]] const std::vector<Instruction>& code() const noexcept { return code_; }
  [[nodiscard]] bool uses(Op op, std::optional<std::size_t> source = {}) const;

  /// The value of every register up to Level::kParams. The others are left 0.
  [[nodiscard]] std::vector<double> evaluate(std::span<const double> params) const;

  /// The registers of Level::kParams that the work on each sample needs.
  [[nodiscard]] std::vector<Register> uniforms() const;

  Value result{};  ///< Both parts have one precision.
  std::vector<Neighbour> neighbours;

 private:
  using Key = std::tuple<Op, bool, std::array<Register, 3>, std::uint64_t, std::size_t, int>;

  Register append(const Instruction& instruction);

  bool wide_;
  std::vector<Instruction> code_;
  std::map<Key, Register> known_;
};

/// Runs one operation. Registers of either precision are held as doubles.
[[nodiscard]] double execute(const Instruction& instruction, double a, double b, double c);

}  // namespace cudachunk::expression
