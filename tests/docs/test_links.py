"""Every relative link of the manual leads to a file, and to a heading of it."""

import re
from collections import Counter
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, inline, tokens


def anchors(page):
    """As GitHub makes them."""
    seen = Counter()
    for opening, title in pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(child.content for child in title.children).lower()
            name = re.sub(r"[^\w\- ]", "", text).replace(" ", "-")
            yield f"{name}-{seen[name]}" if seen[name] else name
            seen[name] += 1


def broken_links(page):
    for token in inline(page, "link_open", "image"):
        link = urlsplit(token.attrs.get("href") or token.attrs["src"])
        if not link.scheme:
            path = page.parent / unquote(link.path) if link.path else page
            has_headings = link.fragment and path.suffix == ".md"
            if not path.exists() or (has_headings and unquote(link.fragment) not in anchors(path)):
                yield link.geturl()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    assert list(broken_links(page)) == []


def test_a_missing_file_and_a_missing_heading_are_found(tmp_path):
    (tmp_path / "a.md").write_text("# The `a.b` file\n[x](#the-ab-file) [x](a.md#other) [x](b.md)")
    assert list(broken_links(tmp_path / "a.md")) == ["a.md#other", "b.md"]
