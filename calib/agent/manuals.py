"""Cuts the user's manuals into passages. Nothing here leaves the machine."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from calib.core.errors import BadInput
from calib.core.files import decode_text
from calib.core.fill import Passage

# Up to 1,200 characters. It ends with a line if it can, and otherwise with a word.
PIECE = re.compile(r".{1,1200}(?:\n|\Z)|.{1,1200}\s|.{1200}", re.DOTALL)
BLOCKS = ("p", "div", "li", "tr", "pre", "br", "dd", "table", "section")


def passages_of(path: Path) -> tuple[Passage, ...]:
    stat = path.stat()
    return _passages(path, stat.st_mtime_ns, stat.st_size)


@lru_cache(maxsize=16)
def _passages(path: Path, *version: int) -> tuple[Passage, ...]:
    if path.suffix.lower() == ".pdf":
        parts = _pages(path)
    else:
        text = decode_text(path.read_bytes())
        parts = _sections(_from_html(text) if path.suffix.lower() in (".html", ".htm") else text)
    found = []
    for place, text in parts:
        lines = "\n".join(filter(None, map(str.rstrip, text.splitlines())))
        pieces = [each.strip() for each in PIECE.findall(lines) if each.strip()]
        for number, piece in enumerate(pieces, 1):
            title = (path.name, place, f"part {number}" if len(pieces) > 1 else "")
            found.append(Passage("manual", ", ".join(filter(None, title)), piece))
    if not found:
        raise BadInput(f"the manual {path} holds no text", "if it is a scan, put it through OCR first")
    return tuple(found)


def _pages(path: Path) -> Iterator[tuple[str, str]]:
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(path) as document:
            for number, page in enumerate(document, 1):
                yield f"page {number}", page.get_textpage().get_text_bounded().replace("\r", "")
                page.close()
    except pypdfium2.PdfiumError as error:
        raise BadInput(f"cannot read the manual {path}: {error}") from error


def _from_html(html: str) -> str:
    """With its headings as Markdown has them."""
    from bs4 import BeautifulSoup

    page = BeautifulSoup(html, "html.parser")
    for tag in page(["script", "style", "nav", "head"]):
        tag.extract()
    for tag in page(["td", "th", *BLOCKS]):
        tag.append(" " if tag.name in ("td", "th") else "\n")
    for tag in page(re.compile("^h[1-6]$")):
        tag.replace_with(f"\n# {' '.join(tag.get_text().split())}\n")
    return page.get_text()


def _sections(text: str) -> Iterator[tuple[str, str]]:
    for section in re.split(r"\n(?=#{1,6} )", text):
        heading = re.match(r"#{1,6} +(.{1,80})", section)
        yield heading[1].strip() if heading else "", section
