"""Topics, qrels and runs in every form, and measures held to ones worked out here."""

import gzip
import io
import json
import math
import sys
from pathlib import Path
from random import Random
from statistics import fmean, stdev

import ir_measures
import numpy as np
import pytest
from scipy import stats

import salton
from salton.cli import main
from salton.errors import InputError, MissingExtraError, QueryError
from salton.evaluation import (
    evaluate,
    open_collection,
    read_qrels,
    read_run,
    read_topics,
    write_run,
)
from salton.evaluation.significance import holm, paired_p
from salton.ingest.formats.trec_runs import falling
from salton.models import BM25

CISI = Path(__file__).parents[3] / "shared/data/collections/cisi"
TEXTS = {"a": "tea", "b": "tea", "c": "tea", "d": "tea and milk", "e": "milk", "f": "sugar"}
TOPICS = {"1": "tea", "2": "milk, please", "3": "zebra"}
QRELS = {"1": {"a": 1, "d": 2, "b": 0}, "2": {"d": 1}, "3": {"f": 1}}
QRELS_TEXT = "1 0 a 1\n1 0 d 2\n1 0 b 0\n2 0 d 1\n3 0 f 1\n"
BEIR_QRELS = "query-id\tcorpus-id\tscore\n1\ta\t1\n1\td\t2\n1\tb\t0\n2\td\t1\n3\tf\t1\n"
TOPICS_TEXT = "1\ttea\n2\tmilk, please\n3\tzebra\n"
AVERAGE_PRECISIONS = {"1": (1 + 2 / 4) / 2, "2": 1 / 2, "3": 0}


@pytest.fixture(scope="module")
def index():
    with salton.Index.temporary() as index:
        index.add({"id": id, "text": text} for id, text in TEXTS.items())
        yield index


@pytest.fixture
def saved(tmp_path):
    def save(content, name="file.txt"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "content",
    [
        TOPICS_TEXT,
        gzip.compress(TOPICS_TEXT.encode()),
        'qid\tquery\r\n1\ttea\t\r\n\r\n2\t"milk, please"\r\n3\tzebra'.encode("utf-16"),
        '\ufeffMy topics,\nQuery,Topic ID\ntea,1\n"milk, please",2\nzebra,3\n',
        "1;tea\n2;milk, please\n3;zebra\n",
        json_lines({"_id": id, "text": text, "metadata": {}} for id, text in TOPICS.items()),
        json.dumps([{"qid": int(id), "query": text} for id, text in TOPICS.items()]),
        "".join(
            f"<top>\n<num> Number: 00{id}\n<title> Topic: {text}\n\n<desc> Description:\nx\n</top>"
            for id, text in TOPICS.items()
        ),
        "<?xml version='1.0'?><topics>"
        + "".join(f'<topic number="{id}"><query>{t}</query></topic>' for id, t in TOPICS.items())
        + "</topics>",
    ],
)
def test_topics_in_every_form(saved, content):
    assert read_topics(saved(content)) == TOPICS


def test_quotes_commas_and_markup_in_topics_are_text(saved):
    content = '1\t"open, a, b\n2\tclosed", c, d\n'
    assert read_topics(saved(content)) == {"1": '"open, a, b', "2": 'closed", c, d'}
    content = "<top><num>MB07</num><title>R&amp;D < 5</title><desc>Description: a\nb<narr>c</top>"
    assert read_topics(saved(content), ["title", "desc"]) == {"MB07": "R&D < 5 a b"}
    with pytest.raises(InputError, match="has no summary; its fields are num, title, description"):
        read_topics(saved(content), ["summary"])


@pytest.mark.parametrize(
    "content",
    [
        QRELS_TEXT,
        BEIR_QRELS,
        QRELS_TEXT.replace(" ", "\t"),
        QRELS_TEXT.replace(" 0 ", "\tQ0  ").replace("\n", "\r\n"),
        "# graded\n" + QRELS_TEXT + "1 0 a 1\n",
        BEIR_QRELS.replace("\t", ";").replace(";2", ";2,0").replace("f;1", "f;1E+00"),
        json_lines(
            {"query_id": topic, "doc_id": id, "relevance": grade}
            for topic, grades in QRELS.items()
            for id, grade in grades.items()
        ),
    ],
)
def test_qrels_in_every_form(saved, content):
    assert read_qrels(saved(content)) == QRELS


