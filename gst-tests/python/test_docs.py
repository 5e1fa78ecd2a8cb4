"""The code, files, properties and links that the manual shows must be the real ones."""

import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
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


@pytest.fixture
def tables(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "gst-tests")
    module = importlib.import_module("property_tables")
    module.subjects.cache_clear()
    return module


@pytest.mark.parametrize("variable", ["", "host"])
def test_the_tables_of_properties_are_those_of_the_elements(tables, monkeypatch, variable):
    monkeypatch.setenv("GST_CUDACHUNK_BACKEND", variable)
    for page in PAGES:
        text = page.read_text()
        assert text == tables.rewritten(text), f"{page.name} has drifted: run ./dev docs"


def test_every_element_has_one_table(tables):
    regions = [region for page in PAGES for region in tables.REGION.findall(page.read_text())]
    shown = [subject.partition(" beyond ")[0] for _, subject, _ in regions]
    assert sorted(shown) == sorted(tables.subjects())


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_resolve(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / (path or page.name)
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\(([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page)))
    assert [link for link in links if "://" not in link and not resolves(link)] == []


def test_the_python_of_the_manual_runs(backend, in_folder, program):
    """Without a GPU, only what needs no PyTorch."""
    readme, manual = (
        re.findall(r"```python(.*?)```", (ROOT / page).read_text(), re.DOTALL)
        for page in ("README.md", "docs/python.md")
    )
    blocks = [block for block in (readme[0], *manual) if backend == "cuda" or "torch" not in block]
    assert "9600000\n" in program("".join(blocks))
