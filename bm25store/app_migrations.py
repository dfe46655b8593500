"""For an app that keeps a store in its own database and runs Alembic on that."""


def include_name(name: str | None, type_: str, parent_names: object = None) -> bool:
    """Pass to `context.configure`, so that autogenerate does not drop the store's tables."""
    return not (type_ == "table" and (name or "").startswith("bm25_"))
