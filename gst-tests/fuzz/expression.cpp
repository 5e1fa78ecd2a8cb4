// libFuzzer target: any text is refused with a reason, or becomes CUDA and runs on the host.

#include <array>
#include <cstdlib>

#include "kernels/expression/translate.hpp"
#include "kernels/operations/map/interpreter.hpp"
#include "kernels/operations/map/source.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace cudachunk;
  const expression::Scope scope{{{"x"}, {"z", true}}, {{"g"}}, {{"k"}}, size % 2 == 0};
  const Encoding real{.kind = Encoding::Kind::kSigned, .bytes = 2, .bits = 16};
  const Encoding complex{.kind = Encoding::Kind::kSigned, .bytes = 2, .parts = 2, .bits = 16};
  const expression::Tree tree = expression::parse({reinterpret_cast<const char*>(data), size});
  kernels::MapPlan plan{translate(tree, scope), {real, complex}, complex, {{}}};
  if (uses_axes(tree)) {
    plan.stencil = {.inputs = {{}, {}}, .edge = static_cast<kernels::Edge>(size % 5)};
    plan.stencil->find_taps(plan.program);
  }
  if (map_source(plan, 90).entries.empty()) std::abort();

  std::array<std::uint8_t, 4> in{1, 200, 3, 4};
  std::array<std::uint8_t, 4> out{};
  const double array = 1.1;
  const std::array<const void*, 1> arrays{&array};
  const std::vector<double> uniform = plan.program.evaluate(std::array{2.5});
  if (plan.stencil) {
    const kernels::RunItems item{.data = in.data(), .count = 1};
    interpret(plan, *plan.stencil, {.in = {item, item}, .out = out.data(), .count = 1}, arrays,
              uniform);
  } else {
    interpret(plan, {.in = {{in.data()}, {in.data()}}, .out = {out.data()}, .columns = 1}, arrays,
              uniform);
  }
  return 0;
} catch (const cudachunk::UserError&) {
  return 0;
}
