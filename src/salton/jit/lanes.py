"""Operations on 64 lanes of 16 bits. Sums stop at FULL instead of overflowing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

from llvmlite import ir

from salton.jit.bits import LANES
from salton.jit.operations import INT32, WORD, Code, operation
from salton.jit.spans import I64, U8, U16, U32, Span

FULL = 0xFFFF
KEYS_COMPARED = RUN_LANES = 32
_FLAGS = ir.VectorType(ir.IntType(1), LANES)
_BYTES, _SUMS, _WIDE = (ir.VectorType(ir.IntType(bits), LANES) for bits in (8, 16, 32))
_SHUFFLED = 16  # AVX2 shuffles bytes only within groups of this many.


def _everywhere(kind: Any, value: int) -> Any:
    return kind([value] * kind.count)


def _shuffle(code: Code, first: Any, second: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return code.builder.shuffle_vector(first, second, ir.VectorType(INT32, len(lanes))(lanes))


def _join(code: Code, first: Any, second: Any) -> Any:
    return _shuffle(code, first, second, range(2 * first.type.count))


def _flags_of(code: Code, mask: Any) -> Any:
    builder = code.builder
    if code.has("avx512bw"):
        return builder.bitcast(mask, _FLAGS)
    # Without mask registers, LLVM would move the bits into their lanes one by one.
    eight = builder.bitcast(mask, ir.VectorType(_BYTES.element, 8))
    bits = _BYTES([1 << lane % 8 for lane in range(LANES)])
    copies = _shuffle(code, eight, eight, (lane // 8 for lane in range(LANES)))
    return builder.icmp_unsigned("==", builder.and_(copies, bits), bits)


def _raise_sums(code: Code, flags: Any, amounts: Any) -> None:
    pointer, amounts = code.vector(0, 1, LANES), code.builder.select(flags, amounts, _SUMS(None))
    raised = code.call("llvm.uadd.sat.v64i16", _SUMS, code.load(pointer), amounts)
    code.builder.store(raised, pointer, 1)


def _parts(code: Code, vector: Any, width: int) -> list[Any]:
    starts = range(0, vector.type.count, width)
    return [_shuffle(code, vector, vector, range(start, start + width)) for start in starts]


def _high_products(code: Code, left: Any, right: Any) -> Any:
    builder = code.builder
    if not code.has("avx2"):
        product = builder.mul(builder.zext(left, _WIDE), builder.zext(right, _WIDE))
        return builder.trunc(builder.lshr(product, _everywhere(_WIDE, 16)), _SUMS)
    # In a loop, LLVM would widen the lanes to 32 bits and narrow them again.
    width, name = (32, "avx512.pmulhu.w.512") if code.has("avx512bw") else (16, "avx2.pmulhu.w")
    pairs = zip(_parts(code, left, width), _parts(code, right, width), strict=True)
    parts = [code.call(f"llvm.x86.{name}", pair[0].type, *pair) for pair in pairs]
    while len(parts) > 1:
        parts = [_join(code, *parts[at : at + 2]) for at in range(0, len(parts), 2)]
    return parts[0]


def _scaled(code: Code, values: Any) -> Any:
    """(byte * factor >> 8) + lift, where those are arguments 4 and 5."""
    builder, zeros = code.builder, _SUMS(None)
    if code.has("avx512vbmi"):  # One permutation takes the place of two steps.
        lanes = (place for lane in range(LANES) for place in (LANES, lane))
        high = builder.bitcast(_shuffle(code, values, _BYTES(None), lanes), _SUMS)
    else:
        high = builder.shl(builder.zext(values, _SUMS), _everywhere(_SUMS, 8))
    return builder.add(_high_products(code, high, code.splat(4, zeros)), code.splat(5, zeros))


def _scaled_byte(code: Code, span: int, index: Any) -> Any:
    builder, (factor, lift) = code.builder, code.args[4:6]
    byte = builder.zext(code.load(_item(code, span, index)), WORD)
    amount = builder.add(builder.lshr(builder.mul(byte, factor), WORD(8)), lift)
    return builder.trunc(amount, _SUMS.element)


def _raise_by_bytes(code: Code, flags: Any, values: Any) -> None:
    _raise_sums(code, flags, _scaled(code, values))


def _add_row(code: Code) -> None:
    values = code.load(code.vector(2, 3, LANES))
    _raise_by_bytes(code, code.builder.icmp_unsigned("!=", values, _BYTES(None)), values)


def _spread_by_shuffles(code: Code, flags: Any) -> Any:
    """Within each group, a running count of the flags says which byte a lane takes."""
    builder, counts = code.builder, code.builder.sext(flags, _BYTES)
    for step in (1, 2, 4, 8):
        earlier = (lane - step if lane % _SHUFFLED >= step else LANES for lane in range(LANES))
        counts = builder.add(counts, _shuffle(code, counts, _BYTES(None), earlier))
    places, groups, halves = builder.not_(counts), [], []
    for lane in range(0, LANES, _SHUFFLED):
        before = builder.ctpop(builder.and_(code.args[6], WORD((1 << lane) - 1)))
        groups.append(code.load(code.vector(2, builder.add(code.args[3], before), _SHUFFLED)))
    for half in range(2):
        values = _join(code, groups[2 * half], groups[2 * half + 1])
        own = _shuffle(code, places, places, range(32 * half, 32 * half + 32))
        halves.append(code.call("llvm.x86.avx2.pshuf.b", values.type, values, own))
    return _join(code, *halves)


@contextmanager
def _each_bit(code: Code, mask: Any, first: Any) -> Iterator[tuple[Any, Any]]:
    """Generate a loop over the set bits. It gives each one's lane, and a count from `first`."""
    builder = code.builder
    with builder.if_then(builder.icmp_unsigned("!=", mask, WORD(0))):
        before, loop = builder.block, builder.append_basic_block()
        builder.branch(loop)
        builder.position_at_end(loop)
        left, place = builder.phi(WORD), builder.phi(WORD)
        yield builder.cttz(left, ir.IntType(1)(1)), place
        rest = builder.and_(left, builder.sub(left, WORD(1)))
        for phi, initial, later in (left, mask, rest), (place, first, builder.add(place, WORD(1))):
            phi.add_incoming(initial, before)
            phi.add_incoming(later, builder.block)
        after = builder.append_basic_block()
        builder.cbranch(builder.icmp_unsigned("!=", rest, WORD(0)), loop, after)
        builder.position_at_end(after)


