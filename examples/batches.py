"""Video as normalised batches, in PyTorch on a GPU and in NumPy without one.

./dev run python3 examples/batches.py
"""

import gstcudachunk

LINE = (
    "videotestsrc num-buffers=40 ! video/x-raw,format=RGB,width=224,height=224 ! cudaupload ! "
    "cudachunktensor batch=16 type=float16 mean=0.485,0.456,0.406 std=0.229,0.224,0.225"
)

for batch in gstcudachunk.pull(LINE):
    if batch.device is None:
        import numpy

        brightest = float(numpy.from_dlpack(batch).max())
    else:
        import torch

        brightest = float(torch.from_dlpack(batch).max())
    print(f"{batch.shape} from {batch.timestamps[0]} ns: at most {brightest:.2f}")
