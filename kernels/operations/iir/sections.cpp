#include "kernels/operations/iir/sections.hpp"

#include <algorithm>

#include "kernels/runtime/log.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk::kernels {
namespace {

// A pole outside the unit circle shows as a state that grows by itself. Within 2^32 samples, one of
// 1 + 1e-8 passes this bound, and a double pole on the circle does not.
constexpr std::uint64_t kMostFollowed = std::uint64_t{1} << 32;
constexpr double kMostGrowth = 1e14;
// Rounding in the state grows as much. From here on, float32 results show it.
constexpr double kHarmfulGrowth = 1e8;
constexpr double kRounding = 0x1p-53;

std::vector<std::complex<double>> numbers_of(const npy::Array& array) {
  const std::vector<double> values = array.values<double>();
  std::vector<std::complex<double>> numbers(array.count());
  for (std::size_t n = 0; n < numbers.size(); ++n)
    numbers[n] = array.is_complex() ? std::complex{values[2 * n], values[2 * n + 1]} : values[n];
  return numbers;
}

void check_polynomial(const npy::Array& array, bool complex) {
  const std::size_t most = kMostStates / (complex ? 2 : 1) + 1;
  if (std::ranges::max(array.shape()) != array.count())
    array.refuse("has the shape " + to_string(array.shape()) + ", but needs one row or column.");
  if (array.count() <= most) return;
  array.refuse("has " + std::to_string(array.count()) + " numbers; the limit is " +
               std::to_string(most) +
               ". A longer b can go into a cudachunkfir before this element.");
}

StateMatrix identity(std::size_t size) {
  StateMatrix matrix{size, std::vector<DoubleDouble>(size * size)};
  for (std::size_t n = 0; n < size; ++n) matrix.terms[n * size + n].high = 1;
  return matrix;
}

// Each column is a state, which runs through so many samples of silence.
template <int Parts>
StateMatrix stepped(const Cascade& cascade, const StateMatrix& before, std::uint64_t samples) {
  StateMatrix after{before.size};
  std::vector<Cascade::Value<DoubleDouble, Parts>> state(before.size / Parts);
  for (std::size_t column = 0; column < before.size; ++column) {
    for (std::size_t row = 0; row < before.size; ++row)
      state[row / Parts][row % Parts] = before.terms[column * before.size + row];
    for (std::uint64_t n = 0; n < samples; ++n) cascade.step<DoubleDouble, Parts>({}, state.data());
    for (const auto& value : state)
      after.terms.insert(after.terms.end(), value.begin(), value.end());
  }
  return after;
}

// What 1, 2, 4 and so on samples of silence do to a state.
class Powers {
 public:
  Powers(const Cascade& cascade, int parts)
      : cascade_{cascade},
        step_{parts == 2 ? stepped<2> : stepped<1>},
        matrix_{step_(cascade, identity(cascade.sections * cascade.order * parts), 1)} {}

  [[nodiscard]] const StateMatrix& matrix() const { return matrix_; }
  [[nodiscard]] std::uint64_t samples() const { return samples_; }

  // Where many poles lie close together, the terms first grow huge, and squaring them would lose
  // every digit. Running the filter loses far fewer.
  void advance() {
    const bool steps = cascade_.order > 2 && matrix_.largest() > 1 &&
                       samples_ * matrix_.terms.size() <= kMostStepping;
    matrix_ = steps ? step_(cascade_, matrix_, samples_) : matrix_.squared();
    samples_ *= 2;
  }

 private:
  static constexpr std::uint64_t kMostStepping = 1 << 22;  // Terms times samples.

  Cascade cascade_;
  StateMatrix (*step_)(const Cascade&, const StateMatrix&, std::uint64_t);
  StateMatrix matrix_;
  std::uint64_t samples_ = 1;
};

}  // namespace

StateMatrix StateMatrix::squared() const {
  StateMatrix square{size, std::vector<DoubleDouble>(terms.size())};
  for (std::size_t n = 0; n < terms.size(); ++n) {
    for (std::size_t k = 0; k < size; ++k)
      add_product(square.terms[n], terms[k * size + n % size], terms[n / size * size + k]);
    square.terms[n] = normalised(square.terms[n]);
  }
  return square;
}

double StateMatrix::largest() const {
  double most = 0;
  for (const DoubleDouble& term : terms) {
    if (std::isnan(term.high)) return term.high;
    most = std::max(most, std::abs(term.high));
  }
  return most;
}

Sections::Sections(std::size_t count, std::size_t order, bool complex)
    : count_{static_cast<int>(count)}, order_{static_cast<int>(order)}, parts_{complex ? 2 : 1} {}

Sections Sections::of_polynomials(const npy::Array& b, const npy::Array& a) {
  const bool complex = b.is_complex() || a.is_complex();
  check_polynomial(b, complex);
  check_polynomial(a, complex);
  Sections one{1, std::max({b.count(), a.count(), std::size_t{2}}) - 1, complex};
  one.append(numbers_of(b), numbers_of(a), "a");
  return one;
}

Sections Sections::of_biquads(const npy::Array& sos) {
  constexpr std::size_t kWidth = 6;
  const std::size_t count = sos.count() / kWidth;
  const std::size_t most = kMostStates / (sos.is_complex() ? 4 : 2);
  const bool is_flat = std::ranges::max(sos.shape()) == sos.count();
  if (sos.count() % kWidth != 0 || (!is_flat && sos.shape().back() != kWidth)) {
    sos.refuse("has the shape " + to_string(sos.shape()) +
               ", but needs a row of b0, b1, b2, a0, a1, a2 for each section.");
  }
  if (count > most) {
    sos.refuse("has " + std::to_string(count) + " sections; the limit is " + std::to_string(most) +
               ". Give the others to a second cudachunkiir.");
  }
  Sections all{count, 2, sos.is_complex()};
  const Polynomial numbers = numbers_of(sos);
  for (std::size_t n = 0; n < count; ++n) {
    const auto row = numbers.begin() + static_cast<std::ptrdiff_t>(n * kWidth);
    all.append({row, row + 3}, {row + 3, row + kWidth}, "Section " + std::to_string(n) + " of sos");
  }
  return all;
}

void Sections::append(Polynomial b, Polynomial a, const std::string& name) {
  if (a.front() == 0.0)
    throw UserError{name + " has an a[0] of 0, by which the output is divided."};
  b.resize(order_ + 1);
  a.resize(order_ + 1);
  const std::size_t first = coefficients_.size();
  const auto add = [&](std::complex<double> number) {
    number /= a.front();
    coefficients_.push_back(number.real());
    if (parts_ == 2) coefficients_.push_back(number.imag());
  };
  add(b.front());
  for (int k = 1; k <= order_; ++k) {
    add(b[k]);
    add(-a[k]);
  }
  follow_decay({&coefficients_[first], 1, order_}, name);
}

// A section is driven by the one before until that has settled, so their times add up.
void Sections::follow_decay(Cascade section, const std::string& name) {
  double growth = 0;
  for (Powers powers{section, parts_}; powers.samples() <= kMostFollowed; powers.advance()) {
    const double size = powers.matrix().largest();
    if (!(size <= kMostGrowth)) {
      throw UserError{name +
                      " has a pole outside the unit circle, so the output would grow without end." +
                      (order_ > 2 ? " Or its poles lie too close together for float64 to keep them "
                                    "inside: then give the filter as sos."
                                  : "")};
    }
    growth = std::max(growth, size);
    if (size > kRounding) continue;
    if (settling_) *settling_ += powers.samples();
    if (growth > kHarmfulGrowth) {
      warn_user(name +
                " has poles so close together that rounding shows in the result, as it "
                "does in that of lfilter. Give the filter as sos.");
    }
    return;
  }
  settling_.reset();
}

std::vector<StateMatrix> Sections::transitions(int count) const {
  Powers powers{cascade(coefficients_.data()), parts_};
  std::vector<StateMatrix> all{powers.matrix()};
  while (std::ssize(all) < count) {
    powers.advance();
    all.push_back(powers.matrix());
  }
  return all;
}

}  // namespace cudachunk::kernels