def test_ids_may_hold_spaces_between_tabs_and_commas_between_spaces(saved):
    assert read_qrels(saved("1\tNew York\t1\n")) == {"1": {"New York": 1}}
    assert read_qrels(saved("1 0 a,b,c 1\n")) == {"1": {"a,b,c": 1}}


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_topics, "", "holds no topics"),
        (read_topics, "what is tea\nwhy\n", "line 1: .* an id, a tab and its text"),
        (read_topics, "qid,summary\n1,tea\n", "line 2: .* no text; its fields are qid, summary"),
        (read_topics, "what is tea, really\n", "is no id"),
        (read_topics, "1\ttea\n2\tmilk\tsugar\n", "line 2: .* 3 columns, and the lines above"),
        (read_topics, "1\ttea\n1\tmilk\n", "line 2: the topic '1' comes again"),
        (read_topics, '{"text": "tea"}\n', "has no id"),
        (read_topics, '{"id": 1, "text": "tea"}\n{"id": 2\n', "line 2: not valid JSON"),
        (read_topics, "<top>\n<num>1\n<title>a\n<top>\n<num>2\n</top>", "line 4: .* has no text"),
        (read_topics, "1\tcafé".encode("cp1252"), "--encoding"),
        (read_qrels, "1 Q0 a 1 2.5 tag\n", "6 columns, and a judgment has 4"),
        (read_qrels, "1 0 a 1\n1 0 b\n", "line 2: the line has 3 columns"),
        (read_qrels, "1 0 a 0.5\n", "a grade is a whole number"),
        (read_qrels, "1 0 a 99999999999\n", "below 10,000"),
        (read_qrels, "1 0 a 1\n1 0 a 0\n", "line 2: 'a' has two grades"),
        (read_run, "1 Q0 a 1 nan tag\n", "not a number"),
        (read_run, "1 Q0 a 1 2 tag\n1 Q0 a 2 1 tag\n", "comes twice"),
    ],
)
def test_faults_in_files_are_named(saved, read, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(content))


def test_written_scores_fall_in_single_precision_and_barely_move():
    random = Random(0)
    for _ in range(50):
        values = [0.0, -0.0, -3.5, 7.25, 7.25 + 1e-9, random.uniform(-20, 20)]
        scores = sorted(random.choices(values, k=random.randrange(300)), reverse=True)
        written = np.array([float(f"{score:.9g}") for score in falling(scores)], np.float32)
        assert (np.diff(written) < 0).all()
        assert written == pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize("model", ["bm25", "likelihood", "probabilistic"])
def test_trec_eval_reads_ties_in_our_order(index, model, tmp_path):
    path = tmp_path / "run"
    assert write_run(index, TOPICS, path, model=model) == ["3"]
    ids = index.search("tea", model=model).ids
    assert read_run(path)["1"] == ids
    for rank, id in enumerate(ids, 1):
        run = ir_measures.read_trec_run(str(path))
        found = ir_measures.pytrec_eval.calc_aggregate([ir_measures.RR], {"1": {id: 1}}, run)
        assert found[ir_measures.RR] == pytest.approx(1 / rank)


def test_a_run_that_cannot_be_written_leaves_the_older_one(tmp_path):
    with salton.Index.temporary() as index:
        index.add([{"id": "a b", "text": "milk"}, {"id": "a", "text": "tea"}])
        (path := tmp_path / "run").write_text("older")
        with pytest.raises(InputError, match="hold spaces"):
            write_run(index, TOPICS, path)
        assert path.read_text() == "older"


