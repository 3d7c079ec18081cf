"""One spelling for each unit. No value is converted, so two units that differ in size stay two."""

import re

_PARTS = {  # as UCUM and laboratories write them
    r"\bmc(?=g|l|mol)|micro|[\u00b5\u03bc]": "u",
    r"\b([mkun]?)(?:iu|units?)\b": r"\1u",
    r"\bx?10(?:[*^]|e|\*\*)(?=\d)": "10^",
    r"\b(?:mm\^?3|cumm)\b": "ul",
    r"(?<=m)\^(?=\d)|\*(?=m2)": "",
    r"\blit(?:er|re)s?\b": "l",
    r"\bgm\b": "g",
}
_SAME = {
    "%": ("percent", "pct"),
    "10^9/l": ("10^3/ul", "k/ul", "thou/ul"),
    "10^12/l": ("10^6/ul", "m/ul", "mill/ul"),
    "ug/l": ("ng/ml",),
    "ng/l": ("pg/ml",),
    "mg/l": ("ug/ml",),
    "mu/l": ("uu/ml",),
    "/min": ("1/min", "bpm", "beats/min", "breaths/min", "insp/min"),
    "cel": ("c", "degc", "°c"),
    "degf": ("f", "°f"),
    "lb": ("lbs", "lbav"),
    "s": ("sec", "seconds"),
}
_USUAL = {other: unit for unit, others in _SAME.items() for other in others}
_PLAIN = {*_SAME, "mmhg", "kpa", "kg", "g", "mg", "cm", "mm", "m", "ml", "fl", "pg", "u"}


def normalise_unit(unit: str) -> str:
    """`MG/DL` is `mg/dl`, `mm[Hg]` is `mmhg`, and `K/uL` is `10^9/l`."""
    unit = re.sub(r"[\s\[\]{}_]", "", unit.lower()).translate(str.maketrans("²³\u00d7", "23x"))
    for pattern, usual in _PARTS.items():
        unit = re.sub(pattern, usual, unit)
    return _USUAL.get(unit, unit)


def is_unit(text: str) -> bool:
    """Whether what follows a number is surely its unit, and no remark."""
    unit = normalise_unit(text)
    per = r"(10\^\d+|[munpk]?(g|mol|eq|u|l|osm)|mm|cells|copies)?/(([dmu]?l|[mk]?g|m2|m?mol|min|hr?|[hl]pf|1\.73m2)/?)+"
    return unit in _PLAIN or bool(re.fullmatch(per, unit))
