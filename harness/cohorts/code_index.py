"""Which of a source's terms the entries of a code list find."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ..codes.lists import matching_codes
from ..sources.events.code_columns import Term


@dataclass(frozen=True)
class CodeIndex:
    terms: Sequence[Term]
    names: Sequence[str]  # every code and alias, sorted
    terms_of: Sequence[Sequence[int]]  # for each name

    @classmethod
    def of(cls, terms: Sequence[Term]) -> Self:
        found = defaultdict(list)
        for index, term in enumerate(terms):
            for name in (term.code, *term.aliases):
                found[name].append(index)
        names = sorted(found)
        return cls(terms, names, [found[name] for name in names])

    def find(self, entry: str) -> set[int]:
        return {term for name in matching_codes(entry, self.names) for term in self.terms_of[name]}
