import numpy as np
import pytest

from builders import held_out_auroc
from harness import BadInput, Histories, Labelled
from harness_plugins.methods.sequence_models import GRU, RETAIN, TRANSFORMER

CODES = ["lab:a", *(f"icd9:{number}.0" for number in range(460, 470))]
EVENTS = 5


def planted(kind, patients=500):
    """Everybody has the first two codes once, and three others. Only their order, timing or value tells."""
    rng = np.random.default_rng(0)
    cases = rng.random(patients) < 0.5
    code = np.column_stack(
        [np.tile([0, 1], (patients, 1)), rng.integers(2, len(CODES), (patients, EVENTS - 2))]
    )
    days, value = rng.integers(700, size=code.shape), np.full(code.shape, np.nan)
    if kind == "order":
        days[:, 1] = rng.integers(300, 600, patients)
        days[:, 0] = days[:, 1] + np.where(cases, 1, -1)
    elif kind == "timing":  # on one day, so that order tells nothing
        days[:] = np.where(cases, 120, rng.choice([10, 600], patients))[:, None] + rng.integers(
            20, size=(patients, 1)
        )
    else:  # both ends of the range are at risk
        value[:, 0] = 100 + np.where(cases, rng.choice([-30, 30], patients), 0) + rng.normal(0, 5, patients)
    row, age = np.repeat(np.arange(patients), EVENTS), np.full(patients, 50)
    histories = Histories.from_events(CODES, row, code.ravel(), days.ravel(), age=age, value=value.ravel())
    return Labelled(histories, cases[:, None], np.ones((patients, 1), bool), ["disease"], [[]])


@pytest.mark.parametrize("kind", ["order", "timing", "value"])
@pytest.mark.parametrize("method", [GRU, RETAIN, TRANSFORMER], ids=lambda method: method.name)
def test_it_learns_what_no_count_of_codes_shows(method, kind):
    assert held_out_auroc(method.build(0, epochs=15), planted(kind)) > 0.9


def test_retains_shares_add_up_to_the_logit_and_find_the_planted_code():
    data, model = planted("value"), RETAIN.build(0, epochs=12)
    table = model.fit(data[:400], data[400:]).tables["shares of the logit"]
    logits, sizes = np.full(len(data), np.nan), np.zeros(len(CODES))
    for batch, events, rest in model.shares(data.histories):
        logits[batch.rows] = np.bincount(batch.patient, events[:, 0]) + rest[:, 0]
        np.add.at(sizes, batch.code, np.abs(events[:, 0]))
    np.testing.assert_allclose(logits, model.predict(data.histories)[:, 0], atol=1e-5)
    assert model.visits.vocabulary.codes[sizes.argmax()] == "lab:a"
    assert dict(zip(table["code"], table["patients"], strict=True))["lab:a"] == 400


def test_a_deeper_transformer_ignores_padding_too():
    data, model = planted("order", 60), TRANSFORMER.build(0, width=8, blocks=2, heads=2, epochs=2)
    model.fit(data, data)
    ragged = data.histories.where(data.histories.days_before < 450)
    alone = [model.predict(ragged[row]).item() for row in range(12)]
    np.testing.assert_allclose(model.predict(ragged)[:12, 0], alone, atol=1e-5)


def test_the_heads_must_share_the_width_evenly():
    with pytest.raises(BadInput, match="width must be a multiple of heads"):
        TRANSFORMER.build(0, heads=3)
