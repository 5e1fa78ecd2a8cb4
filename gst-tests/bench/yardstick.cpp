#include "gst-tests/bench/yardstick.hpp"

#include <cuda_runtime_api.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <thread>
#include <utility>

#include "gst-tests/bench/feed.hpp"
#include "gst-tests/support/reference.hpp"

namespace cudachunk::bench {
namespace {

void must(int status) {
  if (status != cudaSuccess)
    throw std::runtime_error{cudaGetErrorString(static_cast<cudaError_t>(status))};
}

std::uint8_t* allocate(cudaError_t (*function)(void**, std::size_t)) {
  void* data = nullptr;
  must(function(&data, kGiB));
  return static_cast<std::uint8_t*>(data);
}

void copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  must(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
}

// Each thread gets an equal part of 1 GiB, and tells whether all went well.
double rate_on(int threads, const std::function<bool(std::size_t, std::size_t)>& work) {
  const std::size_t share = kGiB / threads;
  std::atomic<bool> failed{false};
  const double rate = rate_of(kGiB, [&] {
    std::vector<std::jthread> crew(threads);
    for (std::size_t at = 0; std::jthread & thread : crew) {
      thread = std::jthread{[&, at] {
        if (!work(at, share)) failed = true;
      }};
      at += share;
    }
  });
  if (failed) throw std::runtime_error{"A baseline could not read or write its file"};
  return rate;
}

std::size_t loop_bytes(std::size_t chunk) { return std::min(kGiB, chunk * 8192); }

}  // namespace

Yardstick::Yardstick()
    : pinned_in_{allocate(cudaMallocHost)},
      pinned_out_{allocate(cudaMallocHost)},
      device_in_{allocate(cudaMalloc)},
      device_out_{allocate(cudaMalloc)} {
  std::memcpy(pinned_in_, heap_input().data(), kGiB);
  for (cudaStream_t* stream : {&up_, &compute_, &down_}) {
    must(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
  }
  for (Events* events : {&uploaded_, &computed_, &downloaded_}) {
    for (cudaEvent_t& event : *events)
      must(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  }
  must(cudaEventCreateWithFlags(&sleeping_, cudaEventDisableTiming | cudaEventBlockingSync));
  copy(device_out_, pinned_in_, kGiB, up_);
  must(cudaDeviceSynchronize());
}

Yardstick::~Yardstick() {
  for (const Events& events : {uploaded_, computed_, downloaded_}) {
    for (cudaEvent_t event : events) cudaEventDestroy(event);
  }
  cudaEventDestroy(sleeping_);
  for (cudaStream_t stream : {up_, compute_, down_}) cudaStreamDestroy(stream);
  cudaFree(device_out_);
  cudaFree(device_in_);
  cudaFreeHost(pinned_out_);
  cudaFreeHost(pinned_in_);
}

double Yardstick::both_ways() {
  return rate_of(kGiB, [&] {
    copy(device_in_, pinned_in_, kGiB, up_);
    copy(pinned_out_, device_out_, kGiB, down_);
    must(cudaDeviceSynchronize());
  });
}

double Yardstick::one_way() {
  return rate_of(kGiB, [&] {
    copy(device_in_, pinned_in_, kGiB, up_);
    must(cudaDeviceSynchronize());
  });
}

double Yardstick::memcpy_on(int threads) {
  return rate_on(threads, [&](std::size_t at, std::size_t size) {
    std::memcpy(pinned_out_ + at, &heap_input()[at], size);
    return true;
  });
}

double Yardstick::memcpy_beside_link(int threads) {
  for (int round = 0; round < 3; ++round) {  // Enough to outlast it.
    copy(device_in_, pinned_in_, kGiB, up_);
    copy(pinned_out_, device_out_, kGiB, down_);
  }
  const double rate = memcpy_on(threads);
  must(cudaDeviceSynchronize());
  return rate;
}

double Yardstick::best_memcpy() {
  if (best_memcpy_ != 0) return best_memcpy_;
  std::vector<Trial> trials;
  for (const int threads : {4, 8, 16})
    trials.emplace_back([this, threads] { return memcpy_on(threads); });
  return best_memcpy_ = std::ranges::max(medians(trials));
}

double Yardstick::read_on(int threads, int file) {
  return rate_on(threads, [&](std::size_t at, std::size_t size) {
    return std::cmp_equal(pread(file, pinned_out_ + at, size, at), size);
  });
}

double Yardstick::write_on(int threads, int file) {
  return rate_on(threads, [&](std::size_t at, std::size_t size) {
    return std::cmp_equal(pwrite(file, pinned_in_ + at, size, at), size);
  });
}

void Yardstick::enqueue(std::size_t slot, std::size_t at, std::size_t chunk, cudaEvent_t done) {
  copy(device_in_ + slot * chunk, pinned_in_ + at, chunk, up_);
  must(cudaEventRecord(uploaded_.at(slot), up_));
  must(cudaStreamWaitEvent(compute_, uploaded_.at(slot)));
  must(launch_doubling(device_in_ + slot * chunk, device_out_ + slot * chunk, chunk, compute_));
  must(cudaEventRecord(computed_.at(slot), compute_));
  must(cudaStreamWaitEvent(down_, computed_.at(slot)));
  copy(pinned_out_ + at, device_out_ + slot * chunk, chunk, down_);
  must(cudaEventRecord(done, down_));
}

void Yardstick::round_trip(std::size_t chunk, Wait wait) {
  cudaEvent_t done = wait == Wait::kSpin ? downloaded_.front() : sleeping_;
  enqueue(0, 0, chunk, done);
  must(cudaEventSynchronize(done));
}

double Yardstick::three_streams(std::size_t chunk, Loop loop) {
  const std::size_t bytes = loop_bytes(chunk);
  const std::size_t touched = loop == Loop::kArray ? bytes : kDepth * chunk;
  return rate_of(bytes, [&] {
    for (std::size_t at = 0; at < bytes; at += chunk) {
      const std::size_t slot = at / chunk % kDepth;
      must(cudaEventSynchronize(downloaded_.at(slot)));
      if (loop == Loop::kTouchAll) {
        checksum_ += checksum({pinned_out_ + at % touched, chunk});
        std::memcpy(pinned_in_ + at % touched, &heap_input()[at], chunk);
      }
      enqueue(slot, at % touched, chunk, downloaded_.at(slot));
    }
    must(cudaDeviceSynchronize());
  });
}

void Yardstick::verify(std::size_t chunk, Loop loop) {
  const std::size_t touched = loop == Loop::kArray ? loop_bytes(chunk) : kDepth * chunk;
  std::memset(pinned_out_, 0xff, touched);
  three_streams(chunk, loop);
  for (std::size_t at = 0; at < touched; at += chunk) {
    require_same("The hand-written loop",
                 difference({pinned_out_ + at, chunk},
                            scaled({pinned_in_ + at, chunk}, SampleType::kFloat32, 2)));
  }
}

}  // namespace cudachunk::bench
