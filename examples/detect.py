"""Finds objects in each second of a video with Meta's DETR, and saves those frames with boxes.

pip install torch transformers timm pillow onnx onnxruntime-gpu    # onnxruntime without a GPU
./dev run python3 examples/detect.py VIDEO
"""

import sys

import gstcudachunk
import numpy
import pretrained
import transformers
from PIL import Image, ImageDraw

SIDE = 640
SURE = 0.9

(path,) = sys.argv[1:] or sys.exit(__doc__)
labels = pretrained.export(
    transformers.DetrForObjectDetection,
    "facebook/detr-resnet-50",
    "detr.onnx",
    SIDE,
    ["logits", "pred_boxes"],
)

# The loop takes the model's first output, and a file its second.
batches = list(
    gstcudachunk.videos(
        path,
        size=SIDE,
        fit="pad",
        mean=pretrained.MEAN,
        std=pretrained.STD,
        fps=1,
        batch=4,
        then="cudachunkinfer name=model model=detr.onnx "
        "model.src_pred_boxes ! cudachunkdownload ! cudachunkfilesink location=boxes.npy "
        "model.src ! cudachunkdownload",
    )
)
odds = numpy.exp(numpy.concatenate([numpy.from_dlpack(batch) for batch in batches]))
scores = (odds / odds.sum(-1, keepdims=True))[..., :-1]  # The last class is "no object".
placements = [placement for batch in batches for placement in batch.placements]

frames = gstcudachunk.videos(
    path, fps=1, rotate="auto", type="uint8", layout="nhwc", then="cudachunkdownload"
)
for frame, placement, guesses, boxes in zip(
    frames, placements, scores, numpy.load("boxes.npy") * SIDE, strict=True
):
    image = Image.fromarray(numpy.from_dlpack(frame)[0])
    draw = ImageDraw.Draw(image)
    name = f"frame{frame.numbers[0]:06}.png"
    for guess, (x, y, width, height) in zip(guesses, boxes, strict=True):
        if guess.max() > SURE:
            corner = placement.to_frame(x - width / 2, y - height / 2)
            draw.rectangle(
                [corner, placement.to_frame(x + width / 2, y + height / 2)], None, "red", 2
            )
            draw.text(corner, labels[int(guess.argmax())], "yellow")
            print(f"{name}: {labels[int(guess.argmax())]} ({guess.max():.2f})")
    image.save(name)
