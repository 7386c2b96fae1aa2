"""The vector store, under LangChain's own standard tests and its indexing API."""

import asyncio

import pytest

pytest.importorskip("langchain_tests")

from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.indexing import InMemoryRecordManager, index
from langchain_tests.integration_tests import VectorStoreIntegrationTests

from salton.integrations.langchain import SaltonRetriever, SaltonVectorStore

PAGES = [
    Document("Tea has caffeine.", metadata={"source": "drinks.pdf", "page": 1}),
    Document("Cocoa has theobromine.", metadata={"source": "drinks.pdf", "page": 2}),
    Document("Caffeine delays sleep.", metadata={"source": "sleep.pdf", "page": 1}),
]


class TestStandard(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, tmp_path):
        return SaltonVectorStore(self.get_embeddings(), tmp_path / "store")


@pytest.fixture
def store():
    return SaltonVectorStore(DeterministicFakeEmbedding(size=64))


def contents(documents):
    return [document.page_content for document in documents]


def test_words_count_beside_meaning_and_filters_use_the_names_shown(store):
    assert store.similarity_search("tea", filter={"source": "drinks.pdf"}) == []
    store.add_documents(PAGES)
    assert contents(
        store.similarity_search("caffeine", model="bm25", filter="page:1 NOT source:drinks")
    ) == ["Caffeine delays sleep."]
    found = store.as_retriever(search_kwargs={"filter": {"page": {"gte": 2}}}).invoke("tea")
    assert [each.metadata for each in found] == [PAGES[1].metadata]
    hybrid, semantic = (
        {
            each.page_content: score
            for each, score in store.similarity_search_with_score("theobromine", **options)
        }
        for options in ({}, {"model": "semantic"})
    )
    assert len(hybrid) == len(semantic) == 3 and hybrid != semantic
    [(best, relevance)] = store.similarity_search_with_relevance_scores("Tea has caffeine.", 1)
    assert (best.page_content, relevance) == ("Tea has caffeine.", pytest.approx(1))
    store.delete(filter={"source": "drinks.pdf"})
    assert len(store.index) == 1


def test_the_indexing_api_skips_and_cleans_up(store):
    manager, options = InMemoryRecordManager("pages"), {"cleanup": "full", "key_encoder": "sha256"}
    assert index(PAGES, manager, store, **options)["num_added"] == 3
    counts = index([*PAGES[1:], Document("Milk has none.")], manager, store, **options)
    assert (counts["num_added"], counts["num_skipped"], counts["num_deleted"]) == (1, 2, 1)
    assert (len(store.index), store.index.count("tea")) == (3, 0)


def test_a_retriever_takes_the_settings_of_its_index():
    pages = [
        Document("Die Häuser", metadata={"town": "Ulm"}),
        Document("Das Haus", metadata={"town": "Hof"}),
    ]
    retriever = SaltonRetriever.from_documents(pages, language="german", k=1, where={"town": "Ulm"})
    assert contents(retriever.invoke("haus")) == ["Die Häuser"]


def test_marginal_relevance_passes_over_copies(store):
    assert store.max_marginal_relevance_search("tea") == []
    store.add_documents([PAGES[0], *PAGES])
    tea = PAGES[0].page_content
    assert contents(store.similarity_search(tea, 2)) == [tea, tea]
    options = {"k": 2, "lambda_mult": 0.3, "filter": {"source": "drinks.pdf"}}
    varied = store.as_retriever(search_type="mmr", search_kwargs=options).invoke(tea)
    assert contents(varied) == contents(PAGES[:2])
    vector = store.embeddings.embed_query(tea)
    by_vector = store.max_marginal_relevance_search_by_vector(vector, **options)
    assert contents(by_vector) == contents(PAGES[:2])


def test_ids_become_text_and_metadata_may_have_any_name(store):
    pages = [Document("Tea", metadata={"vector": name}) for name in ("fly", "tick")]
    assert store.add_documents(pages, ids=[0, 1]) == ["0", "1"]
    assert [each.id for each in store.similarity_search("tea", filter={"vector": "tick"})] == ["1"]


def test_a_score_threshold_works_asynchronously():
    store = SaltonVectorStore.from_texts(["tea", "milk"], DeterministicFakeEmbedding(size=64))
    retriever = store.as_retriever(
        search_type="similarity_score_threshold", search_kwargs={"score_threshold": 0.9}
    )
    assert [each.page_content for each in asyncio.run(retriever.ainvoke("tea"))] == ["tea"]
