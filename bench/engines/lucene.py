"""Lucene 10, timed inside a warmed JVM, so that crossing from Python costs it nothing.

It needs a JDK of version 21 or later in .cache/jdk, and in .cache/lucene a jar that holds Lucene;
docs/benchmarks.md says where to get them. It is given its terms ready analysed, and its query cache
is off. The jar has no highlighter, so there are no snippets.
"""

import subprocess
from functools import partial
from pathlib import Path

from bench.corpus import Corpus
from bench.engines import Engine, Hits, Way
from bench.files import CACHE, cached, fingerprint, progress
from bench.terms import query_stems
from bench.workload import Cell, Query

SOURCE = Path(__file__).with_name("Lucene.java")
JDK, JARS = CACHE / "jdk" / "bin", CACHE / "lucene"
JVM_OPTIONS = (
    "--add-modules=jdk.incubator.vector",
    "--enable-native-access=ALL-UNNAMED",
    "-XX:+UseParallelGC",
    "-Xbatch",  # Searching waits for the compiler, so a busy machine cannot leave it cold.
    # Fresh pages cost several times a search, so the young objects keep to pages in use.
    "-XX:+AlwaysPreTouch",
    "-Xmn128m",
    "-Xms2g",
    "-Xmx6g",
)
# Seconds of searching, for the compiler: in the first cell, for a new kind of query, and otherwise.
FIRST_WARMING, NEW_WARMING, WARMING = 3.0, 1.0, 0.3
# Shorter requests would spend most of their time in the pipe.
_WARMING_REQUEST = 0.05
_KINDS = ("search", "match", "count", "documents")


def is_installed() -> bool:
    return (JDK / "java").exists() and any(JARS.glob("*.jar"))


def _command(*arguments: object) -> list[str]:
    jars = ":".join(map(str, sorted(JARS.glob("*.jar"))))

    def compile_into(folder: Path) -> None:
        subprocess.run([JDK / "javac", "-proc:none", "-cp", jars, "-d", folder, SOURCE], check=True)

    classes = cached(JARS / f"classes-{fingerprint(SOURCE.read_text())}", compile_into)
    java = [JDK / "java", *JVM_OPTIONS, "-cp", f"{classes}:{jars}", "Lucene"]
    return list(map(str, [*java, *arguments]))


def _build(corpus: Corpus, folder: Path) -> None:
    corpus.stems(), corpus.words()  # These write the files.
    terms = (corpus.peers_folder / name for name in ("stems.txt", "words.txt"))
    subprocess.run(_command("build", folder, *terms, corpus.path), check=True)


def _written(cell: Cell, query: Query) -> str:
    if not query.trees:
        return " ".join(["stems", "OR", *query_stems(query.text, cell.stopwords)])
    operator, words = query.trees[0]
    return " ".join(["words", operator, *words])


class _Server:
    """The JVM. It ends when this process does, as its input closes."""

    def __init__(self, corpus: Corpus, folder: Path) -> None:
        self.ids, self.warmed = corpus.ids, set()
        command, pipe = _command("serve", folder, corpus.folder / "ids.txt"), subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8")
        progress(f"Lucene {self.process.stdout.readline().strip()}")

    def ways(self, cell: Cell) -> list[Way]:
        if cell.kind not in _KINDS:
            return []
        self._send("open")
        self._warm(cell)
        return [Way("JVM", partial(self._answer, cell), self_timed=partial(self._seconds, cell))]

    def _warm(self, cell: Cell) -> None:
        shape = cell.kind, cell.k, *(tree.operator for tree in cell.trial[0].trees)
        left = WARMING if shape in self.warmed else NEW_WARMING if self.warmed else FIRST_WARMING
        self.warmed.add(shape)
        written = [_written(cell, query) for query in cell.trial]
        while left > 0:
            spent = sum(map(int, self._send("processor", cell.kind, cell.k, *written))) / 1e9
            left -= spent
            if spent < _WARMING_REQUEST:
                written *= 2

    def _seconds(self, cell: Cell, queries: list[Query], processor_time: bool) -> list[float]:
        reply = self._ask("processor" if processor_time else "wall", cell, queries)
        return [int(nanoseconds) / 1e9 for nanoseconds in reply]

    def _answer(self, cell: Cell, query: Query) -> Hits | int:
        reply = self._ask("answer", cell, [query])
        if cell.kind == "count":
            return int(reply[0])
        return Hits([self.ids[int(row)] for row in reply[::2]], list(map(float, reply[1::2])))

    def _ask(self, verb: str, cell: Cell, queries: list[Query]) -> list[str]:
        return self._send(verb, cell.kind, cell.k, *(_written(cell, each) for each in queries))

    def _send(self, *parts: object) -> list[str]:
        print(*parts, sep="\t", file=self.process.stdin, flush=True)
        if not (reply := self.process.stdout.readline()):
            raise SystemExit("Lucene's process ended")
        return reply.split()


def prepare(corpus: Corpus) -> Engine:
    if not is_installed():
        raise SystemExit(f"Lucene needs {JDK / 'java'} and a jar in {JARS}; see docs/benchmarks.md")
    key = fingerprint(*sorted(jar.name for jar in JARS.glob("*.jar")))
    folder = cached(corpus.peers_folder / f"lucene-{key}", partial(_build, corpus))
    return _Server(corpus, folder).ways
