"""Runs the revisions on the connection that bm25store hands over, inside its transaction."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    # A table of our own leaves an app's alembic_version alone.
    version_table="bm25_version",
    version_table_pk=False,
)
context.run_migrations()
