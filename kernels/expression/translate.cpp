#include "kernels/expression/translate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "kernels/expression/functions.hpp"

namespace cudachunk::expression {
namespace {

bool has(const std::vector<Variable>& variables, const std::string& name) {
  return std::ranges::find(variables, name, &Variable::name) != variables.end();
}

bool is_built_in(const std::string& name) { return name == "i" || name == "ch" || name == "pi"; }

void check_scope(const Scope& scope) {
  std::set<std::string> seen;
  for (const auto& [kind, variables] :
       {std::pair{"array", &scope.arrays}, {"param", &scope.params}}) {
    for (const Variable& variable : *variables) {
      const std::string& name = variable.name;
      const Function* function = find_function(name, 0);
      if (name == "x" || is_built_in(name) || has(scope.inputs, name) ||
          (function != nullptr && function->is_reserved)) {
        throw UserError{std::string{"The "} + kind + " '" + name +
                        "' would hide the built-in name. Call it something else."};
      }
      if (!seen.insert(name).second)
        throw UserError{"The name '" + name + "' is given twice in params and arrays."};
    }
  }
}

void check_variable(const Node& node, const Scope& scope) {
  std::string known;
  for (const auto* variables : {&scope.inputs, &scope.arrays, &scope.params}) {
    if (has(*variables, node.text)) return;
    for (const Variable& variable : *variables) known += variable.name + ", ";
  }
  // A param or an array may take the name rate.
  if (is_built_in(node.text) || node.text == "rate") return;
  throw ExpressionError{
      node.column, find_function(node.text, 0) != nullptr
                       ? node.text + " is a function, and needs its arguments in ( )"
                       : "'" + node.text + "' is not an input, a param or an array. Known are " +
                             known + "i, ch and pi, and the stream's rate"};
}

void check_neighbour(const Node& node, const Scope& scope) {
  check_variable(node, scope);
  if (has(scope.inputs, node.text)) return;
  throw ExpressionError{node.column, "only an input has neighbours, and '" + node.text +
                                         "' is none; arrays are broadcast, not indexed"};
}

const Function& function_of(const Node& node) {
  const Function* function = find_function(node.text, node.operands.size());
  if (function == nullptr) {
    throw ExpressionError{
        node.column, "there is no function '" + node.text + "'. There are " + function_names()};
  }
  const std::size_t least = function->arguments;
  const std::size_t most = function->most_arguments;
  if (node.operands.size() < least || node.operands.size() > most) {
    throw ExpressionError{node.column, node.text + " takes " + std::to_string(least) +
                                           (most != least ? " to " + std::to_string(most) : "") +
                                           (most == 1 ? " argument" : " arguments") + ", not " +
                                           std::to_string(node.operands.size())};
  }
  return *function;
}

bool is_index(const Node& node) { return node.kind == Node::Kind::kCall && node.text == "index"; }

// The operands of a neighbour or of index(). `what` names one of them.
std::vector<std::int64_t> whole_constants(const Node& node, const std::string& what,
                                          const std::vector<Value>& values, const Scope& scope,
                                          const Program& program) {
  const std::vector<double> known = program.evaluate(std::vector<double>(scope.params.size()));
  std::vector<std::int64_t> numbers;
  for (const std::size_t operand : node.operands) {
    const auto [real, imaginary] = values[operand];
    if (imaginary || program.code()[real].level != Level::kConstant ||
        known[real] != std::rint(known[real]))
      throw ExpressionError{node.column, what + " must be a whole constant, such as -1"};
    if (std::abs(known[real]) > kMostOffset) {
      throw ExpressionError{node.column,
                            "the limit for " + what + " is " + std::to_string(kMostOffset)};
    }
    numbers.push_back(static_cast<std::int64_t>(known[real]));
  }
  return numbers;
}

std::string count_axes(std::size_t axes) {
  return axes == 1 ? "only axis 0, which is time"
                   : std::to_string(axes) + " axes, of which time is the first";
}

Value place_along(const Node& node, std::int64_t axis, const Scope& scope, Program& program) {
  const auto axes = static_cast<std::int64_t>(scope.axes);
  if (axis < -axes || axis >= axes) {
    throw ExpressionError{node.column, "there is no axis " + std::to_string(axis) +
                                           "; the stream has " + count_axes(scope.axes)};
  }
  return {program.bring(Op::kPlace, axis < 0 ? axis + axes : axis)};
}

Value neighbour_at(const Node& node, std::vector<std::int64_t> offsets, const Scope& scope,
                   Program& program) {
  const auto input = std::ranges::find(scope.inputs, node.text, &Variable::name);
  if (offsets.size() > input->axes) {
    throw ExpressionError{node.column, node.text + " gets " + std::to_string(offsets.size()) +
                                           " offsets, but has " + count_axes(input->axes)};
  }
  offsets.resize(input->axes);
  const Neighbour neighbour{static_cast<std::size_t>(input - scope.inputs.begin()), offsets};
  auto& all = program.neighbours;
  const auto source = static_cast<std::size_t>(std::ranges::find(all, neighbour) - all.begin());
  if (source == kMostNeighbours) {
    throw ExpressionError{node.column,
                          "the limit is " + std::to_string(kMostNeighbours) + " neighbours"};
  }
  if (source == all.size()) all.push_back(neighbour);
  const Register real = program.bring(Op::kNeighbour, source);
  return input->complex ? Value{real, program.bring(Op::kNeighbour, source, 1)} : Value{real};
}

Value value_of(const Node& node, const Scope& scope, Program& program) {
  const std::string& name = node.text;
  for (const auto& [op, variables] : {std::pair{Op::kInput, &scope.inputs},
                                      {Op::kArray, &scope.arrays},
                                      {Op::kParam, &scope.params}}) {
    const auto found = std::ranges::find(*variables, name, &Variable::name);
    if (found == variables->end()) continue;
    const auto source = static_cast<std::size_t>(found - variables->begin());
    const Register real = program.bring(op, source);
    return found->complex ? Value{real, program.bring(op, source, 1)} : Value{real};
  }
  if (name == "rate" && scope.rate == 0) {
    throw ExpressionError{node.column,
                          "the stream has no rate. Set rate on cudaupload, or give it in params"};
  }
  if (name == "rate") return {program.constant(scope.rate)};
  if (name == "pi") return {program.constant(std::numbers::pi)};
  return {program.bring(name == "i" ? Op::kIndex : Op::kChannel)};
}

Value call(const Node& node, const std::vector<Value>& values, Program& program) {
  const Function& function = function_of(node);
  std::vector<Value> arguments;
  for (const std::size_t operand : node.operands) {
    if (arguments.emplace_back(values[operand]).imaginary && !function.takes_complex) {
      throw ExpressionError{
          node.column,
          "'" + node.text +
              "' needs real values, but gets a complex one. Use real, imag, abs, norm or arg"};
    }
  }
  return function.lower(program, arguments);
}

}  // namespace

void check_names(const Tree& tree, const Scope& scope) {
  check_scope(scope);
  for (const Node& node : tree) {
    if (node.kind == Node::Kind::kName) check_variable(node, scope);
    if (node.kind == Node::Kind::kNeighbour) check_neighbour(node, scope);
    if (node.kind == Node::Kind::kCall) function_of(node);
  }
}

bool uses_axes(const Tree& tree) {
  return std::ranges::any_of(
      tree, [](const Node& node) { return node.kind == Node::Kind::kNeighbour || is_index(node); });
}

Program translate(const Tree& tree, const Scope& scope) {
  check_names(tree, scope);
  Program program{scope.wide};
  std::vector<Value> values;
  for (const Node& node : tree) {
    if (node.kind == Node::Kind::kNumber) {
      values.push_back({program.constant(node.number)});
    } else if (node.kind == Node::Kind::kNeighbour) {
      const auto offsets = whole_constants(node, "an offset", values, scope, program);
      values.push_back(neighbour_at(node, offsets, scope, program));
    } else if (is_index(node)) {
      const auto axes = whole_constants(node, "an axis", values, scope, program);
      values.push_back(place_along(node, axes.front(), scope, program));
    } else {
      values.push_back(node.kind == Node::Kind::kName ? value_of(node, scope, program)
                                                      : call(node, values, program));
    }
    if (program.code().size() > kMostInstructions) {
      throw ExpressionError{
          node.column, "the limit is " + std::to_string(kMostInstructions) + " real operations"};
    }
  }
  auto [real, imaginary] = values.back();
  if (imaginary && program.code()[real].wide != program.code()[*imaginary].wide) {
    real = program.convert(real, true);
    imaginary = program.convert(*imaginary, true);
  }
  program.result = {real, imaginary};
  if (program.uniforms().size() > kMostUniforms) {
    throw UserError{"More than " + std::to_string(kMostUniforms) +
                    " separate parts of expr depend on params alone, which is the limit."};
  }
  return program;
}

}  // namespace cudachunk::expression
