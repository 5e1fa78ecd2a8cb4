"""Names what videos show in each second, with Microsoft's ResNet-50.

pip install torch transformers onnx onnxruntime-gpu    # onnxruntime without a GPU
./dev run python3 examples/classify.py VIDEO...
"""

import sys

import gstcudachunk
import numpy
import pretrained
import transformers

paths = sys.argv[1:] or sys.exit(__doc__)
labels = pretrained.export(
    transformers.ResNetForImageClassification,
    "microsoft/resnet-50",
    "resnet50.onnx",
    224,
    ["logits"],
)

for batch in gstcudachunk.videos(
    paths,
    size=224,
    fit="crop",
    crop=0.875,
    filter="bicubic",
    mean=pretrained.MEAN,
    std=pretrained.STD,
    fps=1,
    batch=16,
    then="cudachunkinfer model=resnet50.onnx ! cudachunkreduce op=argmax axes=-1 ! "
    "cudachunkdownload",
):
    classes = numpy.from_dlpack(batch)
    for source, time, best in zip(batch.sources, batch.timestamps, classes, strict=True):
        print(f"{paths[source]} at {time / 1e9:.1f} s: {labels[int(best)]}")