def test_measures_equal_those_worked_out_by_hand(index):
    found = evaluate(index, TOPICS, QRELS, measures=["MAP", "nDCG@10", "RR@1", "P(rel=2)@4"])
    own = found.per_topic["bm25"]
    assert own["MAP"] == pytest.approx(AVERAGE_PRECISIONS)
    assert own["nDCG@10"]["1"] == pytest.approx((1 + 2 / math.log2(5)) / (2 + 1 / math.log2(3)))
    assert own["RR@1"] == {"1": 1, "2": 0, "3": 0}
    assert own["P(rel=2)@4"] == {"1": 0.25, "2": 0, "3": 0}
    assert found.means["bm25"]["MAP"] == pytest.approx(1.25 / 3)
    assert found.curves["bm25"] == pytest.approx([1.5 / 3] * 6 + [1 / 3] * 5)
    assert evaluate(index, TOPICS, QRELS, k=1).means["bm25"]["AP"] == pytest.approx(0.5 / 3)


@pytest.mark.parametrize(
    ("name", "same"),
    [("map", "AP"), ("ndcg@2", "nDCG@2"), ("ndcg_cut_2", "nDCG@2"), ("recip_rank", "RR")],
)
def test_measures_have_their_other_spellings(index, name, same):
    means = evaluate(index, TOPICS, QRELS, measures=[name, same]).means["bm25"]
    assert means[name] == means[same] > 0


def test_topics_without_a_relevant_document_or_without_any_hit_count_as_zero(index):
    qrels = {"1": {"a": -2}, "2": {"e": 1, "d": -1}}
    assert evaluate(index, TOPICS, qrels).means["bm25"]["AP"] == 0.5
    found = evaluate(index, {"3": "zebra"}, QRELS, models=["bm25", "vector"])
    assert (found.means["vector"]["AP"], found.p_values) == (0, {"vector": {}})


def test_other_runs_are_read_as_trec_eval_would(index, saved):
    tied = saved("1 Q0 a 1 5 x\n1 Q0 d 2 5 x\n1 Q0 f 3 6 x\n")
    runs = {"file": tied, "lists": {1: ["f", "d", "a"]}, "scores": {"1": {"a": 5, "d": 5, "f": 6}}}
    found = evaluate(index, TOPICS, QRELS, models={"flat": BM25(b=0)}, runs=runs)
    assert list(found.means) == ["flat", *runs]
    for name in runs:
        assert found.per_topic[name]["AP"] == pytest.approx({"1": 7 / 12, "2": 0, "3": 0})


def test_the_paired_test_and_its_correction(index):
    values, baseline = [0.5, 0.6, 0.9, 0.4], [0.4, 0.6, 0.5, 0.1]
    differences = np.subtract(values, baseline).tolist()
    statistic = fmean(differences) / (stdev(differences) / 2)
    assert paired_p(values, baseline) == pytest.approx(2 * stats.t.sf(statistic, 3))
    assert (paired_p(values, values), paired_p([0.3, 0.4], [0.2, 0.3])) == (1, 0)
    assert holm({"a": 0.04, "b": 0.01, "c": 0.03}) == pytest.approx(
        {"a": 0.06, "b": 0.03, "c": 0.06}
    )
    found = evaluate(index, TOPICS, QRELS, models=["bm25", "bm25:b=0.7"], runs={"x": {"1": ["f"]}})
    alone = paired_p([0, 0, 0], list(AVERAGE_PRECISIONS.values()))
    assert found.p_values["bm25:b=0.7"]["AP"] == 1
    assert found.p_values["x"]["AP"] == pytest.approx(2 * alone)


