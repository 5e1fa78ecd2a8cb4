#include "kernels/expression/translate.hpp"

#include <algorithm>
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
      if (name == "x" || is_built_in(name) || has(scope.inputs, name) ||
          find_function(name, 0) != nullptr) {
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
  if (is_built_in(node.text)) return;
  throw ExpressionError{
      node.column, find_function(node.text, 0) != nullptr
                       ? node.text + " is a function, and needs its arguments in ( )"
                       : "'" + node.text + "' is not an input, a param or an array. Known are " +
                             known + "i, ch and pi"};
}

const Function& function_of(const Node& node) {
  const Function* function = find_function(node.text, node.operands.size());
  if (function == nullptr) {
    throw ExpressionError{
        node.column, "there is no function '" + node.text + "'. There are " + function_names()};
  }
  if (function->arguments != node.operands.size()) {
    throw ExpressionError{node.column, node.text + " takes " + std::to_string(function->arguments) +
                                           (function->arguments == 1 ? " argument" : " arguments") +
                                           ", not " + std::to_string(node.operands.size())};
  }
  return *function;
}

Value value_of(const std::string& name, const Scope& scope, Program& program) {
  for (const auto& [op, variables] : {std::pair{Op::kInput, &scope.inputs},
                                      {Op::kArray, &scope.arrays},
                                      {Op::kParam, &scope.params}}) {
    const auto found = std::ranges::find(*variables, name, &Variable::name);
    if (found == variables->end()) continue;
    const auto source = static_cast<std::size_t>(found - variables->begin());
    const Register real = program.bring(op, source);
    return found->complex ? Value{real, program.bring(op, source, 1)} : Value{real};
  }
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
    if (node.kind == Node::Kind::kCall) function_of(node);
  }
}

Program translate(const Tree& tree, const Scope& scope) {
  check_names(tree, scope);
  Program program{scope.wide};
  std::vector<Value> values;
  for (const Node& node : tree) {
    if (node.kind == Node::Kind::kNumber) {
      values.push_back({program.constant(node.number)});
    } else {
      values.push_back(node.kind == Node::Kind::kName ? value_of(node.text, scope, program)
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
