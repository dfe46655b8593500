"""The scripts in examples/. The notes app has its own tests, and CI runs the hybrid search."""

import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("first_search.py", "Die alten Häuser am Hafen"),
        ("langchain_retriever.py", "Barn owls nest in barns {'year': 2024, 'score': 0."),
        ("tuning.py", "Before: {'nDCG@10': 1.0"),
    ],
)
def test_it_runs(name, expected, tmp_path, monkeypatch, capsys):
    for file in ("corpus", "queries"):
        (tmp_path / f"{file}.jsonl").write_text('{"_id": "1", "text": "owl"}')
    (tmp_path / "qrels.tsv").write_text("1\t1\t1")
    monkeypatch.setattr("sys.argv", [name, str(tmp_path)])
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    assert expected in capsys.readouterr().out
