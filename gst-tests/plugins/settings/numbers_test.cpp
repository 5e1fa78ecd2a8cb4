// Numbers in text, as people and their tools write them.

#include "gst-tests/support/fixture.hpp"
#include "kernels/user_error.hpp"
#include "plugins/settings/number_table.hpp"

namespace cudachunk::test {
namespace {

using Numbers = std::vector<std::complex<double>>;

void expect_table(const std::string& text, TextOf source, const Numbers& numbers,
                  std::size_t rows = 0) {
  NumberTable table;
  ASSERT_EQ(error_of([&] { table = parse_table(text, source); }), "") << text;
  EXPECT_EQ(table.numbers, numbers) << text;
  EXPECT_EQ(table.doubt, "") << text;
  const bool is_list = table.shape.size() == 1 || table.shape.front() == 1;
  EXPECT_EQ(is_list ? 0 : table.shape.front(), rows) << text;
}

TEST(NumberTables, ListsAreReadInAPropertyAndInAFile) {
  for (const char* text :
       {"0.25,0.5,0.125", ".25 +5e-1\t1.25E-01", "0.25; 0.5; 0.125;", "0,25; 0,5; 0,125",
        "0,25 0,5 0,125", "[0,25; 0,5; 0,125]", "(0.25, 0.5, 0.125)", "<0.25,0.5,0.125>",
        "[0.25  0.5   0.125]", "array([0.25 , 0.5  ,\n       0.125], dtype=float32)",
        "array([[0.25 ],\n [0.5  ],\n [0.125]])",
        "[np.float64(0.25), np.float64(0.5), np.float64(0.125)]",
        "tensor([0.2500, 0.5000, 0.1250])", "h = [0.25 0.5 ...\n 0.125];", "[0.25; 0.5; 0.125]",
        "[0.25 0.5 0.125]'",
        "h =\n\n  Columns 1 through 2\n\n  0.2500  0.5000\n\n  Column 3\n\n  0.1250\n",
        "static const float h[3] = {\n 0.25f, 0.5f, /* last */\n 0.125f\n};"}) {
    expect_table(text, TextOf::kList, {0.25, 0.5, 0.125});
    expect_table(text, TextOf::kFile, {0.25, 0.5, 0.125});
  }
}

TEST(NumberTables, FilesMayHaveTitlesCommentsAndNumbering) {
  for (const char* text :
       {"# low pass\n2.5e-01\n5.0e-01\n1.25e-01\n", "coefficient\r\n0.25\r\n0.5\r\n0.125\r\n\r\n",
        "0.25\r0.5\r0.125", "Low pass, 3 taps\nfs = 48000\n\nh\n0.25\n0.5 # centre\n0.125\n",
        "% Generated\nNumerator:\n0.25\n0.5\n0.125", "Koeffizient\n0,25\n0,5\n0,125\n",
        R"("0,25","0,5","0,125")", "\"0.25\"\n\"0.5\"\n\"0.125\"", "0.25,,\n0.5,,\n,,\n0.125,,\n",
        "a;b;c\n0,25;0,5;0,125\n", "taps,0.25,0.5,0.125\n", ",0\n0,0.25\n1,0.5\n2,0.125\n",
        "n;h\n1;0,25\n2;0,5\n3;0,125\n", "index,value\n0,0.25\n1,0.5\n2,0.125\n",
        "0.25, 0.5,\n0.125\n", "restype,fir\nfs,48000.0\nntaps,3\ntaps,0.25,0.5,0.125\n",
        "2,5E-01\n5,0E-01\n1,25E-01\n", "taps = 0.25,\n0.5,\n0.125",
        "radix=10;\ncoefdata=0.25,\n0.5,\n0.125;"}) {
    expect_table(text, TextOf::kFile, {0.25, 0.5, 0.125});
  }
  expect_table("h =\n\n   1.0e+02 *\n\n   0.2500  0.5000\n", TextOf::kFile, {25, 50});
  expect_table(
      "1\n0,5\n\xe2\x88\x92"
      "2\n",
      TextOf::kFile, {1, 0.5, -2});
}

TEST(NumberTables, ComplexNumbersKeepTheirParts) {
  const Numbers two{{1, 2}, {0.5, -1}};
  for (const char* text :
       {"1+2j,0.5-1j", "(1+2j) (0.5-1j)", "[1. +2.j 0.5-1.j]", "1 + 2i  0.5 - 1i",
        "array([1. +2.j, 0.5-1.j], dtype=complex64)", " (1.0e+00+2.0e+00j)\n (5e-01-1e+00j)"})
    expect_table(text, TextOf::kList, two);
  expect_table("1.0 -2j", TextOf::kList, {1, {0, -2}});
}

TEST(NumberTables, RowsAreKept) {
  for (const char* text :
       {"1 2; 3 4", "[1,2;3,4]", "[[1,2],[3,4]]", "[[1. 2.]\n [3. 4.]]", "[1 2\n 3 4]"})
    expect_table(text, TextOf::kMatrix, {1, 2, 3, 4}, 2);
  for (const char* text : {"1.0,2.0\n3.0,4.0\n", "1, 2,\n3, 4,\n", "left,right\n1,2\n3,4",
                           "1,0;2,0\n3,0;4,0", ",0,1\n0,1,2\n1,3,4"})
    expect_table(text, TextOf::kFile, {1, 2, 3, 4}, 2);
  expect_table("I,Q\n0,1\n1,0", TextOf::kMatrixFile, {0, 1, 1, 0}, 2);
  EXPECT_THAT(error_of([] { static_cast<void>(parse_table("0,2\n0,3", TextOf::kMatrixFile)); }),
              HasSubstr("decimal"));
  expect_table("1 2; 3 4", TextOf::kList, {1, 2, 3, 4});
  expect_table("-1,0,9,16", TextOf::kList, {-1, 0, 9, 16});
  expect_table("0,1", TextOf::kList, {0, 1});
}

TEST(NumberTables, WhatCouldBeMisreadIsRefusedOrDoubted) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1,5; 2,5", "decimal"},
      {"1,5\n2,5\n", "decimal"},
      {"0,05,0,5", "decimal"},
      {"0,25; 0.5", "decimal"},
      {"\"1,234.5\"\n\"2,000.5\"", "decimal"},
      {"[1 2 1] / 4", "\"/\""},
      {"0.25*[1 2 1]", "\"0.25*\""},
      {"[0.1 0.2 0.3 ...\n 0.7 0.8 0.9]", "left out"},
      {"O.25\n0.5\n", "\"O.25\""},
      {"nan\n0.5\n", "\"nan\""},
      {"0.25\n#N/A\n0.5\n", "\"#N/A\" in line 2"},
      {"h\nn/a\n0.5\n", "\"n/a\" in line 2"},
      {"h\n\xef\xbc\x91\n0.5\n", "in line 2"},
      {"h\nabout 0.25\n0.5\n", "\"about 0.25\""},
      {"h\n\"\"\n0.5\n", "empty cell"},
      {"0.25\n(0.5)\n", "negative"},
      {"taps: 1\n2\n3", "left out as a title"},
      {"radix=16;\ncoefdata=\n10,\n20;", "as decimal"},
      {"b = [1 2 1]; a = [1 0.5 0.2];", "\"a\""},
      {"np.array([1, 2, 1]) / 4", "no finite number"},
      {"-12\n1,500\n1,024\n", "group digits"},
      {"25%\n50%\n", "\"25%\""},
      {"0.25\n0.5\nTotal 0.75\n", "\"Total\" in line 3"},
      {"0.25,,0.5", "empty place"},
      {"1.0 2.0\n3.0\n", "row of 1"},
      {"b = 0.25, 0.5\n0.125", "label"},
      {"[[[1,2]],[[3,4]]]", "third axis"},
      {"[1 2; 3 4]'", "transpose"},
      {"restype,iir\nb,1,2\na,1,2\n", "IIR"},
      {"only words", "no numbers"},
      {std::string{"\0\0\x80>", 4}, "neither text"},
      {"0,25,0,5,0,125", "read as whole numbers"},
      {"0,5", "read as whole numbers"},
      {"0\n0.25\n0.5\n", "pandas"},
      {"2\n0.25\n0.5\n", "a count"},
  };
  for (const auto& [text, cause] : cases) {
    std::string doubt;
    const std::string error = error_of([&] { doubt = parse_table(text, TextOf::kFile).doubt; });
    EXPECT_THAT(error + doubt, HasSubstr(cause)) << text;
  }
}

TEST(NumberTables, AnyJumbleIsRefusedOrFitsItsShape) {
  const std::vector<std::string> parts{"1",  "0,5", "2.5",     "-", "j",    ",",       ";", " ",
                                       "\n", "[",   "]",       "(", ")",    "...",     "=", "h",
                                       "#",  "\"",  "Columns", "'", "\xff", "restype,"};
  std::mt19937 random{1};
  for (int round = 0; round < 600; ++round) {
    std::string text;
    for (auto length = random() % 9; length != 0; --length) text += parts[random() % parts.size()];
    try {
      const NumberTable table = parse_table(text, static_cast<TextOf>(round % 3));
      EXPECT_EQ(table.numbers.size(), Layout::dense(SampleType::kUint8, table.shape).bytes) << text;
    } catch (const UserError& error) {
      EXPECT_THAT(error.what(), testing::EndsWith(".")) << text;
    }
  }
}

}  // namespace
}  // namespace cudachunk::test
