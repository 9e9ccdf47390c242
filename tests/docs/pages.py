"""Reads the manual's pages."""

from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
# Its examples change the tree, and have tests of their own.
PAGES_OF_USE = [page for page in PAGES if page.name != "extending.md"]


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def place(page, token):
    return f"{page.name}:{token.map[0] + 1}"


def blocks(*languages):
    """Each block of code, by its place. An indented one has the language ""."""
    return {
        place(page, token): token.content
        for page in PAGES_OF_USE
        for token in tokens(page)
        if token.type in ("fence", "code_block") and token.info in languages
    }


def inline(page, *types):
    return [child for token in tokens(page) for child in token.children or () if child.type in types]
