"""Files to shard, the comparison with one index, and faults to set off inside workers."""

import json
import os
import signal
from importlib import import_module
from random import Random

import generate

import salton
from salton.distributed.cluster import ThisProcess

SETTINGS = {
    "fields": {"title": salton.Field("text", weight=2), "day": "date", "tags": "descriptor"},
    "cluster_size": 8,
}
_originals = []


class _Threads(ThisProcess):
    """Queries are shared out and merged as on a cluster, without the cost of starting one."""

    has_workers = True


WORKERS = _Threads()


def write_files(folder, files):
    """Text as it is, and lists as JSON Lines."""
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def random_files(folder, seed, count):
    random = Random(seed)
    first, *ids = generate.random_ids(random, count)
    documents = [generate.full_document(first), *(generate.random_document(random, i) for i in ids)]
    write_files(folder, {f"{n}.jsonl": documents[n::5] for n in range(min(count, 5))})
    return generate.Queries(random, documents)


def pubmed(titles, withdrawn=()):
    articles = "".join(
        f"<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article><ArticleTitle>{title}"
        "</ArticleTitle></Article></MedlineCitation></PubmedArticle>"
        for pmid, title in titles.items()
    )
    gone = "".join(f"<PMID>{pmid}</PMID>" for pmid in withdrawn)
    gone = gone and f"<DeleteCitation>{gone}</DeleteCitation>"
    return f"<PubmedArticleSet>{articles}{gone}</PubmedArticleSet>"


def one_index(sources, **options):
    settings = {
        name: options.pop(name) for name in [*SETTINGS, "default_fields"] if name in options
    }
    index = salton.Index.temporary(**settings)
    return index, index.sync(sources, **options)


def answer(results):
    """Scores are compared bit for bit."""
    return results.ids, results.scores.tobytes(), results.total


def kill_a_worker_in(module, name, marker, times=1):
    """Run in a worker. The first calls on any worker do their work, and then the process dies."""
    owner = import_module(module)
    original = getattr(owner, name)

    def dying(*args):
        result = original(*args)
        for number in range(times):
            try:
                (marker / str(number)).touch(exist_ok=False)
            except FileExistsError:
                continue
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return result

    _originals.append((owner, name, original))
    setattr(owner, name, dying)


def spare_workers():
    while _originals:
        setattr(*_originals.pop())


def open_shards():
    return sorted(import_module("salton.distributed.shard")._open)
