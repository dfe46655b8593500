"""What `Store(...)` opens, and what it refuses and leaves untouched."""

import sqlite3
from contextlib import closing

import pytest
from oracle import ids

from bm25store import Analyzer, Store, StoreError


def assert_refused(path, cause, **options):
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    with pytest.raises(StoreError, match=cause):
        Store(path, **options)
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


def test_a_file_that_is_no_database(path):
    path.write_text("Shopping list\n" * 50)
    assert_refused(path, "not a database")


def test_a_file_from_a_newer_release(path, sql):
    Store(path).close()
    sql("UPDATE bm25_version SET version_num = '0999'")
    sql("PRAGMA journal_mode = DELETE")
    assert_refused(path, "newer release")


def test_a_database_that_is_not_utf8(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("PRAGMA encoding = 'UTF-16'; CREATE TABLE t (x)")
    assert_refused(path, "needs UTF-8")


def test_without_create_the_store_must_exist(path, sql):
    assert_refused(path, "no store at", create=False)
    sql("CREATE TABLE other (x)")
    assert_refused(path, "holds no store", create=False)


def test_paths_that_cannot_be_a_store(tmp_path):
    for target, cause in [
        (tmp_path, "cannot open"),
        (tmp_path / "no/a.db", "cannot open"),
        ("", "a path"),
        (5, "a path"),
    ]:
        with pytest.raises(StoreError, match=cause):
            Store(target)


def test_odd_file_names(tmp_path):
    with Store(tmp_path / "a?b %41 #é.db") as store:
        store.add("A", "x")
    assert [file.name for file in tmp_path.iterdir()] == ["a?b %41 #é.db"]


def test_the_file_remembers_its_analyzer(path):
    with Store(path, analyzer=Analyzer.exact()) as store:
        store.add("A", "Cats")
    with Store(path) as store:
        assert (store.analyzer, ids(store.search("Cats")), store.search("cats")) == (
            Analyzer.exact(),
            ["A"],
            [],
        )
    assert_refused(path, "reindex", analyzer=Analyzer())


def test_commits_are_durable(store):
    with store.engine.connect() as connection:
        pragmas = ("journal_mode", "synchronous", "secure_delete")
        assert [connection.exec_driver_sql(f"PRAGMA {p}").scalar() for p in pragmas] == [
            "wal",
            2,
            1,
        ]


def test_every_name_is_ours_and_views_refuse_edits(store, sql):
    assert [name for (name,) in sql("SELECT name FROM sqlite_master") if name[:5] != "bm25_"] == []
    with pytest.raises(sqlite3.OperationalError, match="view"):
        sql("DELETE FROM bm25_documents")


def test_a_closed_store_says_so(store):
    store.close()
    with pytest.raises(StoreError, match="closed"):
        store.search("x")


def test_a_store_in_memory_shares_its_connection_with_its_engine():
    with Store(":memory:") as store:
        with store.engine.connect() as connection:
            store.add("A", "cat")
            assert connection.execute(store.ranking("cat")).scalars().all() == ["A"]
        with store.transaction():
            store.add("B", "cat")
            store.engine.connect().close()
        assert len(store) == 2
