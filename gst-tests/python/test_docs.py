"""docs/architecture.md shows code and names files, which must be the real ones."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
TEXT = (ROOT / "docs/architecture.md").read_text()


def test_the_recipe_shows_the_code_that_is_tested():
    code = "".join(file.read_text() for file in (ROOT / "gst-tests/recipe").rglob("*.cpp"))
    blocks = re.findall(r"```cpp(.*?)```", TEXT, re.DOTALL)
    assert blocks
    for block in blocks:
        assert " ".join(block.split()) in " ".join(code.split())


def test_the_files_exist():
    names = re.findall(r"`((?:plugins|kernels|gst-tests)/\S+\.[ch]pp)`", TEXT)
    assert names
    assert [name for name in names if not (ROOT / name).exists()] == []
