"""The text of launch lines."""

import functools
import re
from collections.abc import Iterator

_SHORT_NAMES = {"cudaupload": "cudachunkupload", "cudadownload": "cudachunkdownload"}

# Our elements whose output is in system memory.
_ON_HOST = ("cudachunkdownload", "cudachunkfilesrc", "cudachunkvideosrc")

# As GStreamer's parser reads them. An element is a word that is none of the others.
_TOKEN = re.compile(
    r"""
      (?P<caps> [!:] \s* [\w.+-]+ / (?: \\. | [^!\\] )* (?= ! | $ ) )
    | (?P<property> [\w:%-]+ ) \s* = \s*
      (?P<value> " (?: \\. | [^"\\] )* " | ' (?: \\. | [^'\\] )* ' | (?: \\. | \S )* )
    | (?P<reference> [\w:%-]+ ) \. [\w%,-]*
    | [\w+.-]* :?/ \S*
    | (?P<element> [\w%-]+ )
    """,
    re.VERBOSE | re.DOTALL,
)


@functools.lru_cache
def with_long_names(line: str) -> str:
    """Stock nvcodec may own the short names in the registry, or nobody does."""
    return _TOKEN.sub(lambda token: _SHORT_NAMES.get(token["element"], token[0]), line)


def elements(line: str) -> Iterator[str]:
    return (token["element"] for token in _TOKEN.finditer(line) if token["element"])


@functools.lru_cache
def names(line: str) -> frozenset[str]:
    """Those that the line gives to its elements."""
    named = (token["value"] for token in _TOKEN.finditer(line) if token["property"] == "name")
    return frozenset(name.strip("\"'") for name in named)


@functools.lru_cache
def ends_on_device(line: str) -> bool:
    """Whether what leaves a line with long names has been uploaded, and not downloaded again.

    Caps cannot tell before the line plays, and by then its elements must be there.
    """
    on_device = False
    named: dict[str, bool] = {}
    for token in _TOKEN.finditer(line):
        if (token["element"] or "").startswith("cudachunk"):
            on_device = token["element"] not in _ON_HOST
        elif "memory:CUDAChunk" in token[0]:
            on_device = True
        elif token["property"] == "name":
            named[token["value"].strip("\"'")] = on_device
        elif token["reference"]:
            on_device = named.get(token["reference"], False)
    return on_device
