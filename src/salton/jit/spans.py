"""Spans: the arrays of kernels.

A Numba array carries seven words and a reference count, and tests each signed index for
wrap-around. A span is two words, compiles several times faster, and can be made from any
contiguous buffer or from an address. NUMBA_BOUNDSCHECK=1 checks every index and slice.
"""

import operator
from typing import TYPE_CHECKING, Annotated, Any, Protocol, TypeAlias, TypeVar, overload

import numpy as np
from llvmlite import ir
from numba import config, extending, from_dtype, types
from numba.core import cgutils

Item = TypeVar("Item")
WORD = ir.IntType(64)


class Span(Protocol[Item]):
    def __len__(self) -> int: ...
    @overload
    def __getitem__(self, index: int, /) -> Item: ...
    @overload
    def __getitem__(self, index: slice, /) -> "Span[Item]": ...
    def __setitem__(self, index: int, value: Item, /) -> None: ...


U8: TypeAlias = Annotated[Span[int], np.uint8]
U16: TypeAlias = Annotated[Span[int], np.uint16]
U32: TypeAlias = Annotated[Span[int], np.uint32]
I64: TypeAlias = Annotated[Span[int], np.int64]
F32: TypeAlias = Annotated[Span[float], np.float32]
F64: TypeAlias = Annotated[Span[float], np.float64]
Records = Span


def record_dtype(fields: type) -> np.dtype[Any]:
    """The layout of a class whose attributes are annotated `int` or `float`."""
    widths = {int: np.int64, float: np.float64}
    return np.dtype([(name, widths[kind]) for name, kind in fields.__annotations__.items()], True)


class SpanType(types.Type):  # type: ignore[misc]
    def __init__(self, item: Any) -> None:
        self.item = item
        self.loaded = types.int64 if isinstance(item, types.Integer) else item
        super().__init__(f"span({item})")

    @property
    def key(self) -> Any:
        return self.item


def span_type(dtype: Any) -> SpanType:
    return SpanType(from_dtype(np.dtype(dtype)))


class _SpanModel(extending.models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, span: SpanType) -> None:
        super().__init__(manager, span, [("data", types.voidptr), ("size", types.int64)])


def _pack(builder: Any, data: Any, size: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [builder.bitcast(data, cgutils.voidptr_t), size])


def item_pointer(
    context: Any, builder: Any, kind: SpanType, span: Any, index: Any, count: Any = 1
) -> Any:
    """Generate the address of `count` items from `index` on."""
    if config.BOUNDSCHECK:
        size = builder.extract_value(span, 1)
        outside = builder.or_(
            builder.icmp_unsigned(">", index, size),
            builder.icmp_unsigned(
                ">", WORD(count) if isinstance(count, int) else count, builder.sub(size, index)
            ),
        )
        with cgutils.if_unlikely(builder, outside):
            context.call_conv.return_user_exc(builder, IndexError, ("outside a span",))
    items = context.get_data_type(kind.item).as_pointer()
    return builder.gep(builder.bitcast(builder.extract_value(span, 0), items), [index], True)


def _unbox(kind: SpanType, source: Any, c: Any) -> Any:
    """Borrow a contiguous buffer. The caller's reference keeps it alive during the call."""
    builder = c.builder
    view = c.pyapi.alloca_buffer()
    fields = builder.bitcast(view, WORD.as_pointer())
    request = ir.FunctionType(cgutils.int32_t, [source.type, view.type, cgutils.int32_t])
    get_buffer = cgutils.get_or_insert_function(builder.module, request, "PyObject_GetBuffer")
    failed = cgutils.is_true(builder, builder.call(get_buffer, [source, view, cgutils.int32_t(0)]))
    data, size, width = (builder.load(builder.gep(fields, [WORD(at)])) for at in (0, 2, 3))
    expected = WORD(c.context.get_abi_sizeof(c.context.get_data_type(kind.item)))
    unfit = builder.icmp_signed("!=", width, expected)
    with builder.if_then(builder.not_(failed)):
        c.pyapi.release_buffer(view)
        with cgutils.if_unlikely(builder, unfit):
            c.pyapi.err_set_string("PyExc_TypeError", f"a kernel expected a {kind}")
    span = _pack(builder, builder.inttoptr(data, cgutils.voidptr_t), builder.udiv(size, expected))
    return extending.NativeValue(span, is_error=builder.or_(failed, unfit))


def _type_get(_: Any) -> Any:
    def typer(span: Any, index: Any) -> Any:
        if isinstance(span, SpanType) and isinstance(index, types.SliceType):
            return span(span, index)
        return span.loaded(span, types.int64) if isinstance(span, SpanType) else None

    return typer


def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = signature.args[0]
    pointer = item_pointer(context, builder, kind, *args)
    value = context.data_model_manager[kind.item].load_from_data_pointer(builder, pointer, 1)
    return context.cast(builder, value, kind.item, kind.loaded)


def _slice(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Ends are taken as they are: not negative, and within the span."""
    start, stop = (builder.extract_value(args[1], at) for at in (0, 1))
    size = builder.extract_value(args[0], 1)
    stop = builder.select(builder.icmp_signed("==", stop, WORD(2**63 - 1)), size, stop)
    count = builder.sub(stop, start)
    first = item_pointer(context, builder, signature.args[0], args[0], start, count)
    return _pack(builder, first, count)


def _type_set(_: Any) -> Any:
    def typer(span: Any, index: Any, value: Any) -> Any:
        return types.none(span, types.int64, span.loaded) if isinstance(span, SpanType) else None

    return typer


def _set(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = signature.args[0]
    value = context.cast(builder, args[2], kind.loaded, kind.item)
    builder.store(value, item_pointer(context, builder, kind, *args[:2]), 1)
    return context.get_dummy_value()


def _type_len(_: Any) -> Any:
    return lambda span: types.int64 if isinstance(span, SpanType) else None


extending.register_model(SpanType)(_SpanModel)
extending.unbox(SpanType)(_unbox)
extending.type_callable(operator.getitem)(_type_get)
extending.type_callable(operator.setitem)(_type_set)
extending.type_callable(len)(_type_len)
extending.lower_builtin(operator.getitem, SpanType, types.Integer)(_get)
extending.lower_builtin(operator.getitem, SpanType, types.SliceType)(_slice)
extending.lower_builtin(operator.setitem, SpanType, types.Integer, types.Any)(_set)
extending.lower_builtin(len, SpanType)(
    lambda _, builder, __, args: builder.extract_value(args[0], 1)
)

if TYPE_CHECKING:

    def span_at(address: int, count: int, dtype: Any) -> Span[Any]: ...
    def address_of(span: Span[Any]) -> int: ...
    def item_size(dtype: Any) -> int: ...

else:

    @extending.intrinsic
    def span_at(_, address, count, dtype):
        """The `count` items of `dtype` at an address."""

        def generate(context, builder, signature, args):
            return _pack(builder, builder.inttoptr(args[0], cgutils.voidptr_t), args[1])

        return SpanType(dtype.dtype)(types.int64, types.int64, dtype), generate

    @extending.intrinsic
    def address_of(_, span):
        def generate(context, builder, signature, args):
            return builder.ptrtoint(builder.extract_value(args[0], 0), WORD)

        return types.int64(span), generate

    @extending.intrinsic
    def item_size(_, dtype):
        def generate(context, builder, signature, args):
            return WORD(context.get_abi_sizeof(context.get_data_type(dtype.dtype)))

        return types.int64(dtype), generate
