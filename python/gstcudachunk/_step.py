"""A Python function as a step."""

import dataclasses
import itertools
import operator
import re
from collections.abc import Callable
from typing import Any, SupportsIndex

from ._tensor import Tensor

Function = Callable[[Tensor], Any]

_MOST_ITEMS = 2**31 - 1


@dataclasses.dataclass(frozen=True)
class Step:
    """A function with the items that it is to get. `step` makes one."""

    function: Function
    items: int | None = None
    before: int = 0
    after: int = 0

    def name(self, taken: set[str]) -> str:
        """For its element: the function's own, in letters that a line can hold."""
        own_name = getattr(self.function, "__name__", type(self.function).__name__)
        stem = re.sub(r"\W", "", own_name, flags=re.ASCII) or "function"
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        return next(name for name in names if name not in taken)


AnyStep = str | Step | Function


def step(
    function: Function,
    items: SupportsIndex | None = None,
    before: SupportsIndex = 0,
    after: SupportsIndex = 0,
) -> Step:
    """A step that gives `function` so many items at a time, with their neighbours.

    What it makes of the neighbours is trimmed from its result, so chunks leave no seams. At the
    stream's two ends it gets only the neighbours that there are, and so treats those edges as it
    would in one call on everything.

    Args:
        function: gets a `Tensor` whose first axis counts items. With neighbours it returns as many
            items as it gets; or, if `items` is set, K for each, or one for every K, where K
            divides all three counts.
        items: in each call but the last, without neighbours. None gives it each chunk as it comes.
        before: neighbours before those.
        after: neighbours after them.
    """
    if not callable(function):
        raise TypeError(f"step() needs a function, not {type(function).__name__}.")
    return Step(
        function,
        None if items is None else _count("items", items, 1),
        _count("before", before, 0),
        _count("after", after, 0),
    )


def _count(name: str, value: SupportsIndex, least: int) -> int:
    if not least <= operator.index(value) <= _MOST_ITEMS:
        raise ValueError(f"{name} must be from {least} to {_MOST_ITEMS}, not {value}.")
    return operator.index(value)
