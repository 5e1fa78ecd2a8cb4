#include "kernels/formats/npy/header.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <set>

#include "kernels/user_error.hpp"

namespace cudachunk::npy {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMostSamples = std::numeric_limits<std::size_t>::max() / 32;

[[noreturn]] void refuse_damage(const std::string& cause) {
  throw UserError{"has a damaged header: " + cause + "."};
}

[[noreturn]] void refuse_type(const std::string& what) {
  throw UserError{"holds " + what + ". Save an array of plain numbers, as with astype('float32')."};
}

// The Python literals that NumPy writes.
class Reader {
 public:
  explicit Reader(std::string_view text) : rest_{text} {}

  bool take(std::string_view word) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!take(word)) refuse_damage("'" + std::string{word} + "' is missing");
  }

  // After an element: whether the list ends with `bracket`, after a last comma or without.
  bool ends(std::string_view bracket) {
    if (take(",")) return take(bracket);
    expect(bracket);
    return true;
  }

  std::string_view string() {
    const bool doubled = take("\"");
    if (!doubled) expect("'");
    const std::size_t end = rest_.find(doubled ? '"' : '\'');
    if (end == std::string_view::npos) refuse_damage("a string does not end");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  Shape shape() {
    Shape extents;
    expect("(");
    for (bool done = take(")"); !done; done = ends(")")) {
      take("");
      const auto [stop, error] =
          std::from_chars(rest_.begin(), rest_.end(), extents.emplace_back());
      if (error != std::errc{} || extents.size() > kMostAxes) refuse_damage("the shape is not one");
      rest_ = {stop, rest_.end()};
      take("L");  // Python 2 wrote it.
    }
    return extents;
  }

 private:
  std::string_view rest_;
};

void read_type(std::string_view text, Header& header) {
  const std::string_view code = text.substr(text.find_first_of("<>|=") == 0 ? 1 : 0);
  header.is_boolean = code == "b1" || code == "?" || code == "bool" || code == "bool_";
  if (const auto type = parse_numpy_type(header.is_boolean ? "u1" : text)) {
    header.type = *type;
    header.encoding = encoding_of(type->type);
    header.encoding.big_endian = type->big_endian;
    return;
  }
  const auto is = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](auto start) { return code.starts_with(start); });
  };
  if (is({"O", "object"})) refuse_type("an object array");
  if (is({"V", "void"}))
    refuse_type("a record array, or a type that NumPy itself lacks, such as bfloat16");
  if (is({"U", "S", "a", "str", "bytes"})) refuse_type("strings");
  if (is({"M", "m", "datetime", "timedelta"})) refuse_type("dates or durations");
  if (is({"f12", "f16", "c24", "c32", "g", "G", "float128", "complex256", "longd", "clongd"}))
    refuse_type("long doubles");
  refuse_damage("descr names no type");
}

Header read_dictionary(std::string_view text) {
  Header header;
  Reader reader{text};
  std::set<std::string_view> keys;
  reader.expect("{");
  for (bool done = reader.take("}"); !done; done = reader.ends("}")) {
    const std::string_view key = *keys.insert(reader.string()).first;
    reader.expect(":");
    if (key == "descr") {
      if (reader.take("[") || reader.take("(")) refuse_type("a record array");
      read_type(reader.string(), header);
    } else if (key == "fortran_order") {
      header.fortran_order = reader.take("True");
      if (!header.fortran_order) reader.expect("False");
    } else if (key == "shape") {
      header.shape = reader.shape();
    } else {
      refuse_damage("it has an unknown key");
    }
  }
  if (keys.size() != 3) refuse_damage("it lacks descr, fortran_order or shape");
  return header;
}

}  // namespace

Header parse_header(std::string_view file) {
  if (file.starts_with("PK")) {
    throw UserError{"is a zip archive, such as .npz. Save each array with numpy.save."};
  }
  if (!file.starts_with(kMagic)) throw UserError{"is not a .npy file. Save it with numpy.save."};
  const auto need = [&](std::size_t bytes) {
    if (file.size() < bytes) throw UserError{"ends within its header."};
  };
  need(kMagic.size() + 2);
  const auto version = static_cast<std::uint8_t>(file[kMagic.size()]);
  if (version < 1 || version > 3) {
    throw UserError{"has format version " + std::to_string(version) + ", not 1, 2 or 3."};
  }
  const std::size_t start = kMagic.size() + 2 + (version == 1 ? 2 : 4);
  need(start);
  const char* field = &file[kMagic.size() + 2];
  const std::size_t length =
      version == 1 ? kernels::load<std::uint16_t>(field) : kernels::load<std::uint32_t>(field);
  need(start + length);

  Header header = read_dictionary(file.substr(start, length));
  header.offset = start + length;
  for (const std::size_t extent : header.shape) {
    if (extent != 0 && header.count > kMostSamples / extent)
      refuse_damage("the shape is too large");
    header.count *= extent;
  }
  return header;
}

bool has_magic(std::string_view start) { return start.starts_with(kMagic); }

std::string make_header(const Encoding& encoding, std::size_t count, Shape item) {
  char code = encoding.kind == Encoding::Kind::kSigned ? 'i' : 'u';
  if (encoding.kind == Encoding::Kind::kFloat) code = encoding.parts == 2 ? 'c' : 'f';
  item.insert(item.begin(), count);
  std::string text = std::string{"{'descr': '"} + (encoding.bytes == 1 ? '|' : '<') + code +
                     std::to_string(encoding.sample_bytes()) +
                     "', 'fortran_order': False, 'shape': " + to_string(item) + ", }";
  constexpr std::size_t kMostDigits = std::numeric_limits<std::size_t>::digits10 + 1;
  constexpr std::size_t kPrefix = kMagic.size() + 4;
  text.append(kMostDigits - std::to_string(count).size(), ' ');
  text.append(63 - (kPrefix + text.size()) % 64, ' ') += '\n';
  return std::string{kMagic} + '\1' + '\0' + static_cast<char>(text.size() & 0xff) +
         static_cast<char>(text.size() >> 8) + text;
}

std::string Header::surplus(std::uint64_t file_bytes) const {
  const std::uint64_t bytes = file_bytes - offset - data_bytes();
  if (bytes == 0) return "";
  return "has " + std::to_string(bytes) + (bytes == 1 ? " byte" : " bytes") +
         " past its array of shape " + to_string(shape) +
         ". Only that array is read. If there are several, save each to a file of its own.";
}

bool Header::is_scattered() const {
  return fortran_order && count != 0 &&
         std::ranges::count_if(shape, [](std::size_t extent) { return extent > 1; }) > 1;
}

void Header::check_length(std::uint64_t file_bytes) const {
  if (file_bytes - offset >= data_bytes()) return;
  throw UserError{"is cut short: its shape " + to_string(shape) + " needs " +
                  std::to_string(data_bytes()) + " bytes of data, but it has " +
                  std::to_string(file_bytes - offset) + "."};
}

}  // namespace cudachunk::npy
