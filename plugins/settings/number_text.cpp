#include "plugins/settings/number_text.hpp"

#include <algorithm>

#include "kernels/user_error.hpp"
#include "plugins/gobject/regex.hpp"
#include "plugins/settings/trim.hpp"

namespace cudachunk {
namespace {

// A macro, so that it joins other literals.
#define CUDACHUNK_UNSIGNED R"((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"

std::string replaced(const std::string& text, const char* pattern, const char* replacement) {
  return Regex{pattern}.replace(text, replacement);
}

bool has(std::string_view text, const char* pattern) { return Regex{pattern}.occurs_in(text); }

// A percentage and a spreadsheet's #N/A only look like comments.
std::string without_comments(std::string text) {
  text = replaced(text, R"(\r\n?)", "\n");
  text = replaced(text, R"(\xe2\x88\x92)", "-");
  text = replaced(text, R"(\xc2\xa0)", " ");
  text = replaced(text, R"((?s)/\*.*?\*/)", " ");
  return replaced(text,
                  R"((?<![^\s,;\]])(?:#(?!N/A|[A-Z/0]+[!?])|//).*|(?m)^[ \t]*%.*|)"
                  R"((?<=[ \t,;\]])%(?=[ \t%]*[^\s,;\d]).*)",
                  "");
}

// GNU Radio's designer writes a line for each of its settings, and one for the taps.
std::string designed_taps(const std::string& text) {
  if (has(text, R"((?m)^"?restype"?[,;\t]"?iir)"))
    throw UserError{"describes an IIR filter, which has no taps. Design a FIR filter instead."};
  if (!has(text, R"((?m)^"?restype"?[,;\t])")) return text;
  const auto taps = Regex{R"((?m)^"?taps"?[,;\t](.*))"}.find(text);
  if (taps.empty()) throw UserError{"is a filter design without a line of taps."};
  return std::string(std::count(std::string_view{text}.begin(), taps[0].begin(), '\n'), '\n') +
         std::string{taps[1]};
}

// The marks in these cells would otherwise only part numbers.
void refuse_odd_cells(const std::string& text) {
  if (has(text, R"((?m)^""$)")) throw UserError{"has an empty cell, where a number is missing."};
  const auto cell = Regex{R"((?m)(?:^|[,;\t])[ "]*(\(\d*\.?\d+\))[ "]*(?:$|[,;\t]))"}.find(text);
  if (cell.empty()) return;
  throw UserError{"has " + excerpt(cell[1]) +
                  ", as spreadsheets may show a negative number. Write it with its sign."};
}

// What Python prints around an array and its numbers.
std::string without_calls(std::string text) {
  text = replaced(text, R"(,\s*(?:(?:dtype|device)=[\w.':]+|shape=\([\d, ]*\)))", "");
  text = replaced(
      text, R"(\b(?:\w+\.)*(?:(?:as)?array|tensor|matrix|(?:float|complex|u?int)\d+)(?=\())", "");
  return replaced(text, R"(\(([-+]?[\d.][-+\d.eEij]*)\))", R"(\1)");
}

// MATLAB puts blanks around the sign. NumPy pads before it, but not in its longest number: without
// that evidence, "1 -2j" is two numbers.
std::string with_complex_joined(std::string text) {
  text =
      replaced(text, R"((?<=[\d.])[ \t]*([-+])[ \t]+()" CUDACHUNK_UNSIGNED R"([ij])\b)", R"(\1\2)");
  const Regex padded{R"((\.\d*(?:e[-+]\d+)?) +([-+])" CUDACHUNK_UNSIGNED "j)"};
  const Regex whole{R"([-+]?)" CUDACHUNK_UNSIGNED R"([-+])" CUDACHUNK_UNSIGNED "j"};
  if (!padded.occurs_in(text) || !whole.occurs_in(text)) return text;
  std::string joined = padded.replace(text, R"(\1\2)");
  return has(whole.replace(joined, ""), R"(\d)") ? text : joined;
}

// A line that starts with a fraction, or with what was meant for one, such as full-width digits, is
// never a title.
bool is_title(std::string_view line) {
  return has(line, R"((?i)(?<![\w.+-])(?!(?:nan|inf(?:inity)?|na|null)\b)[a-z\x80-\xff]|^\W*$)") &&
         !has(line, R"((?i)^[\s"]*(?:[\[({#]|[-+]?\w?[.,]\d|n/a\b|none\W*$|\xef\xbc[\x8d-\x99]))");
}

// Takes titles, a name with its = and a row's label off the start. Their lines stay, but empty.
void take_preamble(NumberText& text, bool has_titles) {
  constexpr int kMostLines = 1000;
  const Regex assignment{R"(^[^=\n]*=[ \t]*(?=[\[({]|$|[-+.\d][-+.\deEij, \t]*,[ \t]*$))"};
  const Regex label{
      R"(^[ \t]*"?[A-Za-z_][A-Za-z_ ]*"?[ \t]*[,;:=\t][ \t]*(?=[-+.\d][-+.\deEij]*[,; \t]+[-+.\d][-+.\deEij,; \t]*$))"};
  const Regex factor{R"(^[ \t]*(1\.0+e[-+]\d+) \*[ \t]*$)"};
  std::string_view rest = text.body;
  std::string skipped;
  bool assigned = false;
  for (int titles = 0; !rest.empty() && titles < kMostLines;) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    if (const auto scale = factor.find(line); !scale.empty()) {
      text.factor = g_ascii_strtod(std::string{scale[1]}.c_str(), nullptr);
    } else if (const auto name = assignment.find(line); !assigned && !name.empty()) {
      rest.remove_prefix(name[0].size());
      assigned = true;
      continue;
    } else if (const auto named = label.find(line); has_titles && !named.empty()) {
      if (has(rest.substr(line.size()), R"(\d)"))
        throw UserError{"has a label before the numbers of " + excerpt(line) +
                        ". Remove the labels, or start that line with #."};
      rest.remove_prefix(named[0].size());
      break;
    } else if (!trim(line, " \t,;\"").empty()) {
      if (!has_titles || assigned || !is_title(line) || has(line, R"(^ *Columns? \d)")) break;
      if (has(line, R"((?i)^\s*radix\s*=(?!\s*10\b))"))
        throw UserError{"has " + excerpt(line) + ". Save the numbers as decimal ones."};
      text.title = line;
      ++titles;
    }
    skipped += '\n';
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  if (!assigned && has(text.title, R"(^[^,;\t]*[\s=:][-+]?[.,]?\d[\d.,]*"?\s*$)")) {
    text.doubt = "has " + excerpt(text.title) +
                 " just before its numbers, and that line is left out as a title. If it is one, "
                 "start it with #.";
  }
  text.body = skipped + std::string{rest};
}

}  // namespace

std::string excerpt(std::string_view text) {
  constexpr std::size_t kMost = 40;
  return '"' + std::string{text.substr(0, kMost)} + (text.size() > kMost ? "...\"" : "\"");
}

NumberText isolate_numbers(std::string_view text, bool has_titles) {
  if (text.find('\0') != std::string_view::npos) {
    throw UserError{
        "is neither text nor a .npy or WAV file. Raw numbers do not tell their type: "
        "save them with numpy.save or numpy.savetxt."};
  }
  const std::string cells = designed_taps(without_comments(std::string{text}));
  if (has_titles) refuse_odd_cells(cells);
  NumberText result{.body = without_calls(cells)};
  take_preamble(result, has_titles);
  const Regex apostrophe{R"((?<=\])\.?'(?=[\s;]*$))"};
  result.transposed = apostrophe.occurs_in(result.body);
  result.body = with_complex_joined(apostrophe.replace(result.body, ""));
  return result;
}

void settle_commas(NumberText& text, bool is_file, bool is_matrix) {
  std::string& body = text.body;
  const auto example = Regex{R"([-+]?\d+,\d+)"}.find(body);
  if (example.empty()) return;
  const auto refuse = [&] {
    throw UserError{
        "has " + excerpt(example[0]) +
        ", where the comma may be a decimal one, group digits or part two numbers. Write "
        "numbers as 0.25 or 1500, with a blank after each comma that parts them."};
  };
  // No whole number is written so.
  const bool has_fraction = has(body, R"(\d,0\d|-0,\d|"[-+]?\d+,\d+(?:[eE][-+]?\d+)?")");
  if (has(body, R"(\.\d|\d\.(?!\.))")) {
    // As in 1,234.5 or 1.234,5, or a list that mixes the two marks.
    const bool grouped = has(body, R"("[-+]?\d+(?:,\d{3}\.|\.\d{3},)|\d,0\d\d\.)");
    if (grouped || has(body, R"((?:^|;)\s*-?0,\d\d+\s*(?:;|$))")) refuse();
    return;
  }
  const bool has_other_digits = has(body, R"(,(?:[2-9]|\d\d))");  // Than 0 and 1.
  const bool is_one_run = !has(body, R"([\d"][\s;"]+[-+"\d]|\d, )");
  if (has(body, R"(\d,\d+(?:[eE][-+]?\d+)?,[-+]?\d)") || (is_one_run && !has_fraction)) {
    if (has_fraction) refuse();
    if (has_other_digits && has(body, R"(^\W*0,[1-9]\d*(?:,0,[1-9]\d*)*\W*$)")) {
      text.doubt = "is read as whole numbers. If " + excerpt(example[0]) +
                   " is a fraction, write it with a point.";
    }
    return;
  }

  // From here on there are several cells, and none has two commas.
  // In a matrix, they may as well be rows that start with 0.
  const bool all_below_one = !is_matrix && !has(body, R"([1-9]\d*,\d)") && has_other_digits;
  const bool has_exponent = has(body, R"(\d,\d+E[-+]\d\d)");
  const bool is_sheet = is_file && !has(body, R"([\[({]|,[ \t]*(?:\n|$))") &&
                        (has(body, R"(\d(?:;|[ \t]+)[-+]?\d)") || has(body, R"((?m)^[-+]?\d+$)"));
  const bool has_rows = has(body, R"(\][\s,]*\[|\)[\s,]*\(|\}[\s,]*\{)");
  if (!has_rows && (has_fraction || all_below_one || has_exponent || is_sheet)) {
    const bool may_be_thousands = !has(body, R"((?<!\d)0,|\d{4},|,(?!\d{3}(?![\deE]))\d)");
    if (may_be_thousands) refuse();
    body = replaced(body, R"((?<=\d),(?=\d))", ".");
  } else if (!has(body, R"([\[({])") && !has(text.title, R"((?:^|\S),\S)")) {
    refuse();
  }
}

}  // namespace cudachunk
