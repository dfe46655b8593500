"""A store inside an app's own database, on each way that an app may have set up its engine."""

from contextlib import suppress
from datetime import date

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from oracle import ids
from sqlalchemy import StaticPool, create_engine, event, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from bm25store import Store, StoreError, include_name


class Base(DeclarativeBase):
    pass


class Note(Base):
    __tablename__ = "notes"
    id: Mapped[int] = mapped_column(primary_key=True)
    body: Mapped[str]
    day: Mapped[date | None] = mapped_column(index=True)


KINDS = ["default", "own BEGIN", "memory", "static", "no autocommit"]


@pytest.fixture(params=KINDS)
def engine(request, path):
    url, options = {
        "own BEGIN": (f"sqlite:///{path}", {"connect_args": {"isolation_level": None}}),
        "no autocommit": (f"sqlite:///{path}", {"connect_args": {"autocommit": False}}),
        "memory": ("sqlite://", {}),
        "static": ("sqlite://", {"poolclass": StaticPool}),
    }.get(request.param, (f"sqlite:///{path}", {}))
    engine = create_engine(url, **options)
    if request.param == "own BEGIN":
        event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    Base.metadata.create_all(engine)
    yield engine
    engine.dispose()


@pytest.fixture
def store(engine):
    with Store(engine) as store:
        yield store


def test_it_leaves_the_apps_things_alone(engine, tmp_path):
    def state():
        with engine.connect() as connection:
            names = "journal_mode synchronous secure_delete busy_timeout cache_size user_version"
            schema = "SELECT name, sql FROM sqlite_master WHERE name NOT LIKE 'bm25%'"
            queries = [schema, *(f"PRAGMA {name}" for name in names.split())]
            return [connection.exec_driver_sql(query).all() for query in queries]

    before = state()
    with Store(engine) as store:
        store.add("A", "cat")
        store.vacuum()
        store.backup(tmp_path / "copy.db")
    assert state() == before
    with Store(engine) as store:
        assert (ids(store.search("cat")), store.check()) == (["A"], [])


@pytest.mark.parametrize("commit", [True, False])
def test_it_commits_and_rolls_back_with_the_apps_rows(engine, store, commit):
    with Session(engine) as session:
        with store.transaction(session.connection()):
            store.add(1, "cat")  # Before any row of the app's, when the driver has not yet begun.
            session.add(Note(id=1, body="cat"))
            session.flush()
            with suppress(StoreError):
                store.add_many([(2, "cat"), (3, None)])
            assert ids(store.search("cat")) == ["1"]
        store.search("cat")  # Must not end the app's transaction, whatever the pool.
        session.commit() if commit else session.rollback()
        assert session.scalars(select(Note.id)).all() == [1] * commit
    assert (ids(store.search("cat")), store.check()) == (["1"] * commit, [])


def test_a_bare_connection_commits(engine, store):
    with engine.connect() as connection, store.transaction(connection):
        store.add("A", "kept")
        connection.commit()
        store.add("B", "lost")
    assert [document.id for document in store] == ["A"]


def test_after_flush_ranking_and_where(engine, store):
    def index(session, _):
        with store.transaction(session.connection()):
            store.add_many((note.id, note.body) for note in [*session.new, *session.dirty])

    with Session(engine) as session:
        event.listen(session, "after_flush", index)
        bodies = ["cat dog", "cat cat", "cat", "dog"]
        session.add_all(Note(body=b, day=date(2024, 1, n)) for n, b in enumerate(bodies, 1))
        session.commit()
        early = select(Note.id).where(Note.day.in_([date(2024, 1, 1), date(2024, 1, 2)]))
        assert ids(store.search("cat", where=early)) == ["2", "1"]
        ranked = store.ranking("cat", where=early).subquery()
        joined = select(Note, ranked.c.score).join(ranked, ranked.c.id == Note.id)
        rows = session.execute(joined.order_by(ranked.c.score.desc())).all()
        assert [(note.body, pytest.approx(score)) for note, score in rows] == [
            (hit.document.text, hit.score) for hit in store.search("cat", where=early)
        ]
        session.execute(Note.__table__.update().where(Note.id == 2).values(day=None))
        session.commit()
    assert ids(store.search("cat", where={"$and": [early, {"$id": {"$ne": 9}}]})) == ["1"]
    assert store.delete(where=early) == 1


def test_autogenerate_leaves_our_tables_alone(engine, store):
    with engine.connect() as connection:
        unfiltered = MigrationContext.configure(connection)
        filtered = MigrationContext.configure(connection, opts={"include_name": include_name})
        assert compare_metadata(unfiltered, Base.metadata)
        assert compare_metadata(filtered, Base.metadata) == []


def test_an_autocommit_connection_loses_nothing(path):
    engine = create_engine(f"sqlite:///{path}", isolation_level="AUTOCOMMIT")
    with Store(engine) as store:
        with engine.connect() as connection, store.transaction(connection):
            store.add("A", "cat")
        assert len(store) == 1
    engine.dispose()


def test_connections_that_cannot_be_joined(engine, store):
    elsewhere = create_engine("sqlite://")
    with elsewhere.connect() as connection, pytest.raises(StoreError, match="not to"):
        store.transaction(connection).__enter__()
    elsewhere.dispose()
    with Session(engine) as session:
        with pytest.raises(StoreError, match="expected a Connection"):
            store.transaction(session).__enter__()
        with store.transaction(session.connection()), pytest.raises(StoreError, match="closed"):
            session.commit()
            store.add("A", "too late")
