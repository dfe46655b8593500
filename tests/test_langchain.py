import pytest
from langchain_core.documents import Document
from langchain_tests.integration_tests import RetrieversIntegrationTests

from bm25store import StoreError
from bm25store.langchain import BM25StoreRetriever

TEXTS = ["red fox", "red red hen", "a red kite flies", "blue tit"]


class TestConformance(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def _filled(self, store):
        store.add_many(enumerate(TEXTS))
        self.store = store

    @property
    def retriever_constructor(self):
        return BM25StoreRetriever

    @property
    def retriever_constructor_params(self):
        return {"store": self.store, "k": 2}

    @property
    def retriever_query_example(self):
        return "red"


async def test_documents_persist_and_can_be_filtered_added_and_deleted(path, store):
    for _ in range(2):
        BM25StoreRetriever.from_texts(TEXTS, [{"n": n} for n in range(4)], path=path).store.close()
    retriever = BM25StoreRetriever(store=store, filter={"n": {"$gt": 0}}, score_key="score")
    best, other = await retriever.ainvoke("red")
    assert (best.page_content, other.page_content, len(store)) == (TEXTS[1], TEXTS[2], 4)
    assert best.metadata == {"n": 1, "score": store.search("red")[0].score}
    assert await retriever.aadd_documents([Document("red deer", id="D")]) == ["D"]
    assert await retriever.adelete([best.id]) == retriever.delete(filter={"n": 0}) == 1
    assert [found.id for found in retriever.invoke("re", filter=None, prefix=True)] == [
        "D",
        other.id,
    ]


def test_the_arguments_of_the_retriever_that_it_replaces():
    retriever = BM25StoreRetriever.from_texts(
        ["Red", "red"], ids=["a", "b"], bm25_params={"k1": 0.9}, preprocess_func=str.split, k=1
    )
    with retriever.store as store:
        assert (retriever.invoke("red"), store.settings.k1) == ([Document("red", id="b")], 0.9)
    with pytest.raises(StoreError, match="1 documents but 2 ids"):
        BM25StoreRetriever.from_texts(["x"], ids=["a", "b"])
