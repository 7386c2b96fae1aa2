"""Operations on 64 bits or 64 lanes at once, in portable LLVM: each target picks its own SIMD."""

from typing import Any

from llvmlite import ir

from salton.jit.operations import INT32, POINTER, WORD, Code, operation
from salton.jit.spans import I64, U8, U32, Span

LANES = 64
LINE_WORDS = 8
_FLAGS = ir.VectorType(ir.IntType(1), LANES)


def _at_least(code: Code) -> Any:
    values = code.load(code.vector(0, 1, LANES))
    flags = code.builder.icmp_unsigned(">=", values, code.splat(2, values))
    return code.builder.bitcast(flags, WORD)


def _add_where(code: Code) -> None:
    builder, pointer = code.builder, code.vector(0, 1, LANES)
    values = code.load(pointer)
    raised = builder.add(values, code.splat(3, values))
    builder.store(builder.select(builder.bitcast(code.args[2], _FLAGS), raised, values), pointer, 1)


def _fill_line(code: Code) -> None:
    target = code.vector(0, 1, LINE_WORDS)
    code.builder.store(code.splat(2, code.load(target)), target, 1)


def _and_line(code: Code) -> Any:
    left, right = (code.load(code.vector(span, 3, LINE_WORDS)) for span in (1, 2))
    both = code.builder.and_(left, code.builder.xor(right, code.splat(4, right)))
    code.builder.store(both, code.vector(0, 3, LINE_WORDS), 1)
    filled = code.builder.icmp_unsigned("!=", both, both.type(None))
    flags = code.builder.bitcast(filled, ir.IntType(LINE_WORDS))
    return code.builder.zext(code.builder.icmp_unsigned("!=", flags, flags.type(0)), WORD)


def _or_line(code: Code) -> None:
    target = code.vector(0, 2, LINE_WORDS)
    either = code.builder.or_(code.load(target), code.load(code.vector(1, 2, LINE_WORDS)))
    code.builder.store(either, target, 1)


def _count_line(code: Code) -> Any:
    builder, line = code.builder, code.load(code.vector(0, 1, LINE_WORDS))
    before = builder.icmp_signed("<", line.type(list(range(LINE_WORDS))), code.splat(2, line))
    counts = code.call("llvm.ctpop.v8i64", line.type, builder.select(before, line, line.type(None)))
    return code.call("llvm.vector.reduce.add.v8i64", WORD, counts)


