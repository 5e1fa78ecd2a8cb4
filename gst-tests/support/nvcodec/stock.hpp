#pragma once

#include <gtest/gtest.h>

#include <filesystem>

namespace cudachunk::test {

[[nodiscard]] std::filesystem::path plugin_file(const char* name);

/// Tests with the real nvcodec. They are skipped where it has no elements.
class Stock : public testing::Test {
 protected:
  void SetUp() override;
};

}  // namespace cudachunk::test
