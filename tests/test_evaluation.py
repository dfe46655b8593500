import json
import math

import numpy as np
import pytest
from oracle import fill

from bm25store import StoreError, evaluate, tune
from bm25store.evaluation import read_qrels, read_queries
from bm25store.evaluation.tuning import _held_out_gains


def test_figures_worked_out_by_hand(store):
    fill(store, A="cat", B="cat", C="dog")  # A and B tie, and A is ranked first.
    queries = {1: "cat", 2: "zebra", 3: "unjudged"}
    result = evaluate(store, queries, {1: {"B": 1, "gone": 1}, 2: {"C": 1}, 9: {"A": 1}})
    second = 1 / math.log2(3)
    expected = {
        "nDCG@10": second / (1 + second) / 2,
        "MRR": 1 / 4,
        "Recall@100": 1 / 4,
        "MAP": 1 / 8,
    }
    assert result == pytest.approx(expected)
    assert (result.unknown_documents, result.unknown_queries) == (["gone"], ["9"])
    with pytest.raises(StoreError, match="no query has a judgement"):
        evaluate(store, queries, {"q1": {"A": 1}})
    with pytest.raises(StoreError, match="try a measure"):
        evaluate(store, queries, {1: {"A": 1}}, ["best"])


@pytest.mark.parametrize(
    ("queries", "qrels"),
    [
        ('{"_id": "1", "text": "red fox"}\n', "query-id\tcorpus-id\tscore\n1\tA\t2\n"),
        ("<top>\n<num> Number: 1\n<title> red\nfox\n<desc> more\n</top>", "1 0  A 2\n"),
        (
            "\ufeff1\tred fox\r\n\r\n",
            "\ufeffJudgements\r\nQuery-ID;Corpus-ID;Score\r\n;;\r\n1;A;2\r\n",
        ),
        ("1 red fox", "query-id\tscore\tnote\tcorpus-id\n1\t2\tx\tA\n"),
        ('id,text\n1,"red fox"\n', "1\tQ0\tA\t2.0"),
    ],
)
def test_file_formats(tmp_path, queries, qrels):
    (tmp_path / "q").write_bytes(queries.encode())
    (tmp_path / "r").write_bytes(qrels.encode())
    assert (read_queries(tmp_path / "q"), read_qrels(tmp_path / "r")) == (
        {"1": "red fox"},
        {"1": {"A": 2}},
    )


@pytest.fixture
def judged(store, tmp_path):
    """The long documents are the relevant ones, so a low b is better."""
    for n in range(12):
        fill(store, **{f"short{n}": f"topic{n}x", f"long{n}": f"topic{n}x " * 2 + "filler " * 30})
    (tmp_path / "queries").write_text("".join(f"{n}\ttopic{n}x\n" for n in range(12)))
    (tmp_path / "qrels").write_text("".join(f"{n} 0 long{n} 1\n" for n in range(12)))
    return tmp_path / "queries", tmp_path / "qrels"


def test_tuning_agrees_with_evaluating_each_point(store, judged):
    queries, qrels = read_queries(judged[0]), read_qrels(judged[1])
    result = tune(store, queries, qrels, k1=[0, 1], b=[0, 1])
    each = {
        (k1, b): evaluate(store, queries, qrels, k1=k1, b=b)["nDCG@10"] for k1, b in result.grid
    }
    assert result.grid == pytest.approx(each)
    assert (result.k1, result.b, result.score, result.significant) == (1, 0, 1, True)
    assert result.gain == pytest.approx(1 - 1 / math.log2(3))
    assert store.settings[:2] == (1.5, 0.75)


def test_noise_is_not_sold_as_a_gain():
    figures = np.random.default_rng(1).random((100, 200))
    flattered = figures.mean(axis=1).max() - figures[0].mean()
    assert _held_out_gains(figures, 5).mean() < flattered - 0.02


def test_the_commands(cli, store, judged, tmp_path, path):
    before = json.loads(cli("eval", *judged, "--json", "--run", tmp_path / "run").stdout)
    assert before["MRR"] == 0.5
    assert (tmp_path / "run").read_text().startswith("0 Q0 short0 1 3.9887")
    assert "would overwrite" in cli("eval", *judged, "--run", path, status=2).stderr
    assert "at least 1" in cli("tune", *judged, "--measure", "P@0", status=1).stderr
    assert "1.0000*" in cli("tune", *judged).stdout
    assert "MRR         0.5000" in cli("eval", *judged).stdout
    cli("tune", *judged, "--save")
    assert "MRR         1.0000" in cli("eval", *judged).stdout
    judged[1].write_text("0 0 absent 1\n1 0 long1 high\n")
    assert "line 2: expected" in cli("eval", *judged, status=1).stderr
    judged[1].write_text("0 0 absent 1\n")
    assert "lacks 1 judged document, such as 'absent'" in cli("eval", *judged).stderr