def _item(code: Code, span: int, index: Any) -> Any:
    pointer = code.vector(span, index, 1)
    return code.builder.bitcast(pointer, pointer.type.pointee.element.as_pointer())


def _add_one_by_one(code: Code) -> None:
    builder, (_, start, _, first, _, _, mask) = code.builder, code.args
    with _each_bit(code, mask, first) as (lane, place):
        pointer, amount = _item(code, 0, builder.add(start, lane)), _scaled_byte(code, 2, place)
        raised = code.call("llvm.uadd.sat.i16", amount.type, code.load(pointer), amount)
        builder.store(raised, pointer, 1)


def _list_lanes(code: Code) -> Any:
    builder, (_, count, mask, first) = code.builder, code.args
    found = builder.ctpop(mask)
    if not code.has("avx512vbmi2"):
        with _each_bit(code, mask, count) as (lane, place):
            builder.store(builder.trunc(builder.add(first, lane), INT32), _item(code, 0, place), 1)
        return builder.add(count, found)
    every, flags = _BYTES(list(range(LANES))), builder.bitcast(mask, _FLAGS)
    lanes = code.call("llvm.x86.avx512.mask.compress.v64i8", _BYTES, every, every, flags)

    def store(start: int) -> None:
        part = _shuffle(code, lanes, lanes, range(start, start + 16))
        part = builder.zext(part, ir.VectorType(INT32, 16))
        pointer = code.vector(0, builder.add(count, WORD(start)), 16)
        builder.store(builder.add(part, code.splat(3, part)), pointer, 1)

    store(0)
    with builder.if_then(builder.icmp_unsigned(">", found, WORD(16)), likely=False):
        for start in (16, 32, 48):
            store(start)
    return builder.add(count, found)


