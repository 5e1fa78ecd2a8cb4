// The parts of the benchmark. Each prints its rows, and throws if any output is wrong.
#pragma once

#include "gst-tests/bench/yardstick.hpp"

namespace cudachunk::bench {

void bench_link(Yardstick& yardstick);
void bench_frames(Yardstick& yardstick);
void bench_nvcodec(Yardstick& yardstick);
void bench_overlap(Yardstick& yardstick);
void bench_kernel(Yardstick& yardstick);
void bench_map(Yardstick& yardstick);
void bench_python(Yardstick& yardstick);
void bench_apply(Yardstick& yardstick);
void bench_video(Yardstick& yardstick);
void bench_small(Yardstick& yardstick);
void bench_file(Yardstick& yardstick);
void bench_jobs(Yardstick& yardstick);
void bench_filters(Yardstick& yardstick);
void bench_signals(Yardstick& yardstick);
void bench_images(Yardstick& yardstick);
void bench_stores(Yardstick& yardstick);
void bench_axes(Yardstick& yardstick);
void bench_libraries(Yardstick& yardstick);
void bench_many(Yardstick& yardstick);
void bench_latency(Yardstick& yardstick);
void bench_start(Yardstick& yardstick);
void bench_processor(Yardstick& yardstick);
/// A tracer cannot be removed again, so this comes last.
void bench_tracing(Yardstick& yardstick);

/// Prints stock nvcodec's best rate at each frame size. For a process without our plugins.
void print_stock_rates();

}  // namespace cudachunk::bench
