import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import Oracle

from bm25store import Analyzer, StoreError, bm25_score, bm25_scores

TWO = [["the", "cat", "sat"], ["the", "dog", "ran"]]
THREE = [text.split() for text in ("the cat sat on the mat", "the dog ran fast", "cats love milk")]


@pytest.mark.parametrize(
    ("query", "docs", "expected"),
    [
        (["the"], TWO, [0.1823, 0.1823]),
        (["zebra"], TWO, [0, 0]),
        (["cat", "cat"], TWO, [1.3863, 0]),
        (["cat", "sat"], [*TWO, ["cat", "cat"]], [1.3736, 0, 0.7301]),
        (["cat"], [[], ["cat"]], [0, 0.4780]),
        ([], TWO, [0, 0]),
        (["cat"], [[], []], [0, 0]),
        (["cat"], [], []),
    ],
)
def test_scores_of_many(query, docs, expected):
    scores = bm25_scores(query, docs)
    assert scores == pytest.approx(expected, abs=5e-5)
    assert all(type(score) is float for score in scores)


@pytest.mark.parametrize(
    ("query", "expected"),
    [(["cat"], 0.8361), (["the"], 0.5975), (["dog"], 0), (["cat", "cat"], 0.8361), ([], 0)],
)
def test_score_of_one(query, expected):
    score = bm25_score(query, THREE[0], THREE)
    assert type(score) is float
    assert score == pytest.approx(expected, abs=1e-4)


def test_the_corpus_need_not_hold_the_document():
    assert bm25_score(["owl"], ["owl", "in", "oak"], TWO) == pytest.approx(math.log(6))
    assert bm25_score(["owl"], ["owl"], []) == bm25_score(["owl"], ["owl"], [[]]) == 0


@pytest.mark.parametrize(
    "bad",
    [{"k1": v} for v in (-0.1, math.inf, math.nan, "1", True, 10**400)]
    + [{"b": v} for v in (-0.1, 1.1, math.nan, None)],
)
def test_bad_parameters_are_refused_even_with_nothing_to_score(bad):
    with pytest.raises(StoreError, match=f"^{next(iter(bad))} must be"):
        bm25_scores([], [], **bad)


def test_a_string_is_not_taken_for_its_letters():
    with pytest.raises(StoreError, match="list of tokens"):
        bm25_scores("cat", TWO)


def test_the_largest_k1_does_not_overflow():
    assert bm25_scores(["a"], [["a"] * 9], k1=1e308) == pytest.approx([9 * math.log(4 / 3)])


tokens = st.lists(st.sampled_from("abcd"), max_size=9)


@given(tokens, st.lists(tokens, max_size=6), st.floats(0, 100), st.floats(0, 1))
def test_agrees_with_the_definition(query, docs, k1, b):
    documents = {id: {"text": " ".join(doc)} for id, doc in enumerate(docs)}
    expected = Oracle(documents, Analyzer.exact(), k1, b).scores(query)
    assert bm25_scores(query, docs, k1, b) == pytest.approx([expected.get(i, 0) for i in documents])