def test_what_is_left_out_is_said(index):
    found = evaluate(index, TOPICS | {"4": "x"}, QRELS | {"5": {"a": 1}, "3": {"z": 1}})
    assert found.topics == ["1", "2", "3"]
    assert str(found).splitlines()[-3:] == [
        "Topics without judgments, left out: 1 ('4').",
        "Judged topics without a text, left out: 1 ('5').",
        "Relevant documents that the index lacks: 1 of 3 ('z').",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"qrels": None}, "without judgments"),
        ({"qrels": {"01": {"a": 1}}}, "no topic is judged.*'01'"),
        ({"qrels": {"1": {"doc-a": 1}}}, "none of the relevant documents"),
        ({"qrels": {"1": ["a"]}}, "whole grades"),
        ({"measures": ["nonsense"]}, "cannot compute"),
        ({"measures": ["P@0"]}, "cannot compute"),
        ({"measures": ["P"]}, "cannot compute"),
        ({"measures": ["AP(rel=0)"]}, "cannot compute"),
        ({"measures": "AP"}, "takes a list"),
        ({"models": "bm25"}, "takes a list"),
        ({"models": []}, "some models or runs"),
        ({"models": ["bm26"]}, "unknown model"),
        ({"runs": {"bm25": {"1": ["a"]}}}, "a name of its own"),
        ({"runs": {"x": {"9": ["a"]}}}, "no judged topic"),
        ({"k": 0}, "from 1 up"),
    ],
)
def test_misfits_are_refused(index, options, message):
    with pytest.raises((InputError, QueryError), match=message):
        evaluate(index, TOPICS, **{"qrels": QRELS} | options)


def test_integer_ids_own_ids_the_thesaurus_and_the_request_log():
    with salton.Index.temporary() as index:
        index.add(["tea", "tea time", "chai latte now"])
        index.set_thesaurus([{"term": "tea", "synonyms": ["chai"]}])
        index.request_log.start()
        topics, qrels = {0: "tea"}, {0: {2: 1}}
        for options, rank in ({}, 3), ({"skip_own_id": True, "k": 2}, 2), ({"thesaurus": False}, 0):
            found = evaluate(index, topics, qrels, **options).means["bm25"]["RR"]
            assert found == pytest.approx(rank and 1 / rank)
        assert index.request_log.queries() == []


def test_the_plot_names_each_system_as_text(index, tmp_path):
    import matplotlib

    found = evaluate(index, TOPICS, QRELS, models={"_mine": "bm25", r"$\bad$": "vector"})
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        found.plot(path := tmp_path / "curve.svg")
    assert ">_mine<" in path.read_text() and r">$\bad$<" in path.read_text()


@pytest.fixture
def beir(saved):
    documents = [
        {"_id": id, "title": "", "text": text, "metadata": {"url": "zebra"}}
        for id, text in TEXTS.items()
    ]
    topics = TOPICS | {"4": "sugar"}
    saved(json_lines(documents), "beir/corpus.jsonl")
    saved(BEIR_QRELS, "beir/qrels/test.tsv")
    saved("query-id\tcorpus-id\tscore\n4\tf\t1\n", "beir/qrels/dev.tsv")
    lines = json_lines({"_id": id, "text": text} for id, text in topics.items())
    return saved(lines, "beir/queries.jsonl").parent


@pytest.fixture
def printed(capsys):
    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return capsys.readouterr()

    return run


def test_a_beir_folder(beir, tmp_path, printed):
    path = tmp_path / "index"
    for _ in range(2):
        assert "bm25  0.4167" in printed("eval", path, beir, "--build", "--measure", "AP").out
    assert printed("run", path, beir, "--split", "dev").out.split()[:4] == ["4", "Q0", "f", "1"]
    assert "it has dev, test" in printed("eval", path, beir, "--split", "train", status=1).err


def test_a_data_set_of_ir_datasets(saved, tmp_path, printed, monkeypatch):
    monkeypatch.setenv("IR_DATASETS_HOME", str(tmp_path / "home"))
    import ir_datasets

    documents = saved("".join(f"{id}\t{text}\n" for id, text in TEXTS.items()), "docs.tsv")
    files = documents, saved(TOPICS_TEXT, "queries.tsv"), saved(QRELS_TEXT, "qrels.txt")
    ir_datasets.registry.register("salton/tea", ir_datasets.create_dataset(*map(str, files)))
    collection = open_collection("irds:salton/tea", fields=["text"])
    assert (collection.topics, collection.qrels) == (TOPICS, QRELS)
    assert "bm25  0.4167" in printed("eval", tmp_path / "index", "salton/tea", "--build").out
    with pytest.raises(InputError, match="no such file, folder or data set"):
        open_collection("salton/coffee")


