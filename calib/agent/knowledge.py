"""Picks what a brief should tell, by BM25 in SQLite's full-text search."""

import json
import re
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing

from calib.agent.manuals import passages_of
from calib.agent.store import Store
from calib.core.checked_spec import AgentSettings
from calib.core.fill import Passage
from calib.core.protocols.fills import Question, templates_of

MOST_ENTRIES, MOST_FILLS, MOST_PITFALLS, MOST_FROM_MANUALS = 3, 2, 6, 3
COMMON_WORDS = re.compile("an?|and|as|at|by|each|for|from|in|into|is|its?|of|on|or|that|the|to|with")
# What a description might call the parts of an entry's name.
GLOSSES = {
    r"fp64|f64": "double precision floating point 64",
    r"fp32|f32": "single precision floating point float 32",
    r"fp16|f16": "half precision 16",
    r"_[ib]64": "integer 64",
    r"_[ib]32": "integer 32",
    r"x\d": "packed vector lanes",
    "v128": "128",
    "v256": "256",
    "v512": "512",
    "mul|mad|fma": "multiply",
    "div": "divide",
    "sqrt": "square root",
    "popcnt": "count bits",
    "cvt": "convert round",
    "max": "minimum maximum",
    "shuffle": "permute exchange lanes",
    "sfu": "approximate",
}


def knowledge_for(question: Question, store: Store, settings: AgentSettings) -> list[Passage]:
    if not settings.knowledge:
        return []
    templates, query = templates_of(question.kind), f"{question.description} {question.name} "
    query += f"{question.expected} " * 3
    entries = {
        Passage("isa", name, text): f"{_glosses(f'{name} {text}')} {more}"
        for name, holes, more in templates.examples(question)
        for text in [json.dumps(holes)]
    }
    earlier = [
        Passage("fill", name, f"{fill.describe}\n{json.dumps(fill.holes)}")
        for name, fill in store.others(question)
    ]
    pitfalls = [Passage("cookbook", *each) for each in templates.pitfalls(question).items()]
    manuals = [each for path in settings.manuals for each in passages_of(path)]
    return [
        *_ranked([*entries], query, entries)[:MOST_ENTRIES],
        *_ranked(earlier, query, {})[:MOST_FILLS],
        *_ranked(pitfalls, query, {})[:MOST_PITFALLS],
        *_ranked(manuals, query, {}, pad=False)[:MOST_FROM_MANUALS],
    ]


def _ranked(
    passages: Sequence[Passage], query: str, keywords: Mapping[Passage, str], pad: bool = True
) -> list[Passage]:
    """The best first. With `pad`, those that share no word with the query follow, in their own order."""
    words = [word for word in re.findall(r"[^\W_]+", query.lower()) if not COMMON_WORDS.fullmatch(word)]
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("create virtual table passages using fts5(title, text, tokenize = porter)")
        rows = ((at, each.title, f"{each.text} {keywords.get(each, '')}") for at, each in enumerate(passages))
        index.executemany("insert into passages(rowid, title, text) values (?, ?, ?)", rows)
        ranked = index.execute(
            "select rowid from passages where passages match ? order by bm25(passages, 2, 1), rowid",
            (" OR ".join(f'"{word}"' for word in words) or '""',),
        ).fetchall()
    order = dict.fromkeys([*(at for (at,) in ranked), *(range(len(passages)) if pad else ())])
    return [passages[at] for at in order]


def _glosses(text: str) -> str:
    return " ".join(words for part, words in GLOSSES.items() if re.search(part, text))