def _prefetch(code: Code) -> None:
    address = code.builder.inttoptr(code.args[0], POINTER)
    for_reading, keep_close, data = (INT32(flag) for flag in (0, 3, 1))
    code.call("llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep_close, data)


def _eight_bytes(code: Code) -> Any:
    return code.builder.bitcast(code.load(code.vector(0, 1, 8)), WORD)


def _nth_bit(code: Code) -> Any:
    builder, (word, number) = code.builder, code.args
    if code.has("avx512f"):  # Some processors with only AVX2 take hundreds of cycles for this.
        bit = code.call("llvm.x86.bmi.pdep.64", WORD, builder.shl(WORD(1), number), word)
        return builder.cttz(bit, ir.IntType(1)(0))
    place = WORD(0)
    for step in (32, 16, 8, 4, 2, 1):
        further = builder.add(place, WORD(step))
        before = builder.ctpop(builder.shl(word, builder.sub(WORD(64), further)))
        place = builder.select(builder.icmp_unsigned("<=", before, number), further, place)
    return place


def _line_within(code: Code) -> Any:
    builder, line = code.builder, code.load(code.vector(0, 1, LINE_WORDS))
    above = builder.icmp_signed(">=", line, code.splat(2, line))
    flags = builder.and_(above, builder.icmp_signed("<", line, code.splat(3, line)))
    return builder.zext(builder.bitcast(flags, ir.IntType(LINE_WORDS)), WORD)


def _sum_bytes(code: Code) -> None:
    builder, target = code.builder, code.vector(0, 1, LINE_WORDS)
    octets = builder.bitcast(code.args[3], ir.VectorType(ir.IntType(8), LINE_WORDS))
    sums = builder.zext(octets, ir.VectorType(ir.IntType(16), LINE_WORDS))
    for step in (1, 2, 4):
        earlier = ir.VectorType(INT32, LINE_WORDS)([8 - step + lane for lane in range(LINE_WORDS)])
        sums = builder.add(sums, builder.shuffle_vector(sums.type(None), sums, earlier))
    wide = builder.zext(sums, target.type.pointee)
    builder.store(builder.add(wide, code.splat(2, wide)), target, 1)


def _signed(word: int) -> int:
    return (word + 2**63) % 2**64 - 2**63


@operation(lambda code: code.builder.ctpop(code.args[0]))
def count_bits(word: int) -> int:
    return (int(word) % 2**64).bit_count()


@operation(lambda code: code.builder.cttz(code.args[0], ir.IntType(1)(0)))
def lowest_bit(word: int) -> int:
    return (word & -word).bit_length() - 1 if word else 64


@operation(lambda code: code.builder.lshr(*code.args))
def shift_right(word: int, places: int) -> int:
    """Shift zeros in, where `>>` would copy the sign."""
    return _signed(word % 2**64 >> places)


@operation(lambda code: code.builder.bswap(code.args[0]))
def swap_bytes(word: int) -> int:
    return int.from_bytes(word.to_bytes(8, "big", signed=True), "little", signed=True)


@operation(_eight_bytes)
def eight_bytes(text: U8, start: int) -> int:
    """The little-endian word at any place in `text`."""
    return _signed(sum(int(text[start + place]) << 8 * place for place in range(8)))


@operation(_at_least)
def at_least(values: Span[int], start: int, floor: int) -> int:
    """One bit for each of 64 values from `start`: is it `floor` or more? `floor` must fit them."""
    return _signed(sum(1 << lane for lane in range(LANES) if values[start + lane] >= floor))


@operation(_add_where)
def add_where(values: U32, start: int, mask: int, amount: int) -> None:
    for lane in range(LANES):
        values[start + lane] += amount * (mask >> lane & 1)


@operation(_fill_line)
def fill_line(target: I64, start: int, word: int) -> None:
    for place in range(start, start + LINE_WORDS):
        target[place] = word


@operation(_and_line)
def and_line(target: I64, left: I64, right: I64, start: int, flip: int) -> int:
    """Returns 1 if any bit of the line is left."""
    for place in range(start, start + LINE_WORDS):
        target[place] = left[place] & (right[place] ^ flip)
    return int(any(target[place] for place in range(start, start + LINE_WORDS)))


@operation(_or_line)
def or_line(target: I64, other: I64, start: int) -> None:
    for place in range(start, start + LINE_WORDS):
        target[place] |= other[place]


@operation(_count_line)
def count_line(bits: I64, start: int, words: int) -> int:
    """The set bits in the first `words` of the eight words from `start`."""
    return sum(count_bits(bits[start + place]) for place in range(words))


@operation(_nth_bit)
def nth_bit(word: int, number: int) -> int:
    """The place of the set bit that has `number` others below it. There must be one."""
    return [place for place in range(64) if word >> place & 1][number]


@operation(_line_within)
def line_within(values: I64, start: int, low: int, high: int) -> int:
    """One bit for each of eight values from `start`: is it at least `low`, and below `high`?"""
    return sum(1 << lane for lane in range(LINE_WORDS) if low <= values[start + lane] < high)


@operation(_sum_bytes)
def sum_bytes(target: I64, start: int, total: int, word: int) -> None:
    """Add a word's bytes to `total`, lowest first, and write each of the eight sums."""
    for lane in range(LINE_WORDS):
        total += word >> 8 * lane & 0xFF
        target[start + lane] = _signed(total)


@operation(_prefetch)
def prefetch(address: int) -> None:
    """Start loading an address into the cache. Only the time of later reads changes."""
