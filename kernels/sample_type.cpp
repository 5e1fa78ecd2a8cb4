#include "kernels/sample_type.hpp"

namespace cudachunk {
namespace {

// What C, NumPy, PyTorch, GStreamer, SigMF and radio tools call each type, in the order of
// kSampleTypes. A bare number counts bits; after NumPy's byte-order mark it counts bytes.
constexpr std::array<std::string_view, kSampleTypes.size()> kAliases{
    "i8 s8 ri8 |i1",
    "i16 s16 ri16 short <i2",
    "i32 s32 ri32 <i4",
    "i64 s64 <i8",
    "u8 ru8 uchar |u1",
    "u16 ru16 ushort <u2",
    "u32 ru32 <u4",
    "u64 <u8",
    "f16 fp16 half <f2",
    "bf16",
    "f32 fp32 rf32 float single <f4",
    "f64 fp64 rf64 double <f8",
    "c64 cf32 fc32 cfloat <c8",
    "cs16 sc16 ci16",
    "cs8 sc8 ci8",
    "cu8",
};

// In lower case, without the module before it or the byte order after it.
std::string plain_form(std::string_view text) {
  std::string word;
  for (const char c : text) word += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  constexpr std::string_view kSpace = " \t\r\n";
  word.erase(word.find_last_not_of(kSpace) + 1);
  word.erase(0, word.find_first_not_of(kSpace));
  for (const std::string_view prefix : {"np.", "numpy.", "torch."}) {
    if (word.starts_with(prefix)) word.erase(0, prefix.size());
  }
  for (const std::string_view suffix : {"_t", "_le", "le"}) {
    if (word.ends_with(suffix) && word != "single" && word != "double")
      word.erase(word.size() - suffix.size());
  }
  return word;
}

}  // namespace

Encoding encoding_of(SampleType type) {
  using enum SampleType;
  using Kind = Encoding::Kind;
  Kind kind = Kind::kFloat;
  if (type <= kInt64 || type == kCint16 || type == kCint8) kind = Kind::kSigned;
  if ((type >= kUint8 && type <= kUint64) || type == kCuint8) kind = Kind::kUnsigned;
  if (type == kBfloat16) kind = Kind::kBfloat;
  const int parts = type >= kComplex64 ? 2 : 1;
  const int bytes = static_cast<int>(info(type).bytes) / parts;
  return {.kind = kind,
          .bytes = bytes,
          .parts = parts,
          .bits = 8 * bytes,
          .zero = type == kCuint8 ? 127.5 : 0};
}

std::optional<SampleType> parse_sample_type(std::string_view text) {
  const std::string word = plain_form(text);
  if (word.empty() || word.find(' ') != std::string::npos) return std::nullopt;
  for (const SampleInfo& sample : kSampleTypes) {
    const std::string aliases{kAliases.at(static_cast<std::size_t>(sample.type))};
    if (word == sample.name || (' ' + aliases + ' ').find(' ' + word + ' ') != std::string::npos)
      return sample.type;
  }
  return std::nullopt;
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
