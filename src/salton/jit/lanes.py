"""Operations on 64 lanes of 16 bits. Sums stop at FULL instead of overflowing."""

from typing import Any

from llvmlite import ir

from salton.jit.bits import LANES
from salton.jit.lane_code import (
    BYTES,
    FLAGS,
    SHUFFLED,
    SUMS,
    each_bit,
    flags_of,
    item_at,
    join,
    scaled,
    scaled_byte,
    shuffle,
    split,
)
from salton.jit.operations import INT32, WORD, Code, operation
from salton.jit.spans import I64, U8, U16, U32, Span

FULL = 0xFFFF
KEYS_COMPARED = 32


def _raise_sums(code: Code, flags: Any, amounts: Any) -> None:
    pointer, amounts = code.vector(0, 1, LANES), code.builder.select(flags, amounts, SUMS(None))
    raised = code.call("llvm.uadd.sat.v64i16", SUMS, code.load(pointer), amounts)
    code.builder.store(raised, pointer, 1)


def _raise_by_bytes(code: Code, flags: Any, values: Any) -> None:
    _raise_sums(code, flags, scaled(code, values))


def _add_row(code: Code) -> None:
    values = code.load(code.vector(2, 3, LANES))
    _raise_by_bytes(code, code.builder.icmp_unsigned("!=", values, BYTES(None)), values)


def _spread_by_shuffles(code: Code, flags: Any) -> Any:
    """Within each group, a running count of the flags says which byte a lane takes."""
    builder, counts = code.builder, code.builder.sext(flags, BYTES)
    for step in (1, 2, 4, 8):
        earlier = (lane - step if lane % SHUFFLED >= step else LANES for lane in range(LANES))
        counts = builder.add(counts, shuffle(code, counts, BYTES(None), earlier))
    places, groups, halves = builder.not_(counts), [], []
    for lane in range(0, LANES, SHUFFLED):
        before = builder.ctpop(builder.and_(code.args[6], WORD((1 << lane) - 1)))
        groups.append(code.load(code.vector(2, builder.add(code.args[3], before), SHUFFLED)))
    for half in range(2):
        values = join(code, groups[2 * half], groups[2 * half + 1])
        own = shuffle(code, places, places, range(32 * half, 32 * half + 32))
        halves.append(code.call("llvm.x86.avx2.pshuf.b", values.type, values, own))
    return join(code, *halves)


def _raise_one(code: Code, index: Any, amount: Any) -> None:
    pointer = item_at(code, 0, index)
    raised = code.call("llvm.uadd.sat.i16", amount.type, code.load(pointer), amount)
    code.builder.store(raised, pointer, 1)


def _add_at(code: Code) -> None:
    _raise_one(code, code.args[1], code.builder.trunc(code.args[2], SUMS.element))


def _add_one_by_one(code: Code) -> None:
    _, start, _, first, _, _, mask = code.args
    with each_bit(code, mask, first) as (lane, place):
        _raise_one(code, code.builder.add(start, lane), scaled_byte(code, 2, place))


