"""What the indexes under `tests/indexes/format-2*` hold.

They were written by running this file with release 0.2.0, and must never be made again.
"""

import random
import shutil
import sys
from pathlib import Path

import numpy as np
import plain_fixture
from format1_fixtures import QUERIES, RARE, THESAURUS, WORDS, write_files

import salton

SETTINGS = {
    "language": "french",
    "default_fields": ["title", "text"],
    "fields": {
        "title": salton.Field("text", 3),
        "code": "keyword",
        "bulk": "stored",
        "look": "vector",
        "place": salton.Field("vector", metric="euclidean"),
    },
}
DELETED = ["d3", "d70", "d401"]
FOLDER = Path("/tmp/exports")  # A ledger has absolute paths.
EXPORTS = {
    "pubmed.nbib": "PMID- 101\nTI  - Fourmis des bois.\nLID - 10.5555/1 [doi]\n\n"
    "PMID- 102\nTI  - Loutres.\n",
    "embase.ris": "TY  - JOUR\nTI  - Fourmis des bois\nDO  - 10.5555/1\nDB  - Embase\nAN  - 7\n"
    "ER  -\nTY  - JOUR\nTI  - Otters\nDB  - Embase\nAN  - 8\nER  -\n",
}


def embed(texts):
    """Counts of letters, which no release of a library can change."""
    return [[1 + text.count(letter) for letter in "aeioumnrst"] for text in texts]


def vector(number):
    generator = random.Random(number)
    return [int(generator.random() * 64) / 8 - 4 for _ in range(16)]


def past_query(number):
    return np.array(vector(1000 + number % 4)) + np.array(vector(2000 + number)) / 50


def document(number):
    return {
        "id": f"d{number}",
        "title": WORDS[number % 7],
        "text": f"{WORDS[number % 5]} où getUserName{number % 3} lot{number % 9} 北京",
        "code": f"AB-{number % 4}",
        "look": [vector(number), vector(number * 5)] if number % 50 == 0 else vector(number),
        "place": [number / 4, float(number % 9)],
        # A long document is stored in another way than a short one.
        "bulk": [f"{number} remplissage " * 700, RARE, None][min(number % 100, 2)],
    }


def live_documents():
    """Apart from those of EXPORTS."""
    documents = {each["id"]: each for each in map(document, range(420))}
    documents["d5"] |= {"title": "remplacé"}
    return {id: each for id, each in documents.items() if id not in DELETED}


def shard_documents():
    return [document(number) | {"bulk": "x"} for number in range(30)]


def write_plain(path):
    index = salton.Index.create(path)
    index.add(plain_fixture.DOCUMENTS[:100])
    index.optimize([f"{word} pot {n}" for n in range(100) for word in ("tea", "coffee", "milk")])
    index.add(plain_fixture.DOCUMENTS[100:])
    index.delete([plain_fixture.DELETED])
    index.set_thesaurus([{"term": "tea", "synonyms": ["chai"]}])


def write_full(path):
    index = salton.Index.create(path, embed=embed, **SETTINGS)
    index.add(map(document, range(400)))
    index.optimize(QUERIES)
    learned = index.optimize(np.array([past_query(n) for n in range(100)]), field="look")
    assert learned.vectors["look"].queries_learned
    index.add(map(document, range(400, 420)))
    index.update([{"id": "d5", "title": "remplacé"}])
    FOLDER.mkdir()
    for name, text in EXPORTS.items():
        (FOLDER / name).write_text(text)
    index.sync([FOLDER / name for name in EXPORTS])
    index.decide("pubmed:102", "embase:8", True)
    index.dedupe(merge=True)
    index.delete(DELETED)
    index.set_thesaurus(THESAURUS)


def write_shards(path):
    from salton.distributed import ShardedIndex

    write_files(FOLDER / "shards", {"all.jsonl": shard_documents()})
    with ShardedIndex.build(path, FOLDER / "shards", shards=3, **SETTINGS) as index:
        index.delete(["d3"])
        index.set_thesaurus(THESAURUS)


if __name__ == "__main__":
    write_plain(Path(sys.argv[1], "format-2"))
    write_full(Path(sys.argv[1], "format-2-full"))
    write_shards(Path(sys.argv[1], "format-2-shards"))
    shutil.rmtree(FOLDER)
    for lock in Path(sys.argv[1]).rglob("*.lock"):
        lock.unlink()
