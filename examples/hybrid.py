"""BM25 beside vector search over a store's documents, fused both ways, with one filter for both.

pip install ".[hybrid]"
python examples/hybrid.py notes.db "how to keep bread fresh" --where '{"year": {"$gte": 2020}}'
"""

import argparse
import json
from hashlib import sha256
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

from bm25store import Store, blend, rrf

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
CANDIDATES = 100  # From each side.

Pairs = list[tuple[str, float]]


class Vectors:
    """The store keeps no vectors. These are saved in `cache`, so a text is embedded only once."""

    def __init__(self, store: Store, cache: Path) -> None:
        self.model = SentenceTransformer(MODEL)
        # The model reads only the first 256 tokens of each.
        texts = {document.id: " ".join(document.fields.values())[:2000] for document in store}
        keys = {id: sha256(text.encode()).hexdigest() for id, text in texts.items()}
        known = {}
        if cache.exists():
            with np.load(cache) as saved:
                known = dict(zip(saved["keys"].tolist(), saved["vectors"], strict=True))
        if missing := {key: texts[id] for id, key in keys.items() if key not in known}:
            known.update(zip(missing, self.embed(list(missing.values())), strict=True))
        self.ids = np.array(list(keys), object)
        self.vectors = np.array([known[key] for key in keys.values()])
        if missing or len(known) != len(set(keys.values())):
            with open(unfinished := cache.with_suffix(".part"), "wb") as file:
                np.savez(file, keys=list(keys.values()), vectors=self.vectors)
            unfinished.replace(cache)

    def embed(self, texts: list[str]) -> np.ndarray:
        return self.model.encode(
            texts, normalize_embeddings=True, show_progress_bar=len(texts) > 999
        )

    def search(self, query: str, allowed: set[str] | None) -> Pairs:
        rows = np.flatnonzero([allowed is None or id in allowed for id in self.ids])
        if not len(rows):
            return []
        similarities = self.vectors[rows] @ self.embed([query])[0]
        best = np.argsort(-similarities)[:CANDIDATES]
        return list(zip(self.ids[rows[best]], similarities[best].tolist(), strict=True))


def rankings(
    store: Store, vectors: Vectors, query: str, where: dict | None = None
) -> dict[str, Pairs]:
    allowed = (
        {id for id, _ in store.search_many([None], len(store), where=where)[0]} if where else None
    )
    lexical = [(hit.id, hit.score) for hit in store.search(query, CANDIDATES, where=where)]
    semantic = vectors.search(query, allowed)
    both = [lexical, semantic]
    return {"BM25": lexical, "vectors": semantic, "rrf": rrf(both), "blend": blend(both)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store")
    parser.add_argument("query")
    parser.add_argument("--where", type=json.loads, help="a filter, as JSON")
    arguments = parser.parse_args()
    with Store(arguments.store, readonly=True) as store, store.snapshot():
        vectors = Vectors(store, Path(f"{arguments.store}.vectors.npz"))
        for name, pairs in rankings(store, vectors, arguments.query, arguments.where).items():
            for id, score in pairs[:5]:
                print(f"{name:<8}{score:7.3f}  {id!r}  {store.get(id).text[:60]!r}")


if __name__ == "__main__":
    main()
