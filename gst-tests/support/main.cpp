#include <gmock/gmock.h>
#include <gst/gst.h>
#include <gtest/gtest.h>

#include <iostream>

#include "gst-tests/support/device/busy_stage.hpp"
#include "gst-tests/support/scratch.hpp"

namespace cudachunk {
GType upsample_type();  // From gst-tests/recipe.
}

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  gst_init(&argc, &argv);
  g_log_set_always_fatal(static_cast<GLogLevelFlags>(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING));
  const cudachunk::test::Scratch cache;
  g_setenv("GST_CUDACHUNK_CACHE", cache.path("kernels").c_str(), TRUE);
  cudachunk::test::register_busy_stage();

  gst_element_register(nullptr, "cudachunkupsample", GST_RANK_NONE, cudachunk::upsample_type());
  const int status = RUN_ALL_TESTS();
  const auto& tests = *testing::UnitTest::GetInstance();
  std::cout << tests.successful_test_count() << " passed, " << tests.failed_test_count()
            << " failed, " << tests.skipped_test_count() << " skipped\n";
  return status;
}
