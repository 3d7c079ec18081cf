"""Today's codes under the names that a model was trained on, which may be an earlier release's."""

import re
from collections.abc import Callable, Sequence

from .spelling import normalise_code


def trained_spelling(trained: Sequence[str]) -> Callable[[str], str]:
    """A code that the model knows, or knows under no spelling, stays as it is."""
    known = set(trained)
    knows_units = any("//" in code for code in known)
    by_gist = {
        _gist(code): code for code in sorted(known, key=lambda code: (code == normalise_code(code), code))
    }

    def respell(code: str) -> str:
        if code in known:
            return code
        as_number = re.sub(r"^((?!icd9:)[^:]+:\d+)\.0+$", r"\1", code)  # 0.1.0 read 81.0 and 81.00 as 81
        bare = code if knows_units else code.partition("//")[0]
        return (
            by_gist.get(_gist(code))
            or by_gist.get(_gist(bare))
            or (as_number if as_number in known else code)
        )

    return respell


def _gist(code: str) -> str:
    """What all spellings of a code share. Their kinds, and the parts of a MEDS code, are left out."""
    code = re.sub(r"^((?:icd9|icd10|snomed):.+?)//.*", r"\1", _drug_name(code))
    code = re.sub(r"^(?:other|measurement|procedure|drug|diagnosis|attr):([^/:]+)/+", r"\1:", code, count=1)
    return re.sub("[/:]+", ":", normalise_code(code)).casefold()


def _drug_name(code: str) -> str:
    match = re.fullmatch(r"(?:drug|mimic_iv_drug):(?:START//|STOP//)?(.+?)(//.*)?", code)
    return f"drug:{match[1]}" if match else code
