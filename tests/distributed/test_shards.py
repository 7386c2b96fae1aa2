"""Shards answer as one index does. These run in one process; test_cluster.py has the workers."""

import shutil
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from random import Random

import generate
import pytest
from shard_helpers import SETTINGS, WORKERS, answer, one_index, random_files, write_files

import salton
from salton.distributed import ShardedIndex, building, fitting, layout, searching, view
from salton.models import BM25, MODELS
from salton.query.tree import Boost
from salton.storage.lock import writer_lock

SAMPLES = Path(__file__).parents[1] / "samples"
RUNS = max(1, generate.QUERIES // 20)
FIELDS = ["id", *generate.KINDS]
WEIGHED = ["bm25:k1=0", "vector:weighting=atn.ltc", "vector:weighting=anc.ntn", "probabilistic"]


# Seeds 0 and 3 draw ids of different types. With three documents, some shards are empty.
@pytest.fixture(scope="module", params=[(0, 400, 3), (3, 400, 7), (1, 3, 5), (2, 60, 1)], ids=str)
def pair(request, tmp_path_factory):
    seed, count, shards = request.param
    folder = tmp_path_factory.mktemp("shards")
    draw = random_files(folder / "files", seed, count)
    sharded = ShardedIndex.build(
        folder / "index", folder / "files", WORKERS, shards=shards, **SETTINGS
    )
    return sharded, one_index(folder / "files", **SETTINGS)[0], draw


def same(pair, verb, *args, **options):
    sharded, single = (getattr(index, verb)(*args, **options) for index in pair[:2])
    assert answer(sharded) == answer(single), (verb, args, options)
    return sharded, single


def paging(draw):
    sort = draw.random.choice(["", "-"]) + draw.random.choice(FIELDS)
    return {
        "k": draw.random.choice([None, draw.k(), draw.k()]),
        "where": draw.where(),
        "offset": draw.random.choice([0, 0, 3]),
        "sort": draw.random.choice([None, None, sort]),
        "prune": draw.random.random() < 0.8,
    }


def test_each_document_is_in_one_ordinary_index(pair):
    sharded, single, draw = pair
    shards = {path: salton.Index.open(path) for path in sharded.shards}
    assert len(sharded) == sum(map(len, shards.values())) == len(single) == sharded.report.added
    for document in draw.documents[:60]:
        id = document["id"]
        assert [path for path in shards if id in shards[path]] == [sharded.shard_of(id)]
        assert sharded.get(id) == single.get(id)
    assert "no such id" not in sharded
    assert (sharded.id_type, sharded.info()["fields"]) == (single.id_type, single.info()["fields"])
    sharded.check()


def test_search_and_facets(pair):
    draw = pair[2]
    for _ in range(RUNS):
        found = same(pair, "search", draw.free_text(), **paging(draw), **draw.ranking_options())
        facet = draw.random.choice(FIELDS), draw.random.choice([None, 1, 3])
        sharded, single = (list(results.facets(*facet).items()) for results in found)
        assert sharded == single


def test_match_count_and_stream(pair):
    sharded, single, draw = pair
    for _ in range(RUNS):
        tree, options = draw.tree(draw.random.randint(0, 3)), paging(draw)
        query = draw.random.choice([tree, generate.render(draw.random, tree)])
        found, expected = same(pair, "match", query, **options, **draw.ranking_options())
        assert found.facets("tags") == expected.facets("tags")
        assert sharded.count(query, where=options["where"]) == expected.total
        streamed = [document["id"] for document in sharded.stream(query, where=options["where"])]
        assert sorted(streamed) == sorted(single.match(query, where=options["where"]).ids)


def test_weights_of_fields_and_boosted_clauses(pair):
    draw = pair[2]
    for _ in range(RUNS):
        weights = {"title": draw.random.choice([0, 0.3, 5]), "text": 1.5}
        options = {"weights": weights, "boost": draw.random.choice([None, "year:2000"])}
        for verb, query in (("search", draw.free_text()), ("find", " ".join(draw.words(2)))):
            same(pair, verb, query, **options, **paging(draw))
        same(pair, "match", Boost(draw.tree(1), 3.0) | draw.tree(1), **options, **paging(draw))


def test_a_batch(pair, monkeypatch):
    monkeypatch.setattr(searching, "_QUERIES_AT_ONCE", 7)
    sharded, single, draw = pair
    texts = ["", "nowhere", *(draw.free_text() for _ in range(RUNS))]
    for options in ({}, {"k": 200, "where": "year:*", "model": "likelihood"}, {"k": 0}):
        found, expected = (each.search_many(iter(texts), **options) for each in (sharded, single))
        assert list(map(answer, found)) == list(map(answer, expected))
    assert sharded.search_many([]) == []


@pytest.mark.parametrize("model", [*MODELS, *WEIGHED])
def test_every_model_is_exact(pair, model):
    draw = pair[2]
    for _ in range(max(1, RUNS // 6)):
        for verb, query in (("search", draw.free_text()), ("match", draw.tree(1))):
            same(pair, verb, query, model=model, **paging(draw))


@pytest.mark.parametrize("model", ["bm25", "best", "probabilistic", "likelihood"])
def test_feedback_and_similar(pair, model):
    draw = pair[2]
    for _ in range(max(1, RUNS // 10)):
        text, options = draw.free_text(), {"model": model, "where": draw.where()}
        same(pair, "search", text, feedback=5, **options)
        if len(inside := pair[1].match(where=options["where"]).ids) < 3:
            continue
        liked, disliked, other = draw.random.sample(inside, 3)
        same(pair, "search", text, relevant=[liked, other], not_relevant=[disliked], **options)
        same(pair, "similar", liked, **options)


def test_hits_show_the_same(pair):
    for verb, query in (("search", "running hearts and tea"), ("match", '"the heart" OR tri*')):
        found, expected = same(pair, verb, query, k=300)
        assert [hit.doc for hit in found] == [hit.doc for hit in expected]
        assert found._repr_html_() == expected._repr_html_()
        assert found.to_arrow(["year", "text"]) == expected.to_arrow(["year", "text"])
        assert 0 < found.work.clusters_opened <= found.work.clusters


@pytest.fixture
def small(tmp_path):
    documents = [{"id": n, "text": "tea " * (n % 4) + f"milk w{n}"} for n in range(30)]
    files = write_files(tmp_path / "files", {"a.jsonl": documents})
    return ShardedIndex.build(tmp_path / "index", files, WORKERS, shards=3), one_index(files)[0]


@dataclass(frozen=True)
class Reversed(BM25):
    def rank(self, query, scope):
        weighting, ranking = super().rank(query, scope)
        return weighting, type(ranking)(ranking.scores, ranking.hits[::-1].copy(), ranking.counters)


@dataclass(frozen=True)
class Prying(BM25):
    def rank(self, query, scope):
        return super().rank(query if scope.snapshot.segments else {}, scope)


@dataclass(frozen=True)
class Levelling(BM25):
    def rank(self, query, scope):
        weighting = self.weigh(query, scope.statistics)
        best = scope.ids(scope.learning(12).top(weighting).hits)
        weighting = weighting._replace(rescored=dict.fromkeys(best, 9.0))
        return weighting, scope.top(weighting)


def test_ties_among_new_scores_go_by_id(small):
    found, _ = same(small, "search", "tea", 12, model=Levelling())
    assert found.ids == sorted(found.ids)


@pytest.mark.parametrize("model", ["vector:weighting=ntc.ntc", Reversed(), Prying()], ids=str)
def test_what_workers_cannot_share_is_answered_in_this_process(small, model):
    same(small, "search", "tea w3", model=model)
    found, expected = (index.search_many(["tea", "w4"], model=model) for index in small)
    assert list(map(answer, found)) == list(map(answer, expected))


def test_a_budget_counts_the_clusters_of_all_shards(small):
    assert small[0].search("milk", 30, budget=1).work.clusters_opened == 1
    same(small, "search", "milk", 30, budget=100)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"k": -1}, "k is a whole number"),
        ({"where": "txt:tea"}, "did you mean 'text'"),
        ({"where": {}}, "filter is empty"),
        ({"sort": "year"}, "unknown field"),
        ({"relevant": [99]}, "no document has the id 99"),
    ],
)
def test_a_bad_option_is_refused(small, options, reason):
    with pytest.raises(salton.QueryError, match=reason):
        small[0].search("tea", **options)


def test_other_verbs_say_that_they_do_not_apply(small):
    with pytest.raises(salton.SaltonError, match="prisma does not work across shards; export"):
        small[0].prisma()
    with pytest.raises(salton.SaltonError, match="cannot be merged across shards"):
        small[0].dedupe(merge=True)
    with pytest.raises(salton.IndexNotFoundError, match="holds shards"):
        salton.Index.open(small[0].path)
    with pytest.raises(salton.IndexNotFoundError, match="has no shards"):
        ShardedIndex.open(small[1].path)


def test_a_shard_can_be_optimized_and_deleted_from(small):
    sharded, single = small
    before, expected = (index.search("tea") for index in small)
    for index in (salton.Index.open(sharded.shard_of(3)), single):
        index.delete([3])
        index.optimize()
        index.add([{"id": 3, "text": "tea w5"}])
    same(small, "search", "tea w5", k=None)
    same(small, "match", "tea", sort="-text")
    assert (answer(before), before.facets("text")) == (answer(expected), expected.facets("text"))


def test_a_commit_on_the_way_to_the_workers_does_not_show(small, monkeypatch):
    sharded, single = small
    visit = view.visit

    def after_a_commit(addresses, action):
        salton.Index.open(sharded.shard_of(3)).delete([3])
        return visit(addresses, action)

    with monkeypatch.context() as patch:
        patch.setattr(view, "visit", after_a_commit)
        same(small, "search", "tea")
    single.delete([3])
    same(small, "search", "tea")


def test_ids_are_read_only_after_a_shard_was_written_by_itself(small, monkeypatch):
    sharded, checked = small[0], []
    monkeypatch.setattr(fitting, "_strays", lambda _, number, shards: checked.append(number))
    sharded.add([{"id": n, "text": "tea"} for n in range(40, 50)])
    sharded.set_thesaurus([{"term": "tea", "synonyms": ["milk"]}])
    assert (sharded.count("*"), checked) == (40, [])
    salton.Index.open(sharded.shard_of(3)).delete([3])
    assert sharded.count("*") == 39
    assert [sharded.shards[number] for number in checked] == [sharded.shard_of(3)]


def test_many_shards_get_enough_open_files(tmp_path):
    resource = pytest.importorskip("resource")
    files = write_files(tmp_path / "files", {"a.jsonl": rows(0, *range(90))})
    ShardedIndex.build(tmp_path / "index", files, shards=20).close()
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    # Room for eight more files, however many earlier tests have left open.
    with ExitStack() as stack:
        highest = max(stack.enter_context(Path(__file__).open()).fileno() for _ in range(8))
    resource.setrlimit(resource.RLIMIT_NOFILE, (highest + 1, before[1]))
    try:
        with ShardedIndex.open(tmp_path / "index") as index:
            assert index.count("tea") == 90
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_shards_that_no_longer_fit_together_are_an_error(small):
    sharded = small[0]
    other = salton.Index.open(
        next(path for path in sharded.shards[1:] if path != sharded.shard_of(3))
    )
    other.add([{"id": 3, "text": "tea"}])
    with pytest.raises(salton.ClusterError, match="the id 3 of another shard"):
        sharded.count("tea")
    other.delete([3])
    same(small, "search", "tea")
    other.set_thesaurus([{"term": "tea", "synonyms": ["milk"]}])
    with pytest.raises(salton.ClusterError, match="has a thesaurus"):
        sharded.match("tea")
    other.set_thesaurus(None)
    other.rebuild(language="german")
    with pytest.raises(salton.ClusterError, match="other fields or settings"):
        sharded.search("tea")


def test_a_missing_or_misplaced_shard_is_never_a_shorter_answer(small):
    sharded = small[0]
    sharded.search("tea")
    shutil.rmtree(sharded.shards[2])
    for ask in (sharded.search, sharded.count, sharded.stream, lambda _: len(sharded)):
        with pytest.raises(salton.IndexNotFoundError, match="shard-0002"):
            ask("tea")
    shutil.copytree(sharded.shards[1], sharded.shards[2])
    with pytest.raises(salton.CorruptIndexError, match="not shard 2"):
        sharded.search("tea")
    listing = sharded.path / "shards.json"
    listing.write_text(listing.read_text().replace('"shards":3', '"shards":2'))
    with pytest.raises(salton.CorruptIndexError, match="not shard"):
        ShardedIndex.open(sharded.path).search("tea")
    listing.write_text("{")
    with pytest.raises(salton.CorruptIndexError, match=r"shards\.json"):
        ShardedIndex.open(sharded.path)


def rows(first, *values, key="x"):
    return [{"id": n, "text": f"tea w{n}", key: value} for n, value in enumerate(values, first)]


RECORD = "TY  - JOUR\nID  - 7\nAN  - 7\nTI  - {}\nER  - \n"
# Files that would each give another schema, or other ids, if they were read alone.
UNLIKE = {
    "new fields": ({"a.jsonl": rows(1, 1), "b.jsonl": rows(2, "tea", key="y")}, {}),
    "list first": ({"a.jsonl": rows(1, ["tea pot"]), "b.jsonl": rows(2, "tea", "pot")}, {}),
    "text first": ({"a.jsonl": rows(1, "tea"), "b.jsonl": rows(2, ["tea pot"])}, {}),
    "stored first": ({"a.jsonl": rows(1, [0.5]), "b.jsonl": rows(2, 4, "tea")}, {}),
    "dates and text": ({"a.jsonl": rows(1, "2020-01-31"), "b.jsonl": rows(2, "tea")}, {}),
    "columns": ({"a.csv": "id,x\n1,10\n2,20\n", "b.csv": "id,x\n3,tea\n4,007\n"}, {}),
    "ids of two types": ({"a.jsonl": rows(1, 1), "b.jsonl": [{"id": "b", "text": "tea"}]}, {}),
    "text id later": ({"a.jsonl": [*rows(1, 1), {"id": "b"}], "b.jsonl": rows(2, 2)}, {}),
    "no ids": (
        {"a.jsonl": [{"text": "tea"}] * 2, "b.jsonl": [{"text": "tea"}], "c.txt": "tea"},
        {},
    ),
    "one file": ({"a.jsonl": [*rows(1, 1), {"text": "tea"}]}, {}),
    "declared ids": ({"a.jsonl": rows(1, 1), "b.jsonl": rows(2, 2)}, {"fields": {"id": "text"}}),
    "defaults": ({"a.jsonl": rows(1, None), "b.jsonl": rows(2, "tea")}, {"default_fields": ["x"]}),
    "nested first": ({"a.jsonl": rows(1, {"y": 1}), "b.jsonl": rows(2, "2020-01-31")}, {}),
    "later advice": ({"a.jsonl": rows(1, [0.5]), "b.jsonl": rows(2, "2020-01-31")}, {}),
    "table later": ({"a.jsonl": rows(1, {"y": "tea"}), "b.csv": "id,x.y\n2,7\n"}, {}),
    "records first": ({"a.ris": RECORD.format("tea"), "b.jsonl": rows(2, 5, key="title")}, {}),
    "repeats": ({"a.jsonl": rows(1, 1, 2), "b.jsonl": rows(2, 2, 3)}, {}),
    "replace": ({"a.jsonl": rows(1, 1, 2), "b.jsonl": rows(2, 5, 3)}, {"replace": True}),
    "versions": (
        {f"{n}.ris": RECORD.format(text) for n, text in enumerate(["tea", "pot"] * 2)},
        {},
    ),
    "skip bad": (
        {
            "a.jsonl": rows(1, 1),
            "b.jsonl": rows(2, "tea", 3),
            "c.jsonl": rows(1, 9),
            "d.json": "[{",
        },
        {"skip_bad": True},
    ),
    "empty": ({"a.jsonl": "", "b.unknown": "tea"}, {}),
}


def assert_built_alike(path, sources, **options):
    sharded = ShardedIndex.build(path, sources, shards=3, **options)
    single, report = one_index(sources, **options)
    for shard in sharded.shards:
        assert salton.Index.open(shard).info()["fields"] == single.info()["fields"]
    documents = {document["id"]: document for document in single.stream()}
    assert {document["id"]: document for document in sharded.stream()} == documents
    assert all(sharded.get(id) == document for id, document in documents.items())
    same((sharded, single), "search", "tea pot", k=None)
    for name in ("added", "replaced", "unknown"):
        assert getattr(sharded.report, name) == getattr(report, name)
    assert sorted(sharded.report.notes) == sorted(report.notes)
    assert sorted(map(str, sharded.report.skipped)) == sorted(map(str, report.skipped))


@pytest.mark.parametrize("case", UNLIKE)
def test_shards_agree_on_the_schema_of_one_index(tmp_path, case):
    files, options = UNLIKE[case]
    assert_built_alike(tmp_path / "index", write_files(tmp_path / "files", files), **options)


VALUES = [None, 1, 2.5, "7", "tea", "2020-01-31", True, ["tea pot"], [1], [0.5], {"y": "tea"}]


@pytest.mark.parametrize("seed", range(RUNS))
def test_random_files_give_one_schema_or_one_error(tmp_path, seed):
    random, files = Random(seed), {}
    for number in range(random.randint(2, 5)):
        key, value = random.choice(["x", "x", "X", "x.y", "volume"]), random.choice(VALUES)
        id = random.choice([number, number, number, f"d{number}", 0])
        if random.random() < 0.3:
            files[f"{number}.csv"] = f"id,text,{key}\n{id},tea,{'' if value is None else value}\n"
        else:
            files[f"{number}.jsonl"] = [{"id": id, "text": "tea", key: value}]
    sources = write_files(tmp_path / "files", files)
    options = random.choice([{}, {"replace": True}, {"replace": True, "skip_bad": True}])
    try:
        one_index(sources, **options)
    except salton.InputError:
        with pytest.raises(salton.InputError):
            ShardedIndex.build(tmp_path / "index", sources, shards=2, **options)
    else:
        assert_built_alike(tmp_path / "index", sources, **options)


def test_every_kind_of_sample_file(tmp_path):
    assert_built_alike(tmp_path / "index", SAMPLES, skip_bad=True)  # Two of them share ids.


@pytest.mark.parametrize(
    "files",
    [
        {"a.jsonl": rows(1, 1), "b.jsonl": rows(2, None, "tea")},
        {"a.jsonl": rows(1, 1, 2), "b.jsonl": rows(2, 5)},
        {"a.jsonl": rows(1, 1), "b.jsonl": '{"id": 5}\n{"id": 6,,\n{"id": 7}'},
    ],
)
def test_a_failed_build_names_the_record_and_leaves_nothing(tmp_path, files):
    sources = write_files(tmp_path / "files", files)
    with pytest.raises(salton.InputError) as expected:
        one_index(sources)
    with pytest.raises(salton.InputError) as raised:
        ShardedIndex.build(tmp_path / "new/index", sources, shards=2)
    assert str(raised.value) == str(expected.value)
    assert list(tmp_path.iterdir()) == [sources]


@pytest.mark.parametrize(("owner", "step"), [(building, "fill"), (layout.files, "sync_folder")])
def test_an_interrupted_build_publishes_nothing(tmp_path, monkeypatch, owner, step):
    sources, path = write_files(tmp_path / "files", {"a.jsonl": rows(1, 1, 2)}), tmp_path / "index"
    original = getattr(owner, step)

    def interrupt(*args):
        if step == "fill" or args == (path,):
            raise KeyboardInterrupt
        original(*args)

    path.mkdir()
    monkeypatch.setattr(owner, step, interrupt)
    with pytest.raises(KeyboardInterrupt):
        ShardedIndex.build(path, sources, shards=2)
    assert list(path.iterdir()) == []


def test_a_build_overwrites_only_what_a_killed_build_left(small, tmp_path):
    sources, path = tmp_path / "files", tmp_path / "again"
    for taken in (small[0].path, small[1].path, sources):
        with pytest.raises(salton.IndexExistsError):
            ShardedIndex.build(taken, sources)
    same(small, "search", "tea")
    (path / ".building-0/spill").mkdir(parents=True)
    with writer_lock(path, 0), pytest.raises(salton.IndexLockedError):
        ShardedIndex.build(path, sources)
    assert len(ShardedIndex.build(path, sources)) == 30
    assert not list(path.glob(".*"))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"shards": 0}, "shards is a whole number"),
        ({"shard": 2}, "unknown option"),
        ({"scheduler": 8786}, "an address or a Dask client"),
        ({"sources": "-"}, "cannot read a pipe"),
        ({"sources": "missing"}, "no such file"),
    ],
)
def test_bad_arguments(tmp_path, options, reason):
    with pytest.raises(salton.InputError, match=reason):
        ShardedIndex.build(tmp_path / "index", **{"sources": SAMPLES} | options)
    assert not list(tmp_path.iterdir())
