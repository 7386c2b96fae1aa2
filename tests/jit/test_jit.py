"""The kernels' toolkit, held to plain Python."""

import sys
from random import Random

import numpy as np
import pytest

from salton import QueryError, SaltonError, limits
from salton.jit import arrays, bits, loading, store
from salton.jit.arena import reset, take, with_arena
from salton.jit.kernels import Kernel
from salton.jit.levels import chosen_level, usable_levels
from salton.jit.operations import Operation
from salton.jit.spans import I64, U8, U16, U32, address_of
from salton.segment.checksum import page_digest
from salton.storage.manifest import PAGE

EDGES = [0, 1, -1, 2**63 - 1, -(2**63), 2**32, 0x0102030405060708]


def compiled(function, level=None):
    entry = Kernel(function)
    return loading.link(entry, store.cached(entry, [level or chosen_level()])[0])


def random_word(random):
    return random.choice([*EDGES, *(random.getrandbits(64) - 2**63,) * 7]) >> random.choice([0, 40])


def random_words(random, count):
    return [random_word(random) for _ in range(count)]


def on_words(word: int, places: int, out: I64) -> None:
    out[0], out[1] = bits.count_bits(word), bits.lowest_bit(word)
    out[2], out[3] = bits.shift_right(word, places), bits.swap_bytes(word)
    bits.prefetch(word)


def on_lanes(small: U8, middle: U16, large: U32, start: int, mask: int, out: I64) -> None:
    out[0] = bits.eight_bytes(small, start)
    out[1] = bits.at_least(small, start, small[start + 9])
    out[2] = bits.at_least(middle, start, middle[start + 9])
    out[3] = bits.at_least(large, start, large[start + 9])
    bits.add_where(large, start, mask, middle[0])


def on_lines(left: I64, right: I64, target: I64, start: int, word: int, out: I64) -> None:
    out[0] = bits.count_line(left, start, (word & 0xFF) % 9)
    out[1] = bits.and_line(target, left, right, start, -(word & 1))
    bits.or_line(left, right, start)
    bits.fill_line(right, start, word)


def on_bytes(values: I64, sums: I64, start: int, word: int, out: I64) -> None:
    out[0] = bits.line_within(values, start, values[start + 2], values[start + 5])
    if word:
        out[1] = bits.nth_bit(word, (values[0] & 0xFFFF) % bits.count_bits(word))
    bits.sum_bytes(sums, start, values[1], word)


def byte_arguments(random):
    spans = [np.array(random_words(random, 12), np.int64) for _ in range(2)]
    return [*spans, random.randint(0, 4), random_word(random)]


def word_arguments(random):
    return [random_word(random), random.randrange(64)]


def lane_arguments(random):
    tops = {np.uint8: 2**8, np.uint16: 2**16, np.uint32: 2**32 - 2**16}
    spans = [np.array(random.choices(range(top), k=80), kind) for kind, top in tops.items()]
    return [*spans, random.randint(0, 16), random_word(random)]


def line_arguments(random):
    left = random_words(random, 12)
    right = random.choice([random_words(random, 12), left, [~word for word in left]])
    spans = [np.array(words, np.int64) for words in (left, right, random_words(random, 12))]
    return [*spans, random.randint(0, 4), random_word(random)]


def plain(arguments):
    return [each.tolist() if isinstance(each, np.ndarray) else each for each in arguments]


CALLERS = {
    on_words: word_arguments,
    on_lanes: lane_arguments,
    on_lines: line_arguments,
    on_bytes: byte_arguments,
}


@pytest.mark.parametrize("level", usable_levels(), ids=lambda level: level.name)
@pytest.mark.parametrize("function", CALLERS)
def test_operations_equal_their_plain_bodies(function, level):
    kernel, random = compiled(function, level), Random(0)
    for _ in range(500):
        arguments = [*CALLERS[function](random), np.zeros(4, np.int64)]
        function(*(expected := plain(arguments)))
        kernel(*arguments)
        assert plain(arguments) == expected


def test_every_operation_is_held_to_its_body():
    own = {name for name, value in vars(bits).items() if isinstance(value, Operation)}
    called = {name for function in CALLERS for name in function.__code__.co_names}
    assert own and own <= called


