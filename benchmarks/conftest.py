"""Times our code beside its peers, in one run on one thread, and prints the ratios."""

import os

import pytest

for variable in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{variable}_NUM_THREADS"] = "1"
os.environ["TF_NUM_INTRAOP_THREADS"] = os.environ["TF_NUM_INTEROP_THREADS"] = "1"

PATIENCE = 3  # seconds: a peer that takes longer is timed once
ROWS = pytest.StashKey[list]()


def pytest_addoption(parser):
    parser.addoption("--scale", default="1,10", help="multiples of the papers' size, such as 1 or 1,10")


def pytest_generate_tests(metafunc):
    if "scale" in metafunc.fixturenames:
        scales = [int(scale) for scale in metafunc.config.getoption("scale").split(",")]
        metafunc.parametrize("scale", scales, ids=[f"x{scale}" for scale in scales])


@pytest.fixture
def record(request):
    """`record(peer, ours, theirs, target)` adds a row to the table of ratios, in any one unit."""

    def add(peer, ours, theirs, target=None, unit="s"):
        row = (request.node.name.removeprefix("test_"), peer, f"{ours:.3g} {unit}", f"{theirs:.3g} {unit}")
        request.config.stash.setdefault(ROWS, []).append(
            (*row, f"{theirs / ours:.1f}x", target and f"{target}x")
        )

    return add


@pytest.fixture
def race(benchmark, record):
    """`race(ours, {"peer": function})` takes the best times and returns (our answer, {"peer": answer}).

    `target` is the ratio aimed at: a number, or one for each peer. `peer_share` is for a peer that is too slow
    for the whole job and does this part of it.
    """

    def run(ours, peers, target=None, rounds=3, peer_share=1.0):
        answer = benchmark.pedantic(ours, rounds=rounds, warmup_rounds=int(rounds > 1))
        answers = {}
        for name, peer in peers.items():
            times = []
            while len(times) < rounds and min(times, default=0) < PATIENCE:
                start = benchmark._timer()
                answers[name] = peer()
                times.append(benchmark._timer() - start)
            goal = target.get(name) if isinstance(target, dict) else target
            record(name, benchmark.stats["min"], min(times) / peer_share, goal)
        return answer, answers

    return run


def pytest_terminal_summary(terminalreporter, config):
    from tabulate import tabulate

    if rows := config.stash.get(ROWS, []):
        terminalreporter.section("ratios")
        terminalreporter.line(tabulate(rows, ["Work", "Peer", "Ours", "Theirs", "Ratio", "Target"], "github"))
