"""Writes the manual's tables of properties, from the elements. `./dev docs` runs it.

A table lies between `<!-- properties of SUBJECT -->` and `<!-- end -->`. The subject is an element,
`every stage`, or `ELEMENT beyond OTHER`, which only names the properties that the two share.
"""

import functools
import os
import re
from pathlib import Path
from typing import Any
from unittest import mock

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GObject, Gst  # noqa: E402

DOCS = Path(__file__).parents[1] / "docs"
REGION = re.compile(r"(<!-- properties of (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
STAGES = "every stage"


def escaped(text: str) -> str:
    return re.sub(r"[|*<]|_(?=_)|(?<=_)_", r"\\\g<0>", text)


def shown(value: Any) -> str:
    if value is None:
        return "unset"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, GObject.GEnum):
        return f"`{value.value_nick}`"
    return f"`{value}`" if isinstance(value, str) else f"{value:.15g}"


def rows(element: Any, spec: Any) -> str:
    """One for the property, and more for its choices."""
    meaning = escaped(spec.blurb)
    if not spec.flags & GObject.ParamFlags.WRITABLE:
        return f"| `{spec.name}` | read-only | {meaning} |\n"
    if spec.flags & Gst.PARAM_MUTABLE_PLAYING:
        meaning += ". It can change while playing"
    if spec.flags & Gst.PARAM_CONTROLLABLE:
        meaning += ", also by a controller"
    default = element.get_property(spec.name)
    is_enum = isinstance(default, GObject.GEnum)
    choices = list(type(default).__enum_values__.values()) if is_enum else []
    plain = [choice for choice in choices if choice.value_name.lower() == choice.value_nick]
    notes = [", ".join(map(shown, plain))] if plain else []
    notes += [f"{shown(each)}: {escaped(each.value_name)}" for each in choices if each not in plain]
    text = f"| `{spec.name}` | {shown(default)} | {meaning} |\n"
    return text + "".join(f"| | | {note} |\n" for note in notes)


@functools.cache
@mock.patch.dict(os.environ, GST_CUDACHUNK_BACKEND="")  # It would change a default.
def subjects() -> dict[str, dict[str, str]]:
    """The rows of each subject, by property. Those of GStreamer's base classes are left out."""
    Gst.init([])
    found: dict[str, dict[str, str]] = {STAGES: {}}
    for feature in Gst.Registry.get().get_feature_list_by_plugin("cudachunk"):
        if not isinstance(feature, Gst.ElementFactory):
            continue
        element = feature.create(None)
        own = found[feature.get_name()] = {}
        for spec in element.list_properties():
            if spec.owner_type.name == "GstCudaChunkStage":
                found[STAGES][spec.name] = rows(element, spec)
            elif spec.owner_type.name.startswith("GstCudaChunk"):
                own[spec.name] = rows(element, spec)
    return found


def table(subject: str) -> str:
    name, _, other = subject.partition(" beyond ")
    own = subjects()[name]
    shared = [key for key in own if other and subjects()[other].get(key) == own[key]]
    text = "| property | default | meaning |\n|---|---|---|\n"
    text += "".join(own[key] for key in own if key not in shared)
    if shared:
        text += f"\nAs in `{other}`: {', '.join(f'`{key}`' for key in shared)}.\n"
    return text


def rewritten(page: str) -> str:
    return REGION.sub(lambda region: f"{region[1]}{table(region[2])}{region[3]}", page)


if __name__ == "__main__":
    for path in sorted(DOCS.rglob("*.md")):
        path.write_text(rewritten(path.read_text("utf-8")), "utf-8")
