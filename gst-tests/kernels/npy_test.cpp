#include "gst-tests/support/fixture.hpp"
#include "gst-tests/support/npy_file.hpp"
#include "kernels/formats/npy/array.hpp"

namespace cudachunk::test {
namespace {

std::vector<double> numbers_in(const std::string& file) {
  return npy::Array{file}.values<double>();
}

TEST(Npy, ReadsAFileOfNumPysOwn) {
  using namespace std::string_literals;
  // numpy.save of numpy.asfortranarray([[1, -2, 3], [4, 5, 6]], dtype='>i2')
  const std::string file =
      "\x93NUMPY\x01\x00v\x00{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }"s +
      std::string(59, ' ') + "\n\0\1\0\4\xff\xfe\0\5\0\3\0\6"s;
  EXPECT_THAT(npy::Array{file}.shape(), ElementsAre(2, 3));
  EXPECT_THAT(numbers_in(file), ElementsAre(1, -2, 3, 4, 5, 6));
}

TEST(Npy, ReadsEveryVersionTypeAndByteOrder) {
  const std::vector<std::tuple<std::string, Bytes, std::vector<double>>> cases{
      {"b1", {2}, {1}},
      {"i1", {0xfe}, {-2}},
      {"u1", {0xfe}, {254}},
      {"i2", bytes_of<std::int16_t>({-300}), {-300}},
      {"u2", bytes_of<std::uint16_t>({65000}), {65000}},
      {"i4", bytes_of<std::int32_t>({-70001}), {-70001}},
      {"u4", bytes_of<std::uint32_t>({4'000'000'001}), {4'000'000'001}},
      {"i8", bytes_of<std::int64_t>({-5'000'000'000}), {-5e9}},
      {"u8", bytes_of<std::uint64_t>({1ULL << 63}), {0x1p63}},
      {"f2", {0x00, 0xbe}, {-1.5}},
      {"f4", bytes_of<float>({0.1F}), {0.1F}},
      {"f8", bytes_of<double>({0.1}), {0.1}},
      {"c8", bytes_of<float>({1, -2}), {1, -2}},
      {"c16", bytes_of<double>({0.1, 7}), {0.1, 7}},
  };
  for (auto [type, bytes, values] : cases) {
    for (const int version : {1, 2, 3}) {
      EXPECT_EQ(numbers_in(npy_file("'<" + type + "'", "()", bytes, false, version)), values)
          << type;
    }
    const auto part = std::ssize(bytes) / std::ssize(values);
    for (auto at = bytes.begin(); at != bytes.end(); at += part) std::reverse(at, at + part);
    EXPECT_EQ(numbers_in(npy_file("'>" + type + "'", "(1L,)", bytes)), values) << type;
  }
}

TEST(Npy, TakesTheOtherSpellingsOfNumPy) {
  for (const char* descr : {"'float32'", "'<f'", "'f'", "'single'", "'=f4'"})
    EXPECT_THAT(numbers_in(npy_file(descr, "()", bytes_of<float>({2}))), ElementsAre(2)) << descr;
  for (const char* descr : {"'float'", "'d'", "'double'"})
    EXPECT_THAT(numbers_in(npy_file(descr, "()", bytes_of<double>({2}))), ElementsAre(2)) << descr;
  EXPECT_THAT(numbers_in(npy_file("'F'", "()", bytes_of<float>({1, 2}))), ElementsAre(1, 2));
  EXPECT_THAT(numbers_in(npy_file("'b'", "()", Bytes{0xfe})), ElementsAre(-2));
  EXPECT_THAT(numbers_in(npy_file("'?'", "()", Bytes{0xfe})), ElementsAre(1));
}

TEST(Npy, PutsFortranOrderRight) {
  const Bytes stored{0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11};
  EXPECT_THAT(numbers_in(npy_file("'|u1'", "(2, 3, 2)", stored, true)),
              ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
}

TEST(Npy, NamesWhatItRefuses) {
  const Bytes data(8);
  const std::vector<std::pair<std::string, std::string>> cases{
      {npy_file("'|O'", "(1,)", data), "object array"},
      {npy_file("[('a', '<f4'), ('b', '<i4')]", "(1,)", data), "record array"},
      {npy_file("'<U2'", "(1,)", data), "strings"},
      {npy_file("'<M8[s]'", "(1,)", data), "dates"},
      {npy_file("'<f16'", "(1,)", data), "long doubles"},
      {npy_file("'<f3'", "(1,)", data), "no type"},
      {npy_file("'<f4'", "(3,)", data), "needs 12 bytes of data, but it has 8"},
      {npy_file("'<f4'", "(-1,)", data), "shape"},
      {npy_file("'<f4'", "(4294967296, 4294967296)", data), "too large"},
      {npy_file("'<f4'", "(1,)", data, false, 4), "version 4"},
      {npy_file("'<f4'", "(1,)", data).substr(0, 30), "ends within its header"},
      {"PK\3\4", ".npz"},
      {"1,2,3", "not a .npy file"},
      {"", "not a .npy file"},
  };
  for (const auto& [file, cause] : cases)
    EXPECT_THAT(error_of([&] { numbers_in(file); }), HasSubstr(cause));
}

}  // namespace
}  // namespace cudachunk::test
