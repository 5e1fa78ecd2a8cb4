#include "plugins/settings/coefficients.hpp"

#include <filesystem>

#include "plugins/gobject/error.hpp"
#include "plugins/gobject/regex.hpp"
#include "plugins/settings/files.hpp"
#include "plugins/settings/home.hpp"
#include "plugins/settings/number_text.hpp"
#include "plugins/settings/wav_file.hpp"

namespace cudachunk {
namespace {

constexpr std::size_t kMostParsedBytes = std::size_t{32} << 20;
constexpr std::size_t kMostCheckedAtOnce = std::size_t{16} << 20;

npy::Array from_text(const std::string& text, TextOf source, const std::string& title) {
  NumberTable table;
  try {
    table = parse_table(text, source);
  } catch (const UserError& error) {
    throw UserError{title + ' ' + error.what()};
  }
  if (!table.doubt.empty()) warn_user(title + ' ' + table.doubt);
  return {table.numbers, table.shape, title};
}

Coefficients from_file(const std::string& property, const std::string& path, TextOf source) {
  const std::string start = read_start(path, property, 12);
  if (npy::has_magic(start) || start.starts_with("PK\3\4") || path.ends_with(".npy"))
    return {open_array(path, property)};
  const std::string title = "The file \"" + path + "\" of " + property;
  if (std::filesystem::file_size(path) > kMostParsedBytes)
    throw UserError{title + " is beyond the limit of 32 MiB for text and WAV. Save it as .npy."};
  if (start.ends_with("WAVE")) return read_wav(path, title);
  return {from_text(as_utf8(read_file(path, property)),
                    source == TextOf::kMatrix ? TextOf::kMatrixFile : TextOf::kFile, title)};
}

// Numbers come first, so that a stray file named "1" changes nothing.
Coefficients from_value(const std::string& property, const std::string& value, TextOf source) {
  try {
    return {from_text(value, source, property + '=' + excerpt(value))};
  } catch (const UserError&) {
    const bool is_name = Regex{R"(\.[A-Za-z]\w\w+$|^[~.]*/)"}.occurs_in(value);
    if (!is_name && !g_file_test(value.c_str(), G_FILE_TEST_EXISTS)) throw;
  }
  return from_file(property, expand_home(value), source);
}

}  // namespace

Coefficients read_coefficients(const std::string& property, const std::string& value,
                               TextOf source) {
  Coefficients found = from_value(property, value, source);
  if (found.array.count() <= kMostCheckedAtOnce) static_cast<void>(found.array.finite_values());
  return found;
}

Coefficients read_table(const std::string& property, const std::string& value, TextOf source) {
  if (value.empty()) {
    throw SettingsError{property +
                        " is not set. Give it a .npy, text or WAV file, or a list of "
                        "finite numbers, as 0.25,0.5,0.25."};
  }
  Coefficients found = read_coefficients(property, value, source);
  const Shape& shape = found.array.shape();
  if (shape.empty() || shape.size() > 2 || found.array.count() == 0) {
    found.array.refuse("has the shape " + to_string(shape) +
                       ", but needs one or two axes, none of them empty.");
  }
  return found;
}

kernels::Taps read_taps(const std::string& value) {
  auto [array, rate] = read_table("taps", value, TextOf::kList);
  return kernels::Taps{std::move(array), rate};
}

}  // namespace cudachunk
