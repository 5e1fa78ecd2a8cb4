#include "kernels/sample_type.hpp"

#include <algorithm>
#include <cmath>

namespace cudachunk {
namespace {

using Names = std::array<std::string_view, kSampleTypes.size()>;

// What C, PyTorch, GStreamer, SigMF and radio tools call each type, in the order of kSampleTypes.
// A number counts bits.
constexpr Names kAliases{
    "i8 s8 ri8",
    "i16 s16 ri16 short",
    "i32 s32 ri32",
    "i64 s64",
    "u8 ru8 uchar",
    "u16 ru16 ushort",
    "u32 ru32",
    "u64",
    "f16 fp16 half",
    "bf16",
    "f32 fp32 rf32 float single",
    "f64 fp64 rf64 double",
    "c64 cf32 fc32 cfloat",
    "cs16 sc16 ci16",
    "cs8 sc8 ci8",
    "cu8",
    "c128 cf64 fc64 cdouble",
    "cs32 sc32 ci32",
    "cu16",
    "cu32",
};

// NumPy's names, up to its last type that we have. After a single letter, a number counts bytes.
constexpr Names kNumpyNames{
    "int8 i1 b byte",
    "int16 i2 h short",
    "int32 i4 i intc",
    "int64 i8 l q p n int int_ intp long longlong",
    "uint8 u1 B ubyte",
    "uint16 u2 H ushort",
    "uint32 u4 I uintc",
    "uint64 u8 L Q P N uint uintp ulong ulonglong",
    "float16 f2 e half",
    "",
    "float32 f4 f single",
    "float64 f8 d float float_ double",
    "complex64 c8 F csingle singlecomplex",
    "",
    "",
    "",
    "complex128 c16 D complex complex_ cfloat cdouble",
};

// Among `names` and our own.
std::optional<StoredType> look_up(const Names& names, std::string_view word, bool big_endian) {
  if (word.empty() || word.find(' ') != std::string::npos) return std::nullopt;
  for (const SampleInfo& sample : kSampleTypes) {
    const std::string known{names.at(static_cast<std::size_t>(sample.type))};
    if ((' ' + known + ' ').find(' ' + std::string{word} + ' ') != std::string::npos ||
        word == sample.name)
      return StoredType{sample.type, big_endian && encoding_of(sample.type).bytes > 1};
  }
  return std::nullopt;
}

bool has_order_mark(std::string_view text) { return text.find_first_of("<>|=") == 0; }

// Without a module's name before it, and in lower case.
std::optional<StoredType> parse_word(std::string_view word) {
  for (const std::string_view suffix : {"", "_t", "_le", "le", "_be", "be"}) {
    if (!word.ends_with(suffix)) continue;
    const std::string_view stem = word.substr(0, word.size() - suffix.size());
    if (const auto type = look_up(kAliases, stem, suffix.ends_with("be"))) return type;
  }
  return std::nullopt;
}

}  // namespace

SampleType part_of(SampleType type) {
  using enum SampleType;
  constexpr std::array kParts{kFloat32, kInt16, kInt8, kUint8, kFloat64, kInt32, kUint16, kUint32};
  const int complex = static_cast<int>(type) - static_cast<int>(kComplex64);
  return complex < 0 ? type : kParts.at(complex);
}

Encoding encoding_of(SampleType type) {
  using Kind = Encoding::Kind;
  const SampleType part = part_of(type);
  Kind kind = part == SampleType::kBfloat16 ? Kind::kBfloat : Kind::kFloat;
  if (part <= SampleType::kUint64)
    kind = part <= SampleType::kInt64 ? Kind::kSigned : Kind::kUnsigned;
  const auto bytes = static_cast<int>(info(part).bytes);
  const bool centred = part != type && kind == Kind::kUnsigned;
  return {.kind = kind,
          .bytes = bytes,
          .parts = part != type ? 2 : 1,
          .bits = 8 * bytes,
          .zero = centred ? std::ldexp(0.5, 8 * bytes) - 0.5 : 0};
}

std::optional<StoredType> parse_numpy_type(std::string_view text) {
  const auto found =
      look_up(kNumpyNames, text.substr(has_order_mark(text) ? 1 : 0), text.starts_with('>'));
  const bool is_numpys = found && !kNumpyNames.at(static_cast<std::size_t>(found->type)).empty();
  return is_numpys ? found : std::nullopt;
}

std::optional<StoredType> parse_stored_type(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  std::string lower;
  for (const char c : text) lower += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  // The case of a single letter tells two of NumPy's types apart.
  if (has_order_mark(text)) return parse_numpy_type(text.size() == 2 ? text : lower);

  const std::string module = lower.substr(0, lower.find('.') + 1);
  const std::string word = lower.substr(module.size());
  const bool is_numpy = module == "np." || module == "numpy.";
  if (!is_numpy && !module.empty() && module != "torch.") return std::nullopt;
  // NumPy's float and cfloat are twice as wide as everybody else's.
  const auto numpys = is_numpy && word.size() > 2 ? parse_numpy_type(word) : std::nullopt;
  return numpys ? numpys : parse_word(word);
}

std::optional<SampleType> parse_sample_type(std::string_view text) {
  const auto stored = parse_stored_type(text);
  return stored && !stored->big_endian ? std::optional{stored->type} : std::nullopt;
}

std::string sample_type_names() {
  std::string names;
  for (const SampleInfo& sample : kSampleTypes) {
    if (!names.empty()) names += ", ";
    names += sample.name;
  }
  return names;
}

}  // namespace cudachunk
