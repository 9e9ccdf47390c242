"""Picks what a brief should tell, by BM25 in SQLite's full-text search."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from calib.agent.manuals import passages_of
from calib.agent.question import Question
from calib.agent.store import Store
from calib.backends.cuda.methods.filled import MMA_SYNC
from calib.core.checked_spec import AgentSettings
from calib.core.fill import Holes, Passage
from calib.core.resources import read_yaml
from calib.isas.sass.ptx_forms import gpu_operations
from calib.isas.tables import operations

MOST = {"isa": 3, "fill": 2, "cookbook": 6, "manual": 3}
COMMON_WORDS = re.compile("an?|and|as|at|by|each|for|from|in|into|is|its?|of|on|or|that|the|to|with")
# What a description might call the parts of an entry's name.
GLOSSES = {
    r"fp64|f64": "double precision floating point 64",
    r"fp32|f32": "single precision floating point float 32",
    r"fp16|f16": "half precision 16",
    r"_[ib]64": "integer 64",
    r"_[ib]32": "integer 32",
    r"x\d": "packed vector lanes",
    "v128": "128 SSE NEON",
    "v256": "256 AVX",
    "v512": "512 AVX",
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
    query = f"{question.description} {question.name.replace('_', ' ')} {f'{question.expected} ' * 3}"
    earlier = [
        Passage("fill", name, f"{fill.describe}\n{json.dumps(fill.holes)}")
        for name, fill in store.others(question)
    ]
    return [
        *_best(list(_entries(question)), query, MOST["isa"]),
        *_best(earlier, query, MOST["fill"]),
        *_best(_pitfalls(question), query, MOST["cookbook"]),
        *_best(
            [each for path in settings.manuals for each in passages_of(path)],
            query,
            MOST["manual"],
            pad=False,
        ),
    ]


def _best(passages: Sequence[Passage], query: str, most: int, pad: bool = True) -> list[Passage]:
    """With `pad`, those that share no word with the query follow, in their own order."""
    words = [word for word in re.findall(r"[^\W_]+", query.lower()) if not COMMON_WORDS.fullmatch(word)]
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("create virtual table passages using fts5(title, text, tokenize = porter)")
        rows = ((at, each.title, _searched(each)) for at, each in enumerate(passages))
        index.executemany("insert into passages(rowid, title, text) values (?, ?, ?)", rows)
        ranked = index.execute(
            "select rowid from passages where passages match ? order by bm25(passages, 2, 1), rowid limit ?",
            (" OR ".join(f'"{word}"' for word in words) or '""', most),
        ).fetchall()
    order = dict.fromkeys([*(at for (at,) in ranked), *(range(len(passages)) if pad else ())])
    return [passages[at] for at in list(order)[:most]]


def _searched(passage: Passage) -> str:
    if passage.source != "isa":
        return passage.text
    named = f"{passage.title} {passage.text}"
    return " ".join([passage.text, *(words for part, words in GLOSSES.items() if re.search(part, named))])


def _pitfalls(question: Question) -> list[Passage]:
    facts = {question.template, question.machine.arch}
    entries = read_yaml(Path(__file__).with_name("cookbook.yaml")).items()
    return [Passage("cookbook", title, each["text"]) for title, each in entries if facts >= set(each["for"])]


def _entries(question: Question) -> Iterator[Passage]:
    """Those of isa/, written as fills of the question's template."""
    examples = _cpu_entries(question) if question.is_cpu else _gpu_entries(question)
    return (Passage("isa", name, json.dumps(holes)) for name, holes in examples)


def _cpu_entries(question: Question) -> Iterator[tuple[str, Holes]]:
    for name, op in operations().items() if question.template == "cpu_instruction" else ():
        if lowering := op.lowerings.get(question.machine.arch):
            computes = op.computes if op.has_body else f"return {op.computes.replace('next', 'x_at(i + 1)')};"
            values = {
                "start": str(op.start),
                "k": str(op.k),
                "computes": computes,
                "approximate": op.approximate,
            }
            extras = {"needs": lowering.needs, "only_on": lowering.only_on, "before": list(lowering.before)}
            yield name, {"asm": lowering.asm, "bank": op.bank, "type": op.type, **values, **extras}


def _gpu_entries(question: Question) -> Iterator[tuple[str, Holes]]:
    for name, forms in gpu_operations().items():
        form = forms[-1]
        if question.template == "gpu_matrix" and MMA_SYNC.fullmatch(form.ptx):
            yield name, {"ptx": form.ptx}
        elif question.template == "gpu_instruction" and form.family == "scalar" and form.ptx:
            holes = {
                "bits": 32,
                "paired": False,
                "memory": "",
                **form.holes,
                "start": hex(form.holes["start"]),
            }
            shown = ("operands", "bits", "start", "paired", "memory")
            yield name, {"ptx": form.ptx, **{key: holes[key] for key in shown}}
