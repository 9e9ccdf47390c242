"""Seeded damage to a text, and the forms in which editors save one."""

import random
import re

WORDS = ("", "0", "-1", "00", "1.5", "1e999", "nan", "9" * 30, "9" * 5000, "\u00b2", "\0", "\n", *'",;:#-{')
SAVED = {
    "a byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "trailing blanks": lambda text: (text.replace("\n", " \t\n") + "\n \n").encode(),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}


def damaged(text, count):
    rng = random.Random(0)
    for _ in range(count):
        start, end = rng.choice([*re.finditer(rng.choice([r"\d+", r"\w+|\S", r".+\n"]), text)]).span()
        yield text[:start] + rng.choice([*WORDS, text[start:end] * 2]) + text[end:] * (rng.random() < 0.9)
