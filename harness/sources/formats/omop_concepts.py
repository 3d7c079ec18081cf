"""The part of OMOP's vocabulary that a source's records use."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ...codes.spelling import normalise_system
from ..failures import reading
from .folder import SourceFolder


@dataclass(frozen=True)
class Concepts:
    """Each by its id."""

    codes: Mapping[str, str]  # system:code
    descriptions: Mapping[str, str]
    ancestors: Mapping[str, Sequence[str]]

    def code_or_id(self, concept: str) -> str:
        return concept and self.codes.get(concept, f"omop:{concept}")

    def aliases(self, concept: str) -> list[str]:
        """The ids and codes of a concept and of its ancestors."""
        ids = [concept, *self.ancestors.get(concept, ())] if concept else []
        return [*(f"omop:{one}" for one in ids), *(self.codes[one] for one in ids if one in self.codes)]


def read_concepts(folder: SourceFolder, used: Collection[str]) -> Concepts:
    database = folder.database
    with database.connection() as connection:  # a site's own ids need 64 bits
        connection.execute(
            "CREATE TABLE concepts AS SELECT unnest(?::BIGINT[]) AS id", [[*filter(None, used)]]
        )
    ancestors, codes, names = defaultdict(list), {}, {}
    if folder.files("concept_ancestor"):
        columns = ["ancestor_concept_id", "descendant_concept_id"]
        table = folder.table("concept_ancestor", columns, among=(columns[1], "concepts"))
        with reading(table.label):
            pairs = database.table(
                f"""SELECT TRY_CAST(ancestor_concept_id AS BIGINT) AS ancestor, id FROM {table.sql}
                JOIN concepts ON id = TRY_CAST(descendant_concept_id AS BIGINT) WHERE ancestor IS NOT NULL"""
            )
        database.run(f"INSERT INTO concepts SELECT DISTINCT ancestor FROM {pairs}")
        for ancestor, concept in database.rows(f"SELECT ancestor::VARCHAR, id::VARCHAR FROM {pairs}"):
            ancestors[concept].append(ancestor)
    if folder.files("concept"):
        table = folder.table(
            "concept",
            ["concept_id", "vocabulary_id", "concept_code"],
            ["concept_name"],
            ("concept_id", "concepts"),
        )
        with reading(table.label):
            rows = database.rows(
                f"""SELECT id::VARCHAR, min(vocabulary_id), min(concept_code::VARCHAR), min(concept_name::VARCHAR)
                FROM {table.sql} JOIN concepts ON id = TRY_CAST(concept_id AS BIGINT) GROUP BY id"""
            )
        codes = {
            one: f"{normalise_system(system)}:{code}" for one, system, code, _ in rows if system and code
        }
        names = {one: name for one, *_, name in rows if name}
    return Concepts(codes, names, ancestors)
