"""Shards on a real Dask cluster: worker processes that listen on 127.0.0.1 only."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import dask
import psutil
import pytest
from distributed import Client, LocalCluster
from shard_helpers import (
    SETTINGS,
    answer,
    kill_a_worker_in,
    one_index,
    open_shards,
    random_files,
    spare_workers,
    write_files,
)

import salton
from salton.cli import main
from salton.distributed import ShardedIndex

SAMPLES = Path(__file__).parents[1] / "samples"
LOOPBACK = "127.0.0.1"
DASK_SETTINGS = {
    "distributed.scheduler.allowed-failures": 1,
    # By default a killed worker is closed for good if it takes over 15 s to restart.
    "distributed.deploy.lost-worker-timeout": "1h",
}


@contextmanager
def local_cluster(workers, **options):
    # The scheduler has a health page even without a dashboard, and that too stays on loopback.
    quiet = {"dashboard_address": f"{LOOPBACK}:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        dask.config.set(DASK_SETTINGS),
        LocalCluster(
            host=LOOPBACK, n_workers=workers, threads_per_worker=1, **quiet, **options
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def running():
    salton.warmup()  # Or each worker would compile the same kernels.
    with local_cluster(2) as client:
        yield client


@pytest.fixture
def client(running):
    running.wait_for_workers(2, timeout=120)
    return running


@pytest.fixture(scope="module")
def collection(running, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    draw = random_files(folder / "files", 5, 300)
    sharded = ShardedIndex.build(folder / "index", folder / "files", running, shards=4, **SETTINGS)
    return sharded, one_index(folder / "files", **SETTINGS)[0], draw


@contextmanager
def dying(client, module, name, marker, times=1):
    marker.mkdir()
    client.run(kill_a_worker_in, f"salton.distributed.{module}", name, marker, times)
    try:
        yield
    finally:
        client.wait_for_workers(2, timeout=120)
        client.run(spare_workers)
    assert len(list(marker.iterdir())) == times


def test_nothing_listens_beyond_loopback(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [each for process in processes for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {LOOPBACK}


def test_each_worker_keeps_its_own_shards_open(client, collection):
    sharded = collection[0]
    for _ in range(3):
        sharded.search("tea")
    held = list(client.run(open_shards).values())
    assert all(held)
    assert set().union(*held) == set(map(str, sharded.shards))


def test_workers_give_the_answers_of_one_index(collection):
    sharded, single, draw = collection
    texts, where = [draw.free_text() for _ in range(40)], {"year": {"gte": 2017}}
    for options in ({}, {"k": 100, "where": where, "model": "likelihood"}):
        found, expected = (index.search_many(texts, **options) for index in (sharded, single))
        assert [(each.ids, each.scores.tobytes()) for each in found] == [
            answer(each)[:2] for each in expected
        ]

    def compare(tree):
        found, expected = (index.match(tree, 20, sort="-day") for index in (sharded, single))
        assert answer(found) == answer(expected)
        assert found.facets("tags") == expected.facets("tags")
        assert [hit.doc for hit in found] == [hit.doc for hit in expected]
        assert sharded.count(tree) == expected.total

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(compare, [draw.tree(2) for _ in range(6)]))
    sharded.check()


def test_workers_read_every_kind_of_file(client, tmp_path):
    sharded = ShardedIndex.build(tmp_path / "index", SAMPLES, client, replace=True)
    single = one_index(SAMPLES, replace=True)[0]
    assert len(sharded.shards) == 2
    found, expected = ({doc["id"]: doc for doc in each.stream()} for each in (sharded, single))
    assert found == expected


def test_the_command_line(client, tmp_path, capsys):
    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return capsys.readouterr()[status != 0]

    rows = [f"d{n},{'tea ' * (n % 3)}milk w{n},{2000 + n % 4}" for n in range(12)]
    tables = {f"{n}.csv": "\n".join(["id,text,year", *rows[n::2]]) for n in range(2)}
    files, sharded, single = write_files(tmp_path / "files", tables), tmp_path / "s", tmp_path / "1"
    cluster = "--scheduler", client.scheduler.address
    assert "12 documents in 3 shards" in run("index", sharded, files, "--shards", 3, *cluster)
    run("index", single, files)
    for command, *rest in (
        ("search", "tea w4", "--format", "trec", "--where", "year:>2000"),
        ("match", "tea NOT w4", "--format", "csv", "--sort", "-year"),
        ("similar", "d4", "--format", "jsonl"),
        ("count", "tea"),
        ("get", "d3"),
        ("export", "w5"),
    ):
        expected = run(command, single, *rest)
        assert run(command, sharded, *rest, *cluster) == run(command, sharded, *rest) == expected
    assert "1 hit" in run("search", sharded, "w5", "--facet", "year", *cluster)
    assert json.loads(run("info", sharded, "--format", "json"))["documents"] == 12
    assert "shard-0002" in run("info", sharded)
    assert "sound" in run("check", sharded, *cluster)
    assert "12 unchanged" in run("index", sharded, files, "--shards", 3, *cluster)
    assert "has no shards" in run("count", single, "tea", *cluster, status=1)
    assert "^" in run("count", sharded, "tea AND", *cluster, status=1)


def test_a_bad_record_on_a_worker_publishes_nothing(client, tmp_path):
    files = {"a.jsonl": [{"id": 1, "n": 1}], "b.jsonl": [{"id": 2}, {"id": 3, "n": "tea"}]}
    with pytest.raises(salton.InputError, match=r"b\.jsonl, line 2, field 'n'"):
        ShardedIndex.build(tmp_path / "index", write_files(tmp_path / "files", files), client)
    assert not (tmp_path / "index").exists()


def test_a_shard_out_of_reach_is_an_error(collection):
    sharded, single, _ = collection
    away = sharded.shards[1].rename(sharded.path / "away")
    try:
        for ask in (sharded.search, sharded.count):
            with pytest.raises(salton.IndexNotFoundError, match="shard-0001"):
                ask("tea")
    finally:
        away.rename(sharded.shards[1])
    assert answer(sharded.search("tea")) == answer(single.search("tea"))


@pytest.mark.parametrize(("module", "name"), [("pieces", "read"), ("filling", "fill")])
def test_a_worker_killed_in_a_build_costs_a_retry(client, collection, tmp_path, module, name):
    files, single = collection[0].path.parent / "files", collection[1]
    with dying(client, module, name, tmp_path / "deaths"):
        sharded = ShardedIndex.build(tmp_path / "index", files, client, shards=3, **SETTINGS)
    assert sharded.report.added == len(sharded) == len(single)
    assert answer(sharded.search("tea heart", None)) == answer(single.search("tea heart", None))
    assert [
        each for each in sharded.path.iterdir() if each.is_dir() and each not in sharded.shards
    ] == []


def test_a_worker_killed_in_a_search_costs_a_retry(client, collection, tmp_path):
    sharded, single, _ = collection
    with dying(client, "actions", "best", tmp_path / "deaths"):
        assert answer(sharded.search("tea heart", 50)) == answer(single.search("tea heart", 50))


def test_a_job_that_kills_every_worker_publishes_nothing(client, tmp_path):
    files = write_files(tmp_path / "files", {"a.txt": "tea"})
    with (
        dying(client, "filling", "fill", tmp_path / "deaths", times=2),
        pytest.raises(salton.ClusterError, match="every worker that tried"),
    ):
        ShardedIndex.build(tmp_path / "index", files, client, shards=1)
    assert not (tmp_path / "index").exists()


def test_no_worker_and_no_scheduler_are_errors(collection):
    path = collection[0].path
    with local_cluster(0) as empty:
        sharded = ShardedIndex.open(path, empty, timeout=0.3)
        with pytest.raises(salton.ClusterError, match="no worker"):
            sharded.search("tea")
    with pytest.raises(salton.ClusterError, match="connection to the Dask scheduler has ended"):
        sharded.search("tea")
    with socket.socket() as deaf:
        deaf.bind((LOOPBACK, 0))
        with pytest.raises(salton.ClusterError, match="cannot reach a Dask scheduler"):
            ShardedIndex.open(path, f"tcp://{LOOPBACK}:{deaf.getsockname()[1]}", timeout=0.3)
