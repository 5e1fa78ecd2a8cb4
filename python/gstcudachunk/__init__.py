"""GStreamer buffers on a GPU as DLPack tensors, with no copy and no race.

for batch in gstcudachunk.pull("videotestsrc ! cudaupload ! cudachunktensor batch=16"):
    model(torch.from_dlpack(batch))
"""

from ._buffers import to_buffer, to_sample
from ._errors import Error, PipelineError, PipelineWarning
from ._frames import Placement
from ._native import empty_cache
from ._pull import pull
from ._tensor import Tensor, from_sample
from ._videos import videos

__all__ = [
    "Error",
    "PipelineError",
    "PipelineWarning",
    "Placement",
    "Tensor",
    "empty_cache",
    "from_sample",
    "pull",
    "to_buffer",
    "to_sample",
    "videos",
]
