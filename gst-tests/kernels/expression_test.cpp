// The language, and the CUDA that it becomes. None of this needs a GPU.

#include <cmath>
#include <numbers>

#include "gst-tests/support/fixture.hpp"
#include "kernels/expression/translate.hpp"
#include "kernels/operations/map/source.hpp"

namespace cudachunk::test {
namespace {

using namespace expression;

const Scope kScope{.inputs = {{"x"}, {"z", true}}, .arrays = {{"dark"}}, .params = {{"k"}}};

Program program_of(const std::string& text, const Scope& scope = kScope) {
  return translate(parse(text), scope);
}

double value_of(const std::string& text) {
  const Program program = program_of(text);
  return program.evaluate(std::array{3.0}).at(program.result.real);
}

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  while (times-- != 0) all += text;
  return all;
}

TEST(Expression, MeansWhatItDoesInC) {
  const std::vector<std::pair<std::string, double>> cases{
      {"1 + 2 * 3", 7},
      {"(1 + 2) * 3", 9},
      {"8 - 3 - 2", 3},
      {"8 / 4 / 2", 1},
      {"7 / 2", 3.5},
      {"-7 % 4", -3},
      {"7.5 % 2", 1.5},
      {"- -k", 3},
      {"+k", 3},
      {"2 * -k", -6},
      {"1 < 2 == 1", 1},
      {"3 > 2 > 1", 0},
      {"2 >= 2", 1},
      {"3 <= 2", 0},
      {"k != 3", 0},
      {"1 || 0 && 0", 1},
      {"0.5 && -2", 1},
      {"!k + 1", 1},
      {"!!1e-300", 1},
      {"0 ? 1 : 0 ? 2 : 3", 3},
      {"1 ? 0 ? 1 : 2 : 3", 2},
      {"1 + 1 ? 5 : 6", 5},
      {".5 + 5. + 1e1 + 1E-1f", 15.6},
      {"0x1F + 010", 41},
      {"0xe+1", 15},
      {" k\t*\r\n2\u00a0", 6},
      {"pi", std::numbers::pi},
      {"min(k, 2) + max(k, 2)", 5},
      {"min(0/0, 2) + max(1, 0/0)", 3},
      {"clamp(9, 0, k)", 3},
      {"round(2.5) + round(-0.5)", 2},
      {"floor(-1.5) * ceil(1.2)", -4},
      {"pow(2, k) + pow(k, 2)", 17},
      {"isnan(sqrt(-1)) + isnan(1/0)", 1},
      {"log10(1000)", 3},
      {"abs(complex(k, 4)) + abs(-1)", 6},
      {"norm(complex(k, 4))", 25},
      {"arg(-1)", std::numbers::pi},
      {"imag(conj(complex(1, 2) * complex(k, 4)))", -10},
      {"real(complex(1, 2) * complex(k, 4))", -5},
      {"imag(complex(-5, 10) / complex(k, 4))", 2},
      {"imag(complex(-2, 11) / complex(4, k))", 2},
      {"real(complex(1e300, 1e300) / complex(1e300, 1e300))", 1},
      {"imag(2 / complex(0, 1))", -2},
      {"imag(1 - complex(0, 2))", -2},
      {"imag(exp(complex(0, pi / 2)))", 1},
      {"complex(1, 2) == complex(1, 3)", 0},
      {"imag(complex(0, 1) ? complex(1, 7) : 2)", 7},
  };
  for (const auto& [text, value] : cases) EXPECT_DOUBLE_EQ(value_of(text), value) << text;
}

TEST(Expression, AnErrorGivesTheColumnAndTheCause) {
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"", 1, "expected a number"},
      {"x +", 4, "found the end"},
      {"x y", 3, "an operator"},
      {"2 * (x + 1", 11, "'(' in column 5"},
      {"x)", 2, "found ')'"},
      {"x ? 1", 6, "':'"},
      {"x ^ 2", 3, "pow(a, b)"},
      {"x ** 2", 3, "pow(a, b)"},
      {"x = 1", 3, "=="},
      {"x & 1", 3, "&&"},
      {"dark[0]", 1, "broadcast"},
      {"x\u00a0− 1", 3, "write -"},
      {"x; y", 2, "';'"},
      {"x\xff", 2, "ASCII"},
      {"2pi", 1, "'2pi' is not a number"},
      {"1.2.3", 1, "not a number"},
      {"1e999", 1, "float64"},
      {"x * 1j", 5, "complex(0, y)"},
      {"1 + gain", 5, "Known are x, z, dark, k, i, ch and pi"},
      {"tan(x)", 1, "no function 'tan'"},
      {"k(2)", 1, "no function"},
      {"sin", 1, "is a function"},
      {"1 + min(x)", 5, "takes 2 arguments, not 1"},
      {"sin()", 1, "takes 1 argument,"},
      {"sin(x,)", 7, "')'"},
      {"z < 1", 3, "needs real values"},
      {"1 + sqrt(z)", 5, "needs real values"},
      {repeated("(", 65) + "x" + repeated(")", 65), 66, "64 levels"},
      {repeated("-", 4000) + "x", 66, "64 levels"},
      {repeated("x+", 1'000'000) + "x", 4097, "4096 characters"},
  };
  for (const auto& [text, column, cause] : cases) {
    EXPECT_THAT(
        error_of([&] { program_of(text); }),
        AllOf(testing::StartsWith("Column " + std::to_string(column) + ' '), HasSubstr(cause)))
        << text.substr(0, 40);
  }
}