def _list_lanes(code: Code) -> Any:
    """For `list_lanes`, and with three more arguments for `list_sums`."""
    builder, (_, count, mask, first, *others) = code.builder, code.args
    found = builder.ctpop(mask)
    if not code.has("avx512vbmi2"):
        with each_bit(code, mask, count) as (lane, place):
            item = builder.trunc(builder.add(first, lane), INT32)
            builder.store(item, item_at(code, 0, place), 1)
            if others:
                own = code.load(item_at(code, 5, builder.add(others[2], lane)))
                builder.store(own, item_at(code, 4, place), 1)
        return builder.add(count, found)
    every, flags = BYTES(list(range(LANES))), builder.bitcast(mask, FLAGS)
    lanes = code.call("llvm.x86.avx512.mask.compress.v64i8", BYTES, every, every, flags)

    def store(start: int) -> None:
        place = builder.add(count, WORD(start))
        part = builder.zext(split(code, lanes, 16)[start // 16], ir.VectorType(INT32, 16))
        builder.store(builder.add(part, code.splat(3, part)), code.vector(0, place, 16), 1)
        if others and start % 32 == 0:
            low, high = split(code, code.load(code.vector(5, 6, LANES)), 32)
            places = builder.zext(split(code, lanes, 32)[start // 32], low.type)
            sums = code.call("llvm.x86.avx512.vpermi2var.hi.512", low.type, low, places, high)
            builder.store(sums, code.vector(4, place, 32), 1)

    store(0)
    with builder.if_then(builder.icmp_unsigned(">", found, WORD(16)), likely=False):
        for start in (16, 32, 48):
            store(start)
    return builder.add(count, found)


def _add_spread(code: Code) -> None:
    flags = flags_of(code, code.args[6])
    if code.has("avx512vbmi2"):
        packed = code.load(code.vector(2, 3, LANES))
        name = "llvm.x86.avx512.mask.expand.v64i8"
        # Zeroing the other lanes would make AMD's processors wait for the previous result.
        _raise_by_bytes(code, flags, code.call(name, BYTES, packed, packed, flags))
    elif code.has("avx2"):
        _raise_by_bytes(code, flags, _spread_by_shuffles(code, flags))
    else:
        _add_one_by_one(code)


def _add_alike(code: Code) -> None:
    _raise_sums(code, flags_of(code, code.args[2]), code.splat(3, SUMS(None)))


def _fill_lanes(code: Code) -> None:
    code.builder.store(code.splat(2, SUMS(None)), code.vector(0, 1, LANES), 1)


def _equal_to(code: Code) -> Any:
    values = code.load(code.vector(0, 1, LANES))
    flags = code.builder.icmp_unsigned("==", values, code.splat(2, values))
    return code.builder.bitcast(flags, WORD)


def _count_below(code: Code) -> Any:
    builder, keys = code.builder, code.load(code.vector(0, 1, KEYS_COMPARED))
    flags = builder.icmp_signed("<", keys, code.splat(2, keys))
    return builder.ctpop(builder.zext(builder.bitcast(flags, ir.IntType(KEYS_COMPARED)), WORD))


@operation(_add_row)
def add_row(sums: U16, start: int, row: U8, first: int, factor: int, lift: int) -> None:
    """Add (byte * factor >> 8) + lift for each byte but 0. `factor + lift` is at most FULL."""
    for lane in range(LANES):
        if byte := row[first + lane]:
            sums[start + lane] = min(sums[start + lane] + (byte * factor >> 8) + lift, FULL)


@operation(_add_spread)
def add_spread(
    sums: U16, start: int, packed: U8, first: int, factor: int, lift: int, mask: int
) -> None:
    """Like `add_row`, where only the lanes of `mask` have a byte. It may read 64 bytes."""
    lanes = [lane for lane in range(LANES) if mask >> lane & 1]
    for place, lane in enumerate(lanes, first):
        sums[start + lane] = min(sums[start + lane] + (packed[place] * factor >> 8) + lift, FULL)


@operation(lambda code: WORD(int(code.has("avx512vbmi2"))))
def is_spreading_cheap() -> int:
    """Whether `add_spread` costs little more than avoiding it. Only time may depend on this."""
    return 1


@operation(_add_at)
def add_at(sums: U16, index: int, amount: int) -> None:
    """`amount` is at most FULL."""
    sums[index] = min(sums[index] + amount, FULL)


@operation(_add_alike)
def add_alike(sums: U16, start: int, mask: int, amount: int) -> None:
    for lane in range(LANES):
        sums[start + lane] = min(sums[start + lane] + amount * (mask >> lane & 1), FULL)


@operation(_fill_lanes)
def fill_lanes(sums: U16, start: int, value: int) -> None:
    for lane in range(LANES):
        sums[start + lane] = value


@operation(_equal_to)
def equal_to(values: Span[int], start: int, value: int) -> int:
    """One bit for each of 64 values from `start`."""
    mask = sum(1 << lane for lane in range(LANES) if values[start + lane] == value)
    return (mask + 2**63) % 2**64 - 2**63


@operation(_list_lanes)
def list_lanes(listed: U32, count: int, mask: int, first: int) -> int:
    """Append `first` + each lane of `mask`, and return the new count. It may write 64 items."""
    for lane in range(LANES):
        if mask >> lane & 1:
            listed[count], count = first + lane, count + 1
    return count


@operation(_list_lanes)
def list_sums(
    listed: U32, count: int, mask: int, first: int, kept: U16, sums: U16, start: int
) -> int:
    """Like `list_lanes`, and append those lanes of the sums from `start` to `kept`."""
    for lane in range(LANES):
        if mask >> lane & 1:
            listed[count], kept[count], count = first + lane, sums[start + lane], count + 1
    return count


@operation(_count_below)
def count_below(keys: I64, start: int, key: int) -> int:
    """Among KEYS_COMPARED keys from `start`."""
    return sum(keys[start + place] < key for place in range(KEYS_COMPARED))