def _look_up(code: Code, table: Any, places: Any) -> Any:
    """64 bytes from a table of up to 128, with AVX2."""
    builder, halves = code.builder, []
    for own in _parts(code, places, 32):
        groups = (_join(code, group, group) for group in _parts(code, table, _SHUFFLED))
        parts = [code.call("llvm.x86.avx2.pshuf.b", own.type, group, own) for group in groups]
        bit = _SHUFFLED
        while len(parts) > 1:
            masked = builder.and_(own, _everywhere(own.type, bit))
            is_later = builder.icmp_unsigned("!=", masked, own.type(None))
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts, bit = [builder.select(is_later, late, early) for early, late in pairs], 2 * bit
        halves += parts
    return _join(code, *halves)


def _in_open_words(code: Code, halves: Any) -> Any:
    builder, flags = code.builder, code.load(code.vector(7, WORD(0), LANES))
    table = builder.bitcast(flags, ir.VectorType(_BYTES.element, 2 * LANES))
    places, bits = (
        builder.trunc(builder.lshr(halves, _everywhere(_SUMS, shift)), _BYTES) for shift in (9, 6)
    )
    powers = ir.VectorType(_BYTES.element, _SHUFFLED)([1 << bit % 8 for bit in range(_SHUFFLED)])
    wanted = _look_up(code, powers, builder.and_(bits, _everywhere(_BYTES, 7)))
    both = builder.and_(_look_up(code, table, places), wanted)
    return builder.bitcast(builder.icmp_unsigned("!=", both, _BYTES(None)), WORD)


def _cell_of(code: Code, half: Any, entry: Callable[[int, Any], Any]) -> tuple[Any, Any]:
    """Whether its word is open, and its cell: for one half or a vector. `entry` reads the table."""
    builder, kind = code.builder, half.type
    lanes = getattr(kind, "count", 0)

    def number(value: int) -> Any:
        return _everywhere(kind, value) if lanes else kind(value)

    group, word = builder.lshr(half, number(10)), builder.lshr(half, number(6))
    onward = builder.lshr(entry(0, group), builder.and_(word, number(15)))
    count = code.call(f"llvm.ctpop.{f'v{lanes}' if lanes else ''}i16", kind, onward)
    slot = builder.sub(entry(LANES, group), count)
    cell = builder.or_(builder.shl(slot, number(6)), builder.and_(half, number(63)))
    return builder.icmp_unsigned("!=", builder.and_(onward, number(1)), number(0)), cell


def _pick_one_by_one(code: Code) -> Any:
    builder, (_, count, _, start, *_, mask) = code.builder, code.args

    def entry(first: int, group: Any) -> Any:
        return code.load(_item(code, 7, builder.add(builder.zext(group, WORD), WORD(first))))

    def cell_at(lane: Any) -> tuple[Any, Any]:
        return _cell_of(code, code.load(_item(code, 2, builder.add(start, lane))), entry)

    if code.has("avx2"):
        picked = _in_open_words(code, code.load(code.vector(2, 3, LANES)))
    else:
        flags = (builder.zext(cell_at(WORD(lane))[0], WORD) for lane in range(LANES))
        picked = reduce(builder.or_, map(builder.shl, flags, map(WORD, range(LANES))))
    picked = builder.and_(picked, mask)
    with _each_bit(code, picked, count) as (lane, place):
        builder.store(cell_at(lane)[1], _item(code, 0, place), 1)
        builder.store(_scaled_byte(code, 6, builder.add(start, lane)), _item(code, 8, place), 1)
    return builder.add(count, builder.ctpop(picked))


