#include "kernels/expression/tokens.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace cudachunk::expression {
namespace {

using namespace std::string_view_literals;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

// Longer ones first. Those with advice are what people write from habit, or paste.
struct Symbol {
  std::string_view text;
  const char* advice = nullptr;
};

constexpr auto kSymbols = std::to_array<Symbol>({
    {"**", "write pow(a, b)"},
    {"//", "write floor(a / b)"},
    {"<<", "multiply by a power of two"},
    {">>", "divide by a power of two"},
    {"<="},
    {">="},
    {"=="},
    {"!="},
    {"&&"},
    {"||"},
    {"^", "write pow(a, b)"},
    {"=", "write =="},
    {"&", "use && for logic, and % for bits"},
    {"|", "use || for logic"},
    {"−", "write -"},
    {"–", "write -"},
    {"×", "write *"},
    {"÷", "write /"},
    {"π", "write pi"},
    {"+"},
    {"-"},
    {"*"},
    {"/"},
    {"%"},
    {"<"},
    {">"},
    {"!"},
    {"?"},
    {":"},
    {"("},
    {")"},
    {"["},
    {"]"},
    {","},
});

// Blanks include the no-break space and the byte-order mark, which come with pasted text.
std::size_t blank_length(std::string_view text) {
  for (const auto blank : {" "sv, "\t"sv, "\n"sv, "\r"sv, "\u00a0"sv, "\ufeff"sv}) {
    if (text.starts_with(blank)) return blank.size();
  }
  return 0;
}

// Letters are taken too, so that "2pi" is refused as a whole.
std::size_t word_length(std::string_view text, bool number) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  std::size_t length = 0;
  for (char last = 0; const char c : text) {
    const bool exponent_sign = (c == '+' || c == '-') && (last == 'e' || last == 'E') && !hex;
    const bool goes_on = is_word(c) || (number && (c == '.' || exponent_sign));
    if (!goes_on) break;
    last = c;
    ++length;
  }
  return length;
}

Token next_token(std::string_view text, int column) {
  if (is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1]))) {
    const std::string_view word = text.substr(0, word_length(text, true));
    if (const auto number = parse_number(word))
      return {Token::Kind::kNumber, column, word, *number};
    throw ExpressionError{
        column, '\'' + std::string{word} + "' is not a number that float64 holds; " +
                    (word.ends_with('j') ? "write complex(0, y)" : "a product needs its *")};
  }
  if (is_word(text[0]))
    return {Token::Kind::kName, column, text.substr(0, word_length(text, false))};
  for (const auto& [symbol, advice] : kSymbols) {
    if (!text.starts_with(symbol)) continue;
    if (advice == nullptr) return {Token::Kind::kSymbol, column, symbol};
    throw ExpressionError{column, "there is no '" + std::string{symbol} + "'; " + advice};
  }
  const bool printable = text[0] > ' ' && text[0] <= '~';
  throw ExpressionError{column, (printable ? "the character '" + std::string{text[0]} + '\''
                                           : "this character, which is not printable ASCII,") +
                                    " has no meaning here"};
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  int column = 1;
  while (!text.empty()) {
    const std::size_t blank = blank_length(text);
    const std::size_t length =
        blank != 0 ? blank
                   : tokens.emplace_back(next_token(text.substr(0, kMostCharacters + 1), column))
                         .text.size();
    text.remove_prefix(length);
    column += blank != 0 ? 1 : static_cast<int>(length);
    if (column > static_cast<int>(kMostCharacters) + 1) {
      throw ExpressionError{static_cast<int>(kMostCharacters) + 1,
                            "the limit is " + std::to_string(kMostCharacters) + " characters"};
    }
  }
  tokens.push_back({Token::Kind::kEnd, column, {}});
  return tokens;
}

bool is_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word);
}

std::optional<double> parse_number(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  if (text.empty() || text[0] == '-') return std::nullopt;
  double value = 0;
  const auto [stop, error] = std::from_chars(
      text.begin(), text.end(), value, hex ? std::chars_format::hex : std::chars_format::general);
  const std::string_view rest{stop, text.end()};
  if (error != std::errc{} || (!rest.empty() && rest != "f" && rest != "F")) return std::nullopt;
  return negative ? -value : value;
}

}  // namespace cudachunk::expression