TEST(Expression, WhatIsWithinTheLimitsIsTaken) {
  EXPECT_EQ(value_of(repeated("(", 64) + "k" + repeated(")", 64)), 3);
  EXPECT_EQ(value_of(repeated("k+", 2047) + "10"), 3 * 2047 + 10);
  EXPECT_THAT(error_of([] { program_of(repeated("z/", 1000) + "z"); }),
              HasSubstr("4096 real operations"));
  std::string many = "x";
  for (int n = 1; n <= 257; ++n) many += "+k/" + std::to_string(n);
  EXPECT_THAT(error_of([&] { program_of(many); }), HasSubstr("More than 256"));
}

TEST(Expression, NothingMayHideABuiltInName) {
  for (const char* name : {"x", "i", "ch", "pi", "min", "z"}) {
    EXPECT_THAT(error_of([&] { program_of("1", {.inputs = {{"z"}}, .params = {{name}}}); }),
                HasSubstr("hide"));
    EXPECT_THAT(error_of([&] { program_of("1", {.inputs = {{"z"}}, .arrays = {{name}}}); }),
                HasSubstr("hide"));
  }
  EXPECT_THAT(error_of([] { program_of("1", {.arrays = {{"k"}}, .params = {{"k"}}}); }),
              HasSubstr("twice"));
}

kernels::MapPlan plan_of(const std::string& text, const Scope& scope, SampleType in,
                         SampleType out) {
  return {.program = program_of(text, scope),
          .inputs = std::vector(scope.inputs.size(), encoding_of(in)),
          .output = encoding_of(out),
          .arrays = std::vector(
              scope.arrays.size(),
              kernels::Broadcast::between({5, 1}, {5, 3}).value_or(kernels::Broadcast{})),
          .item = 15,
          .channels = 3};
}

TEST(GeneratedCode, DependsOnNothingOfTheUsersText) {
  const auto source = [](const std::string& text, const char* array, const char* param) {
    const Scope scope{.inputs = {{"x"}}, .arrays = {{array}}, .params = {{param}}};
    return kernels::map_source(plan_of(text, scope, SampleType::kUint16, SampleType::kFloat16), 90)
        .file.text;
  };
  EXPECT_EQ(source("(x - dark) * k + 16", "dark", "k"),
            source("((x-asm))*__global__+0x10", "asm", "__global__"));
}

TEST(GeneratedCode, CompilesForEveryTypeAndFunction) {
  if (!has_nvrtc()) GTEST_SKIP() << "No NVRTC";
  const auto compile = [](const kernels::MapPlan& plan, int architecture) {
    const jit::Binary binary = jit::compile(kernels::map_source(plan, architecture));
    EXPECT_TRUE(binary.image.starts_with("\177ELF"));
    EXPECT_EQ(binary.warnings, "");
    return binary.entries.size();
  };
  for (std::size_t n = 0; n < kSampleTypes.size(); ++n) {
    const SampleType in = kSampleTypes.at(n).type;
    const Scope scope{{{"x", encoding_of(in).parts == 2}}, {{"dark"}}, {{"k"}}, n % 2 == 0};
    EXPECT_EQ(compile(plan_of("real(x - dark) * k + ch", scope, in,
                              kSampleTypes.at((n * 7 + 8) % kSampleTypes.size()).type),
                      90),
              2U);
  }
  const std::string all =
      "abs(x) + min(x, k) + clamp(x, 0, i) + sqrt(x) + exp(x) + log(x) + log10(x) + pow(x, k) + "
      "sin(x) + "
      "cos(x) + tanh(x) + atan2(x, 1) + floor(x) + ceil(x) + round(x) + isnan(x) + x % 2 + (x <= 1 "
      "&& !x ? -x : "
      "1 / 0) + norm(z) + arg(z) + conj(z) / z + abs(z) + exp(complex(0, k * i))";
  for (const bool wide : {false, true}) {
    const Scope scope{{{"x"}, {"z", true}}, {}, {{"k"}}, wide};
    compile(plan_of(all, scope, SampleType::kComplex64, SampleType::kComplex64), wide ? 75 : 89);
  }
}

TEST(GeneratedCode, CompilesStencilsOfEveryWidthAndShape) {
  if (!has_nvrtc()) GTEST_SKIP() << "No NVRTC";
  const Encoding packed{.kind = Encoding::Kind::kSigned, .bytes = 3, .bits = 24};
  const std::vector<std::pair<Encoding, Shape>> cases{
      {encoding_of(SampleType::kUint8), {9, 40, 4}},
      {encoding_of(SampleType::kFloat16), {}},
      {packed, {2}},
      {encoding_of(SampleType::kComplex64), {64}},
      {encoding_of(SampleType::kComplex128), {3, 33}}};
  for (int edge = 0; const auto& [encoding, shape] : cases) {
    const Scope scope{.inputs = {{"x", encoding.parts == 2, shape.size() + 1}},
                      .arrays = {{"dark"}},
                      .axes = shape.size() + 1};
    kernels::MapPlan plan{
        .program = program_of(
            std::string{"x[-1] * dark + index(-1) + ch + i"} + (shape.empty() ? "" : "+ x[1, -2]"),
            scope),
        .inputs = {encoding},
        .output = encoding,
        .arrays = {{}},
        .item = product_of(shape),
        .stencil = {
            {.shape = shape, .inputs = {shape}, .edge = static_cast<kernels::Edge>(edge++)}}};
    plan.stencil->find_taps(plan.program);
    if (shape.size() == 3) plan.stencil->components = {2, 1, 0, Layout::kAlpha};
    EXPECT_EQ(jit::compile(kernels::map_source(plan, 90)).warnings, "");
  }
}

}  // namespace
}  // namespace cudachunk::test
