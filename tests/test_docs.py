"""Runs the examples in the docs and the docstrings."""

import doctest
import importlib
import os
import pkgutil
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from oracle import pairs

import bm25store
from bm25store.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples(page, tmp_path, monkeypatch, capsys):
    """A page's blocks run as one program. A comment `# -> …` is a line that it must print."""
    monkeypatch.chdir(tmp_path)
    program = "\n".join(blocks(page, "python"))
    exec(compile(program, page.name, "exec"), {"__name__": "example"})
    assert capsys.readouterr().out.splitlines() == re.findall(r"# -> (.*)", program)


def test_docstring_examples():
    found = pkgutil.walk_packages(bm25store.__path__, "bm25store.")
    names = [module.name for module in found if "._" not in module.name]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_sql_examples(store, sql):
    store.add("n1", "The cat sat on the mat")
    store.add("n2", {"title": "Cats", "text": "Cats love milk"})
    store.configure(k1=1.1, weights={"text": 0.7})
    postings, terms, commonest, ranking = blocks(ROOT / "docs/sql.md", "sql")
    assert sql(postings) == [("n1", "text", 1), ("n2", "text", 1), ("n2", "title", 1)]
    assert sql(terms)[:3] == [("cat", "text", 1), ("cat", "title", 1), ("love", "text", 1)]
    assert sql(commonest)[:2] == [("cat", 2), ("love", 1)]
    found = sql(ranking, {"words": '["cats", "milk", "cat", "zebra"]'})
    assert [(id, pytest.approx(s)) for id, s in found] == pairs(store.search("cats milk cat"))


def test_the_command_reference_is_the_help():
    """UPDATE_DOCS=1 rewrites it."""
    page = ROOT / "docs/cli.md"
    intro, _, _ = page.read_text("utf-8").partition("\n## ")
    sections = []
    for name in main.commands:
        result = CliRunner().invoke(
            main, [name, "--help"], prog_name="bm25store", terminal_width=98
        )
        assert f"Example:\n    bm25store {name} " in result.stdout
        sections.append(f"\n## {name}\n\n```text\n{result.stdout}```\n")
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(intro + "".join(sections), "utf-8")
    assert page.read_text("utf-8") == intro + "".join(sections)
