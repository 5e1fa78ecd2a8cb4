#include "plugins/settings/number_table.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

#include "kernels/user_error.hpp"
#include "plugins/gobject/regex.hpp"
#include "plugins/settings/number_text.hpp"

namespace cudachunk {
namespace {

constexpr std::string_view kBetween = ",; \t\n\"[](){}<>";
constexpr std::string_view kOpening = "[({<";
constexpr std::string_view kClosing = "])}>";

struct Word {
  std::string_view before;  // All since the last word.
  std::string_view text;
  std::size_t line;
};

using Row = std::vector<Word>;

[[noreturn]] void refuse(const Word& word, const std::string& cause) {
  throw UserError{"has " + excerpt(word.text) +
                  (word.line > 1 ? " in line " + std::to_string(word.line) : "") + ", " + cause};
}

std::size_t count_of(std::string_view text, std::string_view characters) {
  return std::ranges::count_if(text,
                               [&](char c) { return characters.find(c) != std::string::npos; });
}

// Removes the number from the start of `text`.
std::optional<double> take_real(std::string_view& text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || !std::isfinite(value)) return std::nullopt;
  text.remove_prefix(stop - text.begin());
  return value;
}

std::complex<double> number_in(const Word& word) {
  std::string_view rest = word.text;
  const auto is_unit = [&] { return rest == "j" || rest == "i"; };
  if (const auto first = take_real(rest)) {
    if (rest.empty() || rest == "f" || rest == "F") return *first;  // As C writes a float.
    if (is_unit()) return {0, *first};
    const auto second = rest.find_first_of("+-") == 0 ? take_real(rest) : std::nullopt;
    if (second && is_unit()) return {*first, *second};
  }
  refuse(word, word.text == "..." ? "so numbers were left out of it. Save them all, as with "
                                    "numpy.savetxt."
                                  : "which is no finite number, as 0.25, -1e-3 or 0.5-2j.");
}

// MATLAB continues a line with "...". NumPy puts the same between the first and last three numbers
// of a long axis, and that must stay to be refused.
Row words_of(std::string_view body) {
  Row words;
  std::size_t line = 1;
  for (std::size_t start = 0; (start = body.find_first_not_of(kBetween)) != std::string::npos;) {
    const std::size_t end = std::min(body.find_first_of(kBetween, start), body.size());
    line += count_of(body.substr(0, start), "\n");
    words.push_back({body.substr(0, start), body.substr(start, end - start), line});
    body.remove_prefix(end);
  }
  if (words.size() == 7 && words[3].text == "...") return words;
  for (std::size_t at = 1; at < words.size(); ++at) {
    Word& dots = words[at - 1];
    if (dots.text != "..." || words[at].line == dots.line || count_of(dots.before, kClosing) != 0)
      continue;
    words[at].before = std::exchange(dots, {}).before;
  }
  std::erase_if(words, [](const Word& word) { return word.text.empty(); });
  return words;
}

template <class Test>
std::vector<Row> split(const Row& words, Test starts_row) {
  std::vector<Row> rows;
  for (const Word& word : words) {
    if (rows.empty() || starts_row(word.before)) rows.emplace_back();
    rows.back().push_back(word);
  }
  return rows;
}

bool is_even(const std::vector<Row>& rows) {
  return std::ranges::all_of(rows, [&](const Row& row) { return row.size() == rows[0].size(); });
}

bool has_any(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != std::string_view::npos;
}

// MATLAB shows a wide table in blocks, each under a line such as "Columns 1 through 7".
std::vector<Row> join_blocks(const std::vector<Row>& lines) {
  std::vector<Row> rows;
  for (std::size_t next = 0; const Row& line : lines) {
    if (line.front().text == "Columns" || line.front().text == "Column") {
      next = 0;
      continue;
    }
    Row& row = next < rows.size() ? rows[next] : rows.emplace_back();
    row.insert(row.end(), line.begin(), line.end());
    ++next;
  }
  return rows;
}

std::vector<Row> rows_in_brackets(const Row& words) {
  auto rows = split(words, [](auto gap) { return has_any(gap, kClosing) || has_any(gap, ";"); });
  for (const Row& row : rows) {
    if (count_of(row.front().before, kClosing) > 1 && has_any(row.front().before, kOpening))
      refuse(row.front(), "which starts a third axis. There can be two.");
  }
  if (rows.size() > 1) return rows;
  // A new line starts a row in MATLAB. NumPy fills lines to 75 characters, and C ends them in
  // commas.
  auto lines = split(words, [](auto gap) { return has_any(gap, "\n") && !has_any(gap, ","); });
  const auto width = lines[0].back().text.end() - lines[0].front().text.begin();
  return is_even(lines) && (width < 50 || width > 75) ? lines : rows;
}

std::vector<Row> rows_in(std::string_view body, TextOf source) {
  const Row words = words_of(body);
  if (words.empty()) return {};
  if (source == TextOf::kFile && count_of(body, kOpening) != count_of(body, kClosing))
    throw UserError{"has brackets that do not pair."};
  for (const Word& word : std::span{words}.subspan(1)) {
    if (count_of(word.before, ",;") > 1 && !has_any(word.before, "\n])}"))
      refuse(word, "with an empty place before it.");
  }
  if (has_any(words.front().before, kOpening)) return rows_in_brackets(words);
  if (source == TextOf::kList && !words.front().text.starts_with("Column")) return {words};

  const std::string_view ends = source == TextOf::kMatrix ? "\n;" : "\n";
  const auto lines = join_blocks(split(words, [&](auto gap) { return has_any(gap, ends); }));
  // Lines that end in commas are one long list, unless all of an even table do.
  const auto continued =
      split(words, [](auto gap) { return has_any(gap, "\n") && !gap.starts_with(','); });
  const bool is_table =
      is_even(lines) && body.substr(words.back().text.end() - body.begin()).starts_with(',');
  return continued.size() == 1 && !is_table && !has_any(body, ";") ? continued : lines;
}

bool counts_from(double first, const Row& words) {
  return std::ranges::all_of(words, [&](const Word& word) {
    return !has_any(word.text, ".eE") && number_in(word) == first++;
  });
}

// Spreadsheets and pandas number the rows, and pandas the columns too.
void drop_numbering(std::vector<Row>& rows, const std::string& title) {
  const bool has_corner = rows.size() > 1 && rows[0].size() + 1 == rows[1].size() &&
                          has_any(rows[0][0].before, ",;\t") && counts_from(0, rows[0]);
  if (has_corner) rows.erase(rows.begin());
  if (!has_corner &&
      !Regex{
          R"((?i)^[ "]*(?:[nk#]|i(?!\W+q\b)|n[or]\.?|id|ind(?:ex)?|tap|sample|)[ "]*[,;\t]|^ *(?:[nk]|i(?! +q\b)|index) )"}
           .occurs_in(title))
    return;
  Row first_column;
  for (const Row& row : rows) first_column.push_back(row.front());
  if (!is_even(rows) || rows[0].size() < 2 ||
      (!counts_from(0, first_column) && !counts_from(1, first_column)))
    return;
  for (Row& row : rows) row.erase(row.begin());
}

// Nothing tells such a line from numbers, but that those after it are written otherwise.
std::string doubt_of_first_line(const std::vector<Row>& rows) {
  const auto has_fractions = [](const Row& row) {
    return std::ranges::all_of(row, [](const Word& word) { return has_any(word.text, ".eE"); });
  };
  if (rows.size() < 2 || !std::all_of(rows.begin() + 1, rows.end(), has_fractions)) return "";
  const bool is_length =
      rows[0].size() == 1 && counts_from(static_cast<double>(rows.size() - 1), rows[0]);
  if (!is_length && !counts_from(0, rows[0])) return "";
  return "starts with " + excerpt(rows[0][0].text) +
         ", and that line is read as numbers. If it is a count or names the columns, as pandas "
         "does, "
         "remove it. If not, write it with a point.";
}

}  // namespace

NumberTable parse_table(std::string_view text, TextOf source) {
  const bool is_matrix = source == TextOf::kMatrix || source == TextOf::kMatrixFile;
  const bool is_file = source == TextOf::kFile || source == TextOf::kMatrixFile;
  NumberText bare = isolate_numbers(text, is_file);
  settle_commas(bare, is_file, is_matrix);
  NumberTable table{.doubt = bare.doubt};
  std::vector<Row> rows = rows_in(bare.body, is_file ? TextOf::kFile : source);
  if (rows.empty()) throw UserError{"has no numbers without words before them."};
  if (is_file) drop_numbering(rows, bare.title);

  for (const Row& row : rows) {
    for (const Word& word : row) table.numbers.push_back(number_in(word) * bare.factor);
  }
  for (const Row& row : rows) {
    if (row.size() == rows[0].size()) continue;
    refuse(row.front(), "which starts a row of " + std::to_string(row.size()) +
                            ", but the first row has " + std::to_string(rows[0].size()) +
                            ". Make the rows equal, or put one list into brackets.");
  }
  table.shape = rows[0].size() == 1 ? Shape{rows.size()} : Shape{rows.size(), rows[0].size()};
  const bool is_real = std::ranges::all_of(table.numbers, [](auto x) { return x.imag() == 0; });
  if (bare.transposed && (!is_real || std::min(rows.size(), rows[0].size()) > 1))
    throw UserError{"ends in MATLAB's transpose. Give it the result instead."};
  if (is_file && bare.title.empty() && table.doubt.empty()) table.doubt = doubt_of_first_line(rows);
  return table;
}

}  // namespace cudachunk
