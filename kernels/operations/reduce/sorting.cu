#include <cub/device/device_radix_sort.cuh>

#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/reduce/sorting.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const Keying&);
template int for_each(CUstream_st*, std::size_t, const Middle&);

int sort(CUstream_st* stream, Sorting& job) {
  cub::DoubleBuffer<SortKey> sides{job.keys, job.spare};
  const int status = cub::DeviceRadixSort::SortKeys(job.scratch, job.scratch_bytes, sides,
                                                    job.count, job.first_bit, job.end_bit, stream);
  job.keys = sides.Current();
  return status;
}

}  // namespace cudachunk::kernels::cuda
