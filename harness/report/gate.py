"""The gate's verdict for a terminal, a pull request or a CI server."""

import json
import re
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from ..results.baseline import Change, GateResult, Mark
from ..store.outputs import Output
from . import markup
from .numbers import number

GateFormat = Literal["table", "markdown", "json"]

SUITE = "harness gate"


def render_gate(result: GateResult, form: GateFormat) -> str:
    changes, notes, failed = result.changes, result.notes, result.failures
    if form == "json":
        methods = [change.model_dump(mode="json") for change in changes]
        return json.dumps({"passed": not failed, "notes": notes, "methods": methods}, indent=1)
    blocks: list[markup.Block] = []
    for dataset in dict.fromkeys(change.before.dataset for change in changes):
        rows = sorted(
            (one for one in changes if one.before.dataset == dataset), key=lambda one: not one.problems
        )
        header = ["method", rows[0].before.metric, "change", "was s", "now s", "verdict"]
        blocks.append(markup.Table(dataset, header, [_row(change) for change in rows], (0, 5)))
    if any(change.unguarded for change in changes):
        blocks.append(
            "A metric is unguarded where the baseline has no value for it: one that rests on 1 to 10 real patients "
            "is withheld, and an older baseline needs --update."
        )
    verdict = f"The gate failed: {failed} of {len(changes)} regressed." if failed else "The gate passed."
    verdict = f"Wrote {result.written}." if result.written else verdict
    return (markup.markdown if form == "markdown" else markup.terminal)([*blocks, *notes, verdict])


def junit_file(path: str | Path) -> Output:
    def is_ours(file: Path) -> bool:
        with file.open("rb") as stream:
            return bool(
                re.match(rf'<[?]xml.*\s*<testsuites .*\s*<testsuite .*"{SUITE}"'.encode(), stream.read(512))
            )

    return Output.file("a JUnit report from harness gate", path, is_ours)


def write_junit(path: Path, result: GateResult) -> None:
    changes = result.changes
    counts = {"tests": str(len(changes)), "failures": str(result.failures), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=SUITE)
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
    with junit_file(path).writing() as files:
        files.path(path).write_bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _row(change: Change) -> list[str]:
    before, value = change.before, change.now.value if change.now else None
    return [
        before.method,
        number(value),
        number(None if value is None or before.value is None else value - before.value, "+.3f"),
        number(_seconds(before, change), ".2f"),
        number(_seconds(change.now, change), ".2f"),
        "; ".join(
            [*(change.problems.values() or ["ok"]), *(f"{name} is unguarded" for name in change.unguarded)]
        ),
    ]


def _seconds(mark: Mark | None, change: Change) -> float | None:
    return None if mark is None or mark.runtime is None else mark.runtime * change.seconds
