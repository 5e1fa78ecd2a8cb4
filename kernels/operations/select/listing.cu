#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_select.cuh>

#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/select/listing.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const Listing&);

int find(CUstream_st* stream, Finding& job) {
  return cub::DeviceSelect::Flagged(job.scratch, job.scratch_bytes,
                                    thrust::counting_iterator<std::uint64_t>{0}, job.flags,
                                    job.places, job.found, job.count, stream);
}

}  // namespace cudachunk::kernels::cuda
