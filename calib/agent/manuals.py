"""Cuts the user's manuals into passages. Nothing here leaves the machine."""

import re
import textwrap
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from calib.core.errors import BadInput
from calib.core.files import decode_text
from calib.core.fill import Passage

PASSAGE_LENGTH = 1200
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
    found = tuple(
        Passage(
            "manual", ", ".join(filter(None, (path.name, place, f"part {number}" * (len(pieces) > 1)))), piece
        )
        for place, text in parts
        for pieces in [list(_pieces(text))]
        for number, piece in enumerate(pieces, 1)
    )
    if not found:
        raise BadInput(f"the manual {path} holds no text", "if it is a scan, put it through OCR first")
    return found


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


def _pieces(text: str) -> Iterator[str]:
    piece = ""
    for whole in text.splitlines():
        for line in textwrap.wrap(whole, PASSAGE_LENGTH) if len(whole) > PASSAGE_LENGTH else [whole.rstrip()]:
            if piece and len(piece) + len(line) > PASSAGE_LENGTH:
                yield piece.strip()
                piece = ""
            piece += f"{line}\n" if line else ""
    if piece.strip():
        yield piece.strip()
