"""The gate's verdict for a terminal, a pull request or a CI server."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Literal
from xml.etree import ElementTree

from ..analysis.gate import Change, Mark
from . import markup
from .leaderboards import number

GateFormat = Literal["table", "markdown", "json"]


def render_gate(changes: Sequence[Change], notes: Sequence[str], form: GateFormat) -> str:
    failed = sum(bool(change.problems) for change in changes)
    if form == "json":
        return json.dumps(
            {"passed": not failed, "notes": notes, "methods": [*map(asdict, changes)]}, indent=1
        )
    blocks: list[markup.Block] = []
    for dataset in dict.fromkeys(change.before.dataset for change in changes):
        rows = sorted(
            (one for one in changes if one.before.dataset == dataset), key=lambda one: not one.problems
        )
        header = ["method", rows[0].before.metric, "change", "was s", "now s", "verdict"]
        blocks.append(markup.Table(dataset, header, [_row(change) for change in rows], (0, 5)))
    verdict = f"The gate failed: {failed} of {len(changes)} regressed." if failed else "The gate passed."
    return (markup.markdown if form == "markdown" else markup.terminal)([*blocks, *notes, verdict])


def junit(changes: Sequence[Change]) -> bytes:
    failures = sum(bool(change.problems) for change in changes)
    counts = {"tests": str(len(changes)), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="harness gate")
    for change in changes:
        names = {"classname": change.before.dataset, "name": change.before.method}
        case = ElementTree.SubElement(
            suite, "testcase", {key: markup.printable(name) for key, name in names.items()}
        )
        case.set("time", f"{_seconds(change.now, change) or 0:.3f}")
        if change.problems:
            ElementTree.SubElement(
                case, "failure", message=markup.printable("; ".join(change.problems.values()))
            )
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)


def _row(change: Change) -> list[str]:
    before, value = change.before, change.now.value if change.now else None
    return [
        before.method,
        number(value),
        number(None if value is None or before.value is None else value - before.value, "+.3f"),
        number(_seconds(before, change), ".2f"),
        number(_seconds(change.now, change), ".2f"),
        "; ".join(change.problems.values()) or "ok",
    ]


def _seconds(mark: Mark | None, change: Change) -> float | None:
    return None if mark is None or mark.runtime is None else mark.runtime * change.seconds
