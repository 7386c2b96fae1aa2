"""Pieces of LLVM IR that the operations on lanes share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from salton.jit.bits import LANES
from salton.jit.operations import INT32, WORD, Code

FLAGS = ir.VectorType(ir.IntType(1), LANES)
BYTES, SUMS, _WIDE = (ir.VectorType(ir.IntType(bits), LANES) for bits in (8, 16, 32))
SHUFFLED = 16  # AVX2 shuffles bytes only within groups of this many.


def everywhere(kind: Any, value: int) -> Any:
    return kind([value] * kind.count)


def shuffle(code: Code, first: Any, second: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return code.builder.shuffle_vector(first, second, ir.VectorType(INT32, len(lanes))(lanes))


def join(code: Code, first: Any, second: Any) -> Any:
    return shuffle(code, first, second, range(2 * first.type.count))


def split(code: Code, vector: Any, width: int) -> list[Any]:
    starts = range(0, vector.type.count, width)
    return [shuffle(code, vector, vector, range(start, start + width)) for start in starts]


def item_at(code: Code, span: int, index: Any) -> Any:
    pointer = code.vector(span, index, 1)
    return code.builder.bitcast(pointer, pointer.type.pointee.element.as_pointer())


def flags_of(code: Code, mask: Any) -> Any:
    builder = code.builder
    if code.has("avx512bw"):
        return builder.bitcast(mask, FLAGS)
    # Without mask registers, LLVM would move the bits into their lanes one by one.
    eight = builder.bitcast(mask, ir.VectorType(BYTES.element, 8))
    bits = BYTES([1 << lane % 8 for lane in range(LANES)])
    copies = shuffle(code, eight, eight, (lane // 8 for lane in range(LANES)))
    return builder.icmp_unsigned("==", builder.and_(copies, bits), bits)


@contextmanager
def each_bit(code: Code, mask: Any, first: Any) -> Iterator[tuple[Any, Any]]:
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


def _high_products(code: Code, left: Any, right: Any) -> Any:
    builder = code.builder
    if not code.has("avx2"):
        product = builder.mul(builder.zext(left, _WIDE), builder.zext(right, _WIDE))
        return builder.trunc(builder.lshr(product, everywhere(_WIDE, 16)), SUMS)
    # In a loop, LLVM would widen the lanes to 32 bits and narrow them again.
    width, name = (32, "avx512.pmulhu.w.512") if code.has("avx512bw") else (16, "avx2.pmulhu.w")
    pairs = zip(split(code, left, width), split(code, right, width), strict=True)
    parts = [code.call(f"llvm.x86.{name}", pair[0].type, *pair) for pair in pairs]
    while len(parts) > 1:
        parts = [join(code, *parts[at : at + 2]) for at in range(0, len(parts), 2)]
    return parts[0]


def scaled(code: Code, values: Any) -> Any:
    """(byte * factor >> 8) + lift, where those are arguments 4 and 5."""
    builder, zeros = code.builder, SUMS(None)
    if code.has("avx512vbmi"):  # One permutation takes the place of two steps.
        lanes = (place for lane in range(LANES) for place in (LANES, lane))
        high = builder.bitcast(shuffle(code, values, BYTES(None), lanes), SUMS)
    else:
        high = builder.shl(builder.zext(values, SUMS), everywhere(SUMS, 8))
    return builder.add(_high_products(code, high, code.splat(4, zeros)), code.splat(5, zeros))


def scaled_byte(code: Code, span: int, index: Any) -> Any:
    builder, (factor, lift) = code.builder, code.args[4:6]
    byte = builder.zext(code.load(item_at(code, span, index)), WORD)
    amount = builder.add(builder.lshr(builder.mul(byte, factor), WORD(8)), lift)
    return builder.trunc(amount, SUMS.element)
