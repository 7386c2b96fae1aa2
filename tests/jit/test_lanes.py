"""Each operation on lanes equals its plain body, at every level of the processor."""

from random import Random

import numpy as np
import pytest

from salton.jit import halves, lanes, loading, store
from salton.jit.kernels import Kernel
from salton.jit.levels import usable_levels
from salton.jit.operations import Operation
from salton.jit.spans import I64, U8, U16, U32


def on_lanes(
    sums: U16,
    row: U8,
    flags: I64,
    listed: U32,
    kept: U16,
    peaks: U32,
    cells: U16,
    amounts: U16,
    start: int,
    mask: int,
    factor: int,
    out: I64,
) -> None:
    out[0] = lanes.equal_to(sums, start, sums[start + 9])
    out[1] = halves.pick_open(cells, 5, sums, start, factor, 3, row, sums[30:], amounts, mask)
    for index in range(out[1], len(cells)):
        cells[index] = amounts[index] = 0
    out[2] = lanes.count_below(flags, start, flags[7])
    out[3] = lanes.list_lanes(listed, start, mask, factor)
    out[5] = lanes.list_sums(listed, out[3], ~mask, factor, kept, sums, start)
    for index in range(out[5], len(listed)):
        listed[index] = kept[index] = 0
    out[4] = halves.run_peaks(peaks, row, sums, start, factor % 10, factor, factor << 8)
    lanes.add_row(sums, start, row, 3, factor, 1 + start)
    lanes.add_spread(sums, start + 1, row, start, factor, 2, mask)
    out[6] = 0 <= lanes.is_spreading_cheap() <= 1
    lanes.add_at(sums, 80, factor)
    lanes.add_alike(sums, 2, ~mask, factor >> 3)
    lanes.fill_lanes(sums, 90 + start, factor)


def arguments(random):
    top = random.choice([4, 2**10, 2**16])
    sparse = random.getrandbits(63) & random.getrandbits(63) & random.getrandbits(63)
    return [
        np.array(random.choices(range(top), k=170), np.uint16),
        np.array(random.choices([0, 255, *range(0, 256, 7)], k=90), np.uint8),
        np.array([random.getrandbits(64) - 2**63 for _ in range(50)], np.int64),
        np.zeros(150, np.uint32),
        np.zeros(150, np.uint16),
        np.zeros(48, np.uint32),
        np.zeros(69, np.uint16),
        np.zeros(69, np.uint16),
        random.randint(0, 16),
        random.choice([0, -1, -(2**63), sparse, random.getrandbits(64) - 2**63]),
        random.choice([0, 2, 300, random.randrange(65_000)]),
        np.zeros(7, np.int64),
    ]


def plain(values):
    return [each.tolist() if isinstance(each, np.ndarray) else each for each in values]


@pytest.mark.parametrize("level", usable_levels(), ids=lambda level: level.name)
def test_operations_equal_their_plain_bodies(level):
    entry, random = Kernel(on_lanes), Random(0)
    kernel = loading.link(entry, store.cached(entry, [level])[0])
    for _ in range(300):
        given = arguments(random)
        on_lanes(*(expected := plain(given)))
        kernel(*given)
        assert plain(given) == expected


def test_every_operation_is_held_to_its_body():
    members = vars(lanes) | vars(halves)
    own = {name for name, value in members.items() if isinstance(value, Operation)}
    assert own and own <= set(on_lanes.__code__.co_names)
