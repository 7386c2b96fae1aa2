"""Operations on the low halves of a list's documents, which ascend within a window."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir

from salton.jit.bits import LANES
from salton.jit.lane_code import (
    BYTES,
    SHUFFLED,
    SUMS,
    each_bit,
    everywhere,
    flags_of,
    item_at,
    join,
    scaled,
    scaled_byte,
    shuffle,
    split,
)
from salton.jit.lanes import FULL
from salton.jit.operations import INT32, WORD, Code, operation
from salton.jit.spans import U8, U16, U32

RUN_LANES = 32


def _look_up(code: Code, table: Any, places: Any) -> Any:
    """64 bytes from a table of up to 128, with AVX2."""
    builder, halves = code.builder, []
    for own in split(code, places, 32):
        groups = (join(code, group, group) for group in split(code, table, SHUFFLED))
        parts = [code.call("llvm.x86.avx2.pshuf.b", own.type, group, own) for group in groups]
        bit = SHUFFLED
        while len(parts) > 1:
            masked = builder.and_(own, everywhere(own.type, bit))
            is_later = builder.icmp_unsigned("!=", masked, own.type(None))
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts, bit = [builder.select(is_later, late, early) for early, late in pairs], 2 * bit
        halves += parts
    return join(code, *halves)


def _in_open_words(code: Code, halves: Any) -> Any:
    builder, flags = code.builder, code.load(code.vector(7, WORD(0), LANES))
    table = builder.bitcast(flags, ir.VectorType(BYTES.element, 2 * LANES))
    places, bits = (
        builder.trunc(builder.lshr(halves, everywhere(SUMS, shift)), BYTES) for shift in (9, 6)
    )
    powers = ir.VectorType(BYTES.element, SHUFFLED)([1 << bit % 8 for bit in range(SHUFFLED)])
    wanted = _look_up(code, powers, builder.and_(bits, everywhere(BYTES, 7)))
    both = builder.and_(_look_up(code, table, places), wanted)
    return builder.bitcast(builder.icmp_unsigned("!=", both, BYTES(None)), WORD)


def _cell_of(code: Code, half: Any, entry: Callable[[int, Any], Any]) -> tuple[Any, Any]:
    """Whether its word is open, and its cell: for one half or a vector. `entry` reads the table."""
    builder, kind = code.builder, half.type
    lanes = getattr(kind, "count", 0)

    def number(value: int) -> Any:
        return everywhere(kind, value) if lanes else kind(value)

    group, word = builder.lshr(half, number(10)), builder.lshr(half, number(6))
    onward = builder.lshr(entry(0, group), builder.and_(word, number(15)))
    count = code.call(f"llvm.ctpop.{f'v{lanes}' if lanes else ''}i16", kind, onward)
    slot = builder.sub(entry(LANES, group), count)
    cell = builder.or_(builder.shl(slot, number(6)), builder.and_(half, number(63)))
    return builder.icmp_unsigned("!=", builder.and_(onward, number(1)), number(0)), cell


def _pick_one_by_one(code: Code) -> Any:
    builder, (_, count, _, start, *_, mask) = code.builder, code.args

    def entry(first: int, group: Any) -> Any:
        return code.load(item_at(code, 7, builder.add(builder.zext(group, WORD), WORD(first))))

    def cell_at(lane: Any) -> tuple[Any, Any]:
        return _cell_of(code, code.load(item_at(code, 2, builder.add(start, lane))), entry)

    if code.has("avx2"):
        picked = _in_open_words(code, code.load(code.vector(2, 3, LANES)))
    else:
        flags = (builder.zext(cell_at(WORD(lane))[0], WORD) for lane in range(LANES))
        picked = reduce(builder.or_, map(builder.shl, flags, map(WORD, range(LANES))))
    picked = builder.and_(picked, mask)
    with each_bit(code, picked, count) as (lane, place):
        builder.store(cell_at(lane)[1], item_at(code, 0, place), 1)
        builder.store(scaled_byte(code, 6, builder.add(start, lane)), item_at(code, 8, place), 1)
    return builder.add(count, builder.ctpop(picked))


def _pick_open(code: Code) -> Any:
    if not code.has("avx512vbmi2"):
        return _pick_one_by_one(code)
    builder, count, width = code.builder, code.args[1], LANES // 2

    def entry(first: int, group: Any) -> Any:
        low, high = split(code, code.load(code.vector(7, WORD(first), LANES)), width)
        return code.call("llvm.x86.avx512.vpermi2var.hi.512", low.type, low, group, high)

    halves = code.load(code.vector(2, 3, LANES))
    amounts = scaled(code, code.load(code.vector(6, 3, LANES)))
    vectors = halves, amounts, flags_of(code, code.args[9])
    for half, amount, allowed in zip(*(split(code, each, width) for each in vectors), strict=True):
        is_open, cell = _cell_of(code, half, entry)
        flags = builder.and_(is_open, allowed)
        for span, values in (0, cell), (8, amount):
            name = "llvm.x86.avx512.mask.compress.v32i16"
            kept = code.call(name, values.type, values, values, flags)
            builder.store(kept, code.vector(span, count, width), 1)
        count = builder.add(count, builder.ctpop(builder.zext(builder.bitcast(flags, INT32), WORD)))
    return count


def _run_peaks(code: Code) -> Any:
    builder, kind = code.builder, ir.VectorType(INT32, RUN_LANES)

    def clusters_from(start: Any) -> Any:
        halves = builder.zext(code.load(code.vector(2, start, RUN_LANES)), kind)
        return builder.lshr(halves, code.splat(4, halves))

    clusters, following = map(clusters_from, (code.args[3], builder.add(code.args[3], WORD(1))))
    keys = builder.shl(builder.add(clusters, code.splat(5, clusters)), everywhere(kind, 8))
    keys = builder.or_(keys, builder.zext(code.load(code.vector(1, 3, RUN_LANES)), kind))
    name = f"llvm.umax.v{RUN_LANES}i32"
    for step in (1, 2, 4, 8, 16):
        earlier = shuffle(code, kind(None), keys, range(RUN_LANES - step, 2 * RUN_LANES - step))
        keys = code.call(name, kind, keys, earlier)
    keys = code.call(name, kind, keys, code.splat(6, keys))
    builder.store(keys, code.vector(0, 3, RUN_LANES), 1)
    ends = builder.bitcast(builder.icmp_unsigned("!=", clusters, following), INT32)
    return builder.zext(ends, WORD)


@operation(_pick_open)
def pick_open(
    cells: U16,
    count: int,
    halves: U16,
    start: int,
    factor: int,
    lift: int,
    values: U8,
    table: U16,
    amounts: U16,
    mask: int,
) -> int:
    """Of 64 halves, append those of `mask` whose words are open. It may write 64 items.

    Each gives its cell, and (value * factor >> 8) + lift. Open words have ascending slots of 64
    cells. For each group of 16 words, `table` has a bit for each open one and, 64 items further,
    the slot after its last. Returns the new count.
    """
    for lane in range(LANES):
        half = halves[start + lane]
        onward = table[half >> 10] >> (half >> 6 & 15)
        if onward & mask >> lane & 1:
            slot = table[LANES + (half >> 10)] - onward.bit_count()
            cells[count] = (slot << 6 | half & 63) & FULL
            amounts[count], count = (values[start + lane] * factor >> 8) + lift, count + 1
    return count


@operation(_run_peaks)
def run_peaks(
    peaks: U32, values: U8, halves: U16, start: int, bits: int, first: int, peak: int
) -> int:
    """For RUN_LANES halves, write the highest so far of `peak` and each cluster << 8 | value.

    A cluster is `first` + (half >> bits). Returns a bit for each half that is the last of one.
    """
    ends = 0
    for place in range(start, start + RUN_LANES):
        cluster = halves[place] >> bits
        peaks[place] = peak = max(peak, first + cluster << 8 | values[place])
        ends |= (cluster != halves[place + 1] >> bits) << place - start
    return ends
