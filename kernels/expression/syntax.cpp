#include "kernels/expression/syntax.hpp"

#include <array>
#include <utility>

#include "kernels/expression/tokens.hpp"

namespace cudachunk::expression {
namespace {

// As in C. 0 for a token that is no binary operator.
int precedence_of(const Token& token) {
  constexpr auto kLevels = std::to_array<std::string_view>(
      {" || ", " && ", " == != ", " < <= > >= ", " + - ", " * / % "});
  if (token.kind != Token::Kind::kSymbol) return 0;
  const std::string word = ' ' + std::string{token.text} + ' ';
  for (int level = 1; const std::string_view symbols : kLevels) {
    if (symbols.find(word) != std::string_view::npos) return level;
    ++level;
  }
  return 0;
}

// NOLINTBEGIN(misc-no-recursion): kMostNesting bounds it.
class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_{tokenize(text)} {}

  Tree parse() && {
    choice(0);
    if (peek().kind != Token::Kind::kEnd) refuse("an operator or the end");
    return std::move(tree_);
  }

 private:
  [[nodiscard]] const Token& peek() const { return tokens_[next_]; }
  const Token& take() { return tokens_[next_++]; }

  bool take(std::string_view symbol) {
    if (peek().kind != Token::Kind::kSymbol || peek().text != symbol) return false;
    ++next_;
    return true;
  }

  [[noreturn]] void refuse(const std::string& expected) const {
    const std::string found =
        peek().kind == Token::Kind::kEnd ? "the end" : '\'' + std::string{peek().text} + '\'';
    throw ExpressionError{peek().column, "expected " + expected + ", but found " + found};
  }

  void close(const char* symbol, const Token& opening) {
    if (!take(symbol)) {
      refuse(std::string{"the '"} + symbol + "' for the '" + std::string{opening.text} +
             "' in column " + std::to_string(opening.column));
    }
  }

  std::size_t add(Node::Kind kind, const Token& token, std::vector<std::size_t> operands = {}) {
    tree_.push_back(
        {kind, token.column, std::string{token.text}, token.number, std::move(operands)});
    return tree_.size() - 1;
  }

  std::size_t choice(int depth) {
    const std::size_t condition = binary(1, depth);
    const Token& mark = peek();
    if (!take("?")) return condition;
    const std::size_t if_true = choice(depth + 1);
    close(":", mark);
    const std::size_t if_false = choice(depth + 1);
    return add(Node::Kind::kOperator, mark, {condition, if_true, if_false});
  }

  std::size_t binary(int least, int depth) {
    std::size_t left = unary(depth);
    while (precedence_of(peek()) >= least) {
      const Token& symbol = take();
      const std::size_t right = binary(precedence_of(symbol) + 1, depth);
      left = add(Node::Kind::kOperator, symbol, {left, right});
    }
    return left;
  }

  std::size_t unary(int depth) {
    const Token& token = peek();
    if (depth > kMostNesting) {
      throw ExpressionError{token.column,
                            "the limit is " + std::to_string(kMostNesting) + " levels of nesting"};
    }
    if (take("+")) return unary(depth + 1);
    if (take("-") || take("!")) return add(Node::Kind::kOperator, token, {unary(depth + 1)});
    if (take("(")) {
      const std::size_t inner = choice(depth + 1);
      close(")", token);
      return inner;
    }
    if (token.kind == Token::Kind::kNumber) return add(Node::Kind::kNumber, take());
    if (token.kind != Token::Kind::kName) refuse("a number, a name or '('");
    take();
    const Token& opening = peek();
    if (take("[")) return add(Node::Kind::kNeighbour, token, list(opening, "]", depth));
    if (!take("(")) return add(Node::Kind::kName, token);
    return add(Node::Kind::kCall, token,
               take(")") ? std::vector<std::size_t>{} : list(opening, ")", depth));
  }

  std::vector<std::size_t> list(const Token& opening, const char* closing, int depth) {
    std::vector<std::size_t> entries{choice(depth + 1)};
    while (take(",")) entries.push_back(choice(depth + 1));
    close(closing, opening);
    return entries;
  }

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  Tree tree_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Tree parse(std::string_view text) { return Parser{text}.parse(); }

}  // namespace cudachunk::expression