def test_the_extra_is_named_and_runs_do_without_it(index, monkeypatch):
    for module in "ir_measures", "ir_datasets":
        monkeypatch.setitem(sys.modules, module, None)
    write_run(index, TOPICS, stream := io.StringIO(), k=1, tag="mine")
    assert [line.split()[2::3] for line in stream.getvalue().splitlines()] == [
        ["a", "mine"],
        ["e", "mine"],
    ]
    with pytest.raises(MissingExtraError, match=r'"\.\[evaluation\]"'):
        evaluate(index, TOPICS, QRELS)
    with pytest.raises(InputError, match=r'no such file.*"\.\[evaluation\]"'):
        open_collection("beir/scifact")


def test_commands(index, saved, tmp_path, printed):
    topics, qrels = saved(TOPICS_TEXT, "topics.tsv"), saved(QRELS_TEXT, "qrels.txt")
    run, plot = tmp_path / "vector.gz", tmp_path / "plot.png"
    warning = printed("run", index.path, topics, "--model", "vector", "-o", run).err
    assert warning == "warning: no hits for 1 topic: 3\n"
    arguments = ["eval", index.path, topics, qrels, "--model", "vector", "--run", run]
    lines = printed(*arguments, "--measure", "AP", "--format", "jsonl", "--plot", plot).out
    first, second = map(json.loads, lines.splitlines())
    assert (first["mean"], first["p"], second["p"]) == (second["mean"], None, 1)
    assert plot.read_bytes().startswith(b"\x89PNG")
    table = printed(*arguments[:4], "--per-topic", "--measure", "AP", "--format", "csv").out
    assert table == "system,topic,AP\nbm25,1,0.75\nbm25,2,0.5\nbm25,3,0.0\n"
    (worse := tmp_path / "worse.run").write_text("1 Q0 none 1 1 other\n")
    runs = [*arguments[:4], "--run", run, "--run", worse, "--runs-only", "--measure", "AP"]
    rows = list(map(json.loads, printed(*runs, "--format", "jsonl").out.splitlines()))
    assert [(row["system"], row["p"] is None) for row in rows] == [(str(run), 1), (str(worse), 0)]
    assert "ends in .png" in printed(*arguments, "--plot", "plot.txt", status=1).err
    assert "brings documents" in printed(*arguments, "--build", status=1).err
    one = printed("search", index.path, "tea", "--format", "trec").out
    assert printed("run", index.path, topics).out.startswith(one)


@pytest.mark.skipif(not CISI.exists(), reason="needs ../shared/data")
def test_eval_equals_ir_measures_on_the_written_run_of_a_real_collection(tmp_path):
    collection = open_collection(CISI)
    with salton.Index.temporary() as index:
        index.add(collection.documents())
        found = evaluate(index, collection)
        write_run(index, collection, run := tmp_path / "run")
    measures = {name: ir_measures.parse_measure(name) for name in found.means["bm25"]}
    qrels = ir_measures.read_trec_qrels(str(CISI / "qrels.txt"))
    means = ir_measures.calc_aggregate(
        measures.values(), qrels, ir_measures.read_trec_run(str(run))
    )
    assert len(found.topics) == 76
    assert found.means["bm25"] == pytest.approx({name: means[m] for name, m in measures.items()})


def test_a_topic_s_subject_is_not_its_id(tmp_path):
    (tmp_path / "topics.csv").write_text("id,topic,query\n1,drinks,tea\n2,drinks,milk\n")
    assert read_topics(tmp_path / "topics.csv") == {"1": "tea", "2": "milk"}


def test_a_run_ties_where_trec_eval_does(tmp_path):
    (tmp_path / "a.run").write_text("1 Q0 a 1 1.00000001 x\n1 Q0 b 2 1.0 x\n")
    assert read_run(tmp_path / "a.run") == {"1": ["b", "a"]}