def _pick_open(code: Code) -> Any:
    if not code.has("avx512vbmi2"):
        return _pick_one_by_one(code)
    builder, count, width = code.builder, code.args[1], LANES // 2

    def entry(first: int, group: Any) -> Any:
        low, high = _parts(code, code.load(code.vector(7, WORD(first), LANES)), width)
        return code.call("llvm.x86.avx512.vpermi2var.hi.512", low.type, low, group, high)

    halves = code.load(code.vector(2, 3, LANES))
    amounts = _scaled(code, code.load(code.vector(6, 3, LANES)))
    vectors = halves, amounts, _flags_of(code, code.args[9])
    for half, amount, allowed in zip(*(_parts(code, each, width) for each in vectors), strict=True):
        is_open, cell = _cell_of(code, half, entry)
        flags = builder.and_(is_open, allowed)
        for span, values in (0, cell), (8, amount):
            name = "llvm.x86.avx512.mask.compress.v32i16"
            kept = code.call(name, values.type, values, values, flags)
            builder.store(kept, code.vector(span, count, width), 1)
        count = builder.add(count, builder.ctpop(builder.zext(builder.bitcast(flags, INT32), WORD)))
    return count


def _add_spread(code: Code) -> None:
    flags = _flags_of(code, code.args[6])
    if code.has("avx512vbmi2"):
        packed = code.load(code.vector(2, 3, LANES))
        name = "llvm.x86.avx512.mask.expand.v64i8"
        # Zeroing the other lanes would make AMD's processors wait for the previous result.
        _raise_by_bytes(code, flags, code.call(name, _BYTES, packed, packed, flags))
    elif code.has("avx2"):
        _raise_by_bytes(code, flags, _spread_by_shuffles(code, flags))
    else:
        _add_one_by_one(code)


def _add_alike(code: Code) -> None:
    _raise_sums(code, _flags_of(code, code.args[2]), code.splat(3, _SUMS(None)))


def _fill_lanes(code: Code) -> None:
    code.builder.store(code.splat(2, _SUMS(None)), code.vector(0, 1, LANES), 1)


def _run_peaks(code: Code) -> Any:
    builder, kind = code.builder, ir.VectorType(INT32, RUN_LANES)

    def clusters_from(start: Any) -> Any:
        halves = builder.zext(code.load(code.vector(2, start, RUN_LANES)), kind)
        return builder.lshr(halves, code.splat(4, halves))

    clusters, following = map(clusters_from, (code.args[3], builder.add(code.args[3], WORD(1))))
    keys = builder.shl(builder.add(clusters, code.splat(5, clusters)), _everywhere(kind, 8))
    keys = builder.or_(keys, builder.zext(code.load(code.vector(1, 3, RUN_LANES)), kind))
    name = f"llvm.umax.v{RUN_LANES}i32"
    for step in (1, 2, 4, 8, 16):
        earlier = _shuffle(code, kind(None), keys, range(RUN_LANES - step, 2 * RUN_LANES - step))
        keys = code.call(name, kind, keys, earlier)
    keys = code.call(name, kind, keys, code.splat(6, keys))
    builder.store(keys, code.vector(0, 3, RUN_LANES), 1)
    ends = builder.bitcast(builder.icmp_unsigned("!=", clusters, following), INT32)
    return builder.zext(ends, WORD)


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


@operation(_add_alike)
def add_alike(sums: U16, start: int, mask: int, amount: int) -> None:
    for lane in range(LANES):
        sums[start + lane] = min(sums[start + lane] + amount * (mask >> lane & 1), FULL)


@operation(_fill_lanes)
def fill_lanes(sums: U16, start: int, value: int) -> None:
    for lane in range(LANES):
        sums[start + lane] = value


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


@operation(_count_below)
def count_below(keys: I64, start: int, key: int) -> int:
    """Among KEYS_COMPARED keys from `start`."""
    return sum(keys[start + place] < key for place in range(KEYS_COMPARED))
