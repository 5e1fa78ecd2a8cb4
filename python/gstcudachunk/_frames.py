"""Where the frames of a batch came from."""

import itertools
from typing import Any, NamedTuple

from ._native import library
from ._signatures import Frame


class Placement(NamedTuple):
    """How a frame lies in its tensor: x there is `x * scale_x + offset_x`, and y alike.

    The frame is taken as it is seen, upright, with `width` and `height` pixels. (0, 0) is the outer
    corner of the first.
    """

    scale_x: float
    scale_y: float
    offset_x: int
    offset_y: int
    width: int
    height: int

    def to_frame(self, x: Any, y: Any) -> tuple[Any, Any]:
        """The point of the frame that lies at (x, y) of the tensor. Both may be arrays."""
        return (x - self.offset_x) / self.scale_x, (y - self.offset_y) / self.scale_y


def items_of(buffer: int) -> list[list[Frame]]:
    """For each item of a batch, its frame, or those of its clip. They last as the buffer does."""
    frame_at = library.gst_cuda_chunk_get_frame
    pointers = itertools.takewhile(bool, (frame_at(buffer, index) for index in itertools.count()))
    frames = [pointer.contents for pointer in pointers]
    each = max(frames[0].clip_length, 1) if frames else 1
    return [frames[first : first + each] for first in range(0, len(frames), each)]