def arrangements():
    random = Random(0)
    for size in [*range(30), 100, 1000, 200_000]:
        rising = np.arange(size)
        yield from (rising, rising[::-1].copy(), rising % 3, np.zeros(size, np.int64))
        yield np.minimum(rising, rising[::-1])
        # No key may be the largest integer: the partition adds 1 to its pivot.
        yield np.array(random_words(random, min(size, 1000)), np.int64).clip(max=2**63 - 2)


def test_sort():
    @compiled
    def sort(arena: I64, keys: I64) -> int:
        reset(arena)
        mark = arena[0]
        arrays.sort(keys, arena)
        return arena[0] - mark

    for keys in arrangements():
        expected = np.sort(keys)
        assert with_arena(sort, keys) == 0
        assert np.array_equal(keys, expected)


def test_select_smallest():
    @compiled
    def select(keys: I64, count: int) -> None:
        arrays.select_smallest(keys, count)

    random = Random(0)
    for given in filter(len, arrangements()):
        expected = np.sort(given)
        for count in (1, random.randint(1, len(given)), len(given)):
            select(keys := given.copy(), count)
            assert keys[count - 1] == expected[count - 1]
            assert np.array_equal(np.r_[np.sort(keys[:count]), np.sort(keys[count:])], expected)


def test_lower_bound():
    @compiled
    def lower_bound(values: U32, start: int, value: int) -> int:
        return arrays.lower_bound(values, start, value)

    random = Random(0)
    for _ in range(2000):
        values = np.sort(random.choices([*range(20), 2**32 - 1], k=random.randrange(40)))
        start, value = random.randint(0, len(values)), random.choice([*range(22), 2**32])
        expected = start + np.searchsorted(values[start:], value)
        assert lower_bound(values.astype(np.uint32), start, value) == expected


@pytest.mark.parametrize("level", usable_levels(), ids=lambda level: level.name)
def test_the_page_digest_is_xxh3(level):
    def digest(page: I64) -> int:
        return page_digest(page)

    kernel, random = compiled(digest, level), Random(0)
    for page in [bytes(PAGE), b"\xff" * PAGE, *map(random.randbytes, [PAGE] * 50)]:
        words = np.frombuffer(page, np.int64)
        assert kernel(words) == page_digest(words)


def test_an_arena_grows_up_to_the_limit(monkeypatch):
    @compiled
    def fill(arena: I64, count: int) -> int:
        reset(arena)
        first, second = take(arena, 3, np.uint8), take(arena, count, np.uint8)
        arrays.fill(first, 1)
        arrays.fill(second, 2)
        return first[2] + second[count - 1] + (address_of(second) & 63)

    assert with_arena(fill, 1) == with_arena(fill, 2**25) == 3
    monkeypatch.setattr(limits, "QUERY_MEMORY", 2**26)
    with pytest.raises(QueryError, match="working memory"):
        with_arena(fill, 2**27)


def test_a_span_is_a_contiguous_buffer_of_its_width():
    @compiled
    def below_first(values: U32) -> int:
        return values[1:][0] - values[0]

    values = np.array([2**32 - 1, 0, 0], np.uint32)
    assert below_first(values) == below_first(values.data.toreadonly()) == 1 - 2**32
    for unfit in (values.astype(np.int64), values[::2], [1, 2]):
        with pytest.raises((TypeError, ValueError)):
            below_first(unfit)


def top_bit_of_product(word: int) -> int:
    return bits.shift_right((word & 255) * 0x2545F4914F6CDD1D, 63)


def top_bit_of_sum(word: int) -> int:
    return bits.shift_right((word & 2**63 - 1) + 16, 63)


def test_integers_wrap_round_even_if_both_operands_are_positive():
    assert [compiled(top_bit_of_sum)(word) for word in (0, 2**63 - 1)] == [0, 1]
    top_bit = compiled(top_bit_of_product)
    assert [top_bit(word) for word in range(9)] == [0, 0, 0, 0, 1, 1, 1, 0, 0]


def test_python_without_the_gil_is_refused(monkeypatch):
    monkeypatch.setattr(sys, "_is_gil_enabled", lambda: False, raising=False)
    with pytest.raises(SaltonError, match="PYTHON_GIL=1"):
        loading.load(Kernel(top_bit_of_sum))
