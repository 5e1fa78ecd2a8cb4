"""Streams arrays of any length through a GPU, with your own Python in the middle.

y = gstcudachunk.apply(x, "cudachunkfir lowpass=0.1e6 ! cudachunkfft size=4096", rate=2.4e6)
gstcudachunk.run("cudachunkfilesrc location=in.h5 ! cudaupload", denoise, "cudadownload ! ...")
for batch in gstcudachunk.pull("videotestsrc ! cudaupload ! cudachunktensor batch=16"):
    model(torch.from_dlpack(batch))
"""

from ._apply import apply
from ._buffers import to_buffer, to_sample
from ._element import Stats
from ._errors import Error, PipelineError, PipelineWarning
from ._frames import Placement
from ._loading import empty_cache
from ._pull import pull
from ._run import run
from ._step import AnyStep, Step, step
from ._tensor import Tensor, from_sample
from ._videos import videos

__version__ = "0.1.0"

__all__ = [
    "AnyStep",
    "Error",
    "PipelineError",
    "PipelineWarning",
    "Placement",
    "Stats",
    "Step",
    "Tensor",
    "apply",
    "empty_cache",
    "from_sample",
    "pull",
    "run",
    "step",
    "to_buffer",
    "to_sample",
    "videos",
]
