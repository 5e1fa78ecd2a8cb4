"""Arrays in the place of .npy files."""

import ctypes
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._buffers import gpu_of, native_values, plain, to_host
from ._element import Element
from ._native import Owned

Arrays = Mapping[str, Any]

# The properties of our elements that take one file, but for the source's location.
FILE_PROPERTIES = ("a", "b", "matrix", "mean", "sos", "std", "taps", "weights")

_CLOSE_ON_EXEC = 1

_NAME = r"[A-Za-z_]\w*"


class NamedArrays:
    """Gives the elements each array that they name, as a file that exists only in memory."""

    def __init__(self, arrays: Arrays, elements: Iterable[Element]) -> None:
        for name in arrays:
            if not isinstance(name, str) or not re.fullmatch(_NAME, name, re.ASCII):
                raise ValueError(
                    f"{name!r} cannot name an array. A name is letters, digits and _, and starts "
                    "with no digit."
                )
        self._arrays = arrays
        self._paths: dict[str, str] = {}
        self._files: list[Owned] = []
        self._takers: set[str] = set()  # The elements that could have named one.
        for element in elements:
            if arrays and element.type.startswith("GstCudaChunk"):
                self._give_to(element)

    def close(self) -> None:
        self._files.clear()

    def named_in(self, text: str) -> str:
        """An element's message, with names in the place of paths."""
        for name, path in self._paths.items():
            text = text.replace(f'file "{path}"', f'array "{name}"').replace(
                f'"{path}"', f'"{name}"'
            )
        return text

    def hint_for(self, element: str) -> str:
        """It follows an error. An element takes a mistyped name for a file that is missing."""
        unused = ", ".join(name for name in self._arrays if name not in self._paths)
        if not unused or element not in self._takers:
            return ""
        return f" The line does not use these of its arrays: {unused}."

    def _give_to(self, element: Element) -> None:
        for file in filter(element.has, ("location",) if element.is_source else FILE_PROPERTIES):
            self._takers.add(element.name)
            if (name := element.get_text(file)) in self._arrays:
                element.set(file, self._path_of(name))
        if element.has("arrays"):
            self._takers.add(element.name)
            element.set(
                "arrays", self._listed(element.get_text("arrays"), element.get_text("expr"))
            )

    def _listed(self, listed: str, expression: str) -> str:
        """The property `arrays`, whose values may be names, with those that the expression uses."""
        known = set(re.findall(rf"(?:^|[,;\n])\s*({_NAME})\s*=", listed))
        used = dict.fromkeys(re.findall(rf"(?<![\w.]){_NAME}", expression))
        listed = re.sub(
            rf"(?<==)\s*({_NAME})\s*(?=$|[,;\n])",
            lambda value: self._path_of(value[1]) if value[1] in self._arrays else value[0],
            listed,
        )
        further = (
            f"{name}={self._path_of(name)}"
            for name in used
            if name in self._arrays and name not in known
        )
        return ",".join((listed, *further))

    def _path_of(self, name: str) -> str:
        if name not in self._paths:
            array = self._arrays[name]
            values = native_values(
                plain(array) if gpu_of(array) is None else to_host(array), f'The array "{name}"'
            )
            descriptor = _open_in_memory()
            self._files.append(Owned(descriptor, os.close))
            with open(descriptor, "wb", closefd=False) as file:
                np.save(file, values)
            self._paths[name] = f"/proc/self/fd/{descriptor}"
        return self._paths[name]


def _open_in_memory() -> int:
    """Pythons that are built for an old glibc, as conda's are, lack os.memfd_create."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(
        b"gstcudachunk", _CLOSE_ON_EXEC
    )
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor
