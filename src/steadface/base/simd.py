"""Kernels in explicit vector instructions, compiled by Numba's LLVM for the processor at hand.

A function under :func:`kernel` runs once, at compile time, and what it does to its arguments is
recorded as machine code. So a Python ``for`` unrolls and a list of vectors lives in registers,
while :func:`loop` and :func:`when` are the loops and branches of the compiled code::

    @simd.kernel
    def double(rows):
        for y in simd.loop(rows.shape[0]):
            for x in simd.loop(0, rows.shape[1], simd.LANES):
                rows.store(rows.load(y, x) * 2, y, x)

Call a kernel from a Numba function. It takes integers, floats (which arrive as vectors) and
arrays whose last axis is contiguous. No index is checked.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from math import prod
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic


def _register_file() -> tuple[int, int]:
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    if "+avx512f" in features:
        return 16, 32
    if "+avx" in features:
        return 8, 16
    return 4, 32 if binding.get_process_triple().startswith(("aarch64", "arm64")) else 16


LANES, REGISTERS = _register_file()  # Floats in a vector, and vectors that registers can hold.

_INT, _LANE, _BYTE, _FLOAT = ir.IntType(64), ir.IntType(32), ir.IntType(8), ir.FloatType()
_VECTOR, _BITS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_LANE, LANES)
_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
# The builder and the constants of the kernel being recorded. Numba compiles one at a time.
_code: Any = None
_constants: Any = None


class Int:
    """An integer of the compiled code. Comparisons give conditions for :func:`when`."""

    def __init__(self, value: Any) -> None:
        if isinstance(value, Int):
            value = value.ir
        self.ir: Any = value if isinstance(value, ir.Value) else _INT(int(value))

    def __add__(self, other: "Int | int") -> "Int":
        return Int(_code.add(self.ir, Int(other).ir, flags=["nsw"]))

    def __sub__(self, other: "Int | int") -> "Int":
        return Int(_code.sub(self.ir, Int(other).ir, flags=["nsw"]))

    def __mul__(self, other: "Int | int") -> "Int":
        return Int(_code.mul(self.ir, Int(other).ir, flags=["nsw"]))

    def __floordiv__(self, other: "Int | int") -> "Int":
        return Int(_code.sdiv(self.ir, Int(other).ir))

    __radd__, __rmul__ = __add__, __mul__

    def __lt__(self, other: "Int | int") -> Any:
        return _code.icmp_signed("<", self.ir, Int(other).ir)

    def __gt__(self, other: "Int | int") -> Any:
        return _code.icmp_signed(">", self.ir, Int(other).ir)

    def equals(self, other: "Int | int") -> Any:
        return _code.icmp_signed("==", self.ir, Int(other).ir)

    def at_most(self, other: "Int | int") -> "Int":
        return Int(_code.select(self < other, self.ir, Int(other).ir))

    def wrapped(self, period: int) -> "Int":
        """The remainder of a division by ``period``, for a number below twice that."""
        return Int(_code.select(self < period, self.ir, (self - period).ir))


class Vector:
    """``LANES`` floats in a register. A Python number stands for itself in every lane."""

    def __init__(self, value: Any) -> None:
        if isinstance(value, Vector):
            value = value.ir
        if not isinstance(value, ir.Value):
            value = _constants.vector(float(np.float32(value)))
        elif value.type == _FLOAT:
            first = _code.insert_element(_VECTOR(ir.Undefined), value, _LANE(0))
            value = _code.shuffle_vector(first, first, _BITS([0] * LANES))
        self.ir: Any = value

    def __add__(self, other: "Vector | float") -> "Vector":
        return Vector(_code.fadd(self.ir, Vector(other).ir))

    def __sub__(self, other: "Vector | float") -> "Vector":
        return Vector(_code.fsub(self.ir, Vector(other).ir))

    def __mul__(self, other: "Vector | float") -> "Vector":
        return Vector(_code.fmul(self.ir, Vector(other).ir))

    def __truediv__(self, other: "Vector | float") -> "Vector":
        return Vector(_code.fdiv(self.ir, Vector(other).ir))

    __radd__, __rmul__ = __add__, __mul__

    def __abs__(self) -> "Vector":
        return _builtin("fabs", self)

    def plus_product(self, first: "Vector | float", second: "Vector | float") -> "Vector":
        return _builtin("fmuladd", first, second, self)

    def sqrt(self) -> "Vector":
        return _builtin("sqrt", self)

    def truncated(self) -> "Vector":
        return _builtin("trunc", self)

    def widened(self) -> "Vector":
        """As float64, which has only the four operators, and only among its own kind."""
        return Vector(_code.fpext(self.ir, _DOUBLES))

    def narrowed(self) -> "Vector":
        return Vector(_code.fptrunc(self.ir, _VECTOR))

    def at_least(self, other: "Vector | float") -> "Vector":
        return self.if_above(other, self, other)

    def at_most(self, other: "Vector | float") -> "Vector":
        return Vector(other).if_above(self, self, other)

    def if_above(
        self, limit: "Vector | float", then: "Vector | float", otherwise: "Vector | float"
    ) -> "Vector":
        above = _code.fcmp_ordered(">", self.ir, Vector(limit).ir)
        return Vector(_code.select(above, Vector(then).ir, Vector(otherwise).ir))

    def rough_power(self, exponent: float) -> "Vector":
        """Good to about 5%, from the fact that a float's bits are nearly its logarithm."""
        one = (127 - 0.045) * 2**23
        bits = Vector(_code.sitofp(_code.bitcast(self.ir, _BITS), _VECTOR))
        scaled = Vector((1 - exponent) * one).plus_product(bits, exponent)
        return Vector(_code.bitcast(_code.fptosi(scaled.ir, _BITS), _VECTOR))

    def fold(self, combine: Callable[["Vector", "Vector"], "Vector"]) -> "Vector":
        """Combine all lanes pairwise, and leave the outcome in each."""
        folded, distance = self, LANES // 2
        while distance:
            order = _BITS([lane ^ distance for lane in range(LANES)])
            folded = combine(folded, Vector(_code.shuffle_vector(folded.ir, folded.ir, order)))
            distance //= 2
        return folded


class Array:
    """A float32 array. An index may run past its axis, into the memory that follows."""

    def __init__(self, data: Any, shape: Sequence[Int], strides: Sequence[Int]) -> None:
        self._data, self.shape, self._strides = data, tuple(shape), (*strides, Int(1))

    def at(self, *index: Int | int) -> "Array":
        """The memory from one element on, as a flat array: cheap to index in a hot loop."""
        return Array(self._address(index, _FLOAT), [], [])

    def walk(self, step: int, *index: Int | int) -> Iterator["Array"]:
        """The memory from an element on, and then from every ``step``-th one down the first axis.

        Each costs one addition. LLVM would work them all out before a loop, and lack the registers.
        """
        address = _opaque(self._address(index, _BYTE))
        stride = self._strides[0] * (4 * step)
        while True:
            yield Array(_code.bitcast(address, _FLOAT.as_pointer()), [], [])
            address = _opaque(_code.gep(address, [stride.ir]))

    def below(self, *index: Int | int) -> "Array":
        """As ``at``, but with the first axis kept. No address in it is worked out before a loop."""
        return Array(_opaque(self._address(index, _FLOAT)), [], self._strides[:1])

    def load(self, *index: Int | int) -> Vector:
        return Vector(_code.load(self._address(index, _VECTOR), align=4))

    def store(self, value: Vector, *index: Int | int) -> None:
        _code.store(value.ir, self._address(index, value.ir.type), align=4)

    def load_doubles(self, *index: Int | int) -> Vector:
        """From a float64 array, into which ``store`` puts widened vectors."""
        return Vector(_code.load(self._address(index, _DOUBLES), align=8))

    def store_integers(self, value: Vector, *index: Int | int) -> None:
        """Store whole numbers into an int32 array."""
        _code.store(_code.fptosi(value.ir, _BITS), self._address(index, _BITS), align=4)

    def load_integer(self, *index: Int | int) -> Int:
        """One element of an int32 array."""
        return Int(_code.sext(_code.load(self._address(index, _LANE)), _INT))

    def increment(self, *index: Int | int) -> None:
        """Add 1 to an element of an int32 array."""
        address = self._address(index, _LANE)
        _code.store(_code.add(_code.load(address), _LANE(1)), address)

    def broadcast(self, *index: Int | int) -> Vector:
        """One element, in every lane."""
        return Vector(_code.load(self._address(index, _FLOAT)))

    def store_first_lane(self, value: Vector, *index: Int | int) -> None:
        _code.store(_code.extract_element(value.ir, _LANE(0)), self._address(index, _FLOAT))

    def prefetch(self, *index: Int | int) -> None:
        """Start to bring an element into the second-level cache. Any index is harmless."""
        address = self._address(index, _BYTE)
        shape = ir.FunctionType(ir.VoidType(), [address.type, _LANE, _LANE, _LANE])
        function = cgutils.get_or_insert_function(_code.module, shape, "llvm.prefetch.p0")
        _code.call(function, [address, _LANE(0), _LANE(2), _LANE(1)])

    def _address(self, index: Sequence[Int | int], pointee: Any) -> Any:
        offset = sum((step * at for step, at in zip(self._strides, index, strict=True)), Int(0))
        return _code.bitcast(_code.gep(self._data, [offset.ir]), pointee.as_pointer())


class Variable:
    """A vector or integer whose ``value`` carries over from one turn of a loop to the next."""

    def __init__(self, start: Vector | Int) -> None:
        self._kind = type(start)
        self._slot = cgutils.alloca_once(_code, start.ir.type)
        self.value = start

    @property
    def value(self) -> Any:
        return self._kind(_code.load(self._slot))

    @value.setter
    def value(self, new: Any) -> None:
        _code.store(self._kind(new).ir, self._slot)


class _Constants:
    """A table of a kernel's constant vectors, which instructions can take straight from memory.

    Left to LLVM, each would cost two more instructions, since Numba's code may lie anywhere.
    """

    def __init__(self, name: str) -> None:
        self._numbers: list[float] = []
        self._table = cgutils.add_global_variable(_code.module, _VECTOR.as_pointer(), name)
        self._start = _opaque(_code.load(self._table))

    def vector(self, number: float) -> Any:
        if number in (-1, 0, 1):  # LLVM has short cuts for these.
            return _VECTOR([number] * LANES)
        if number not in self._numbers:
            self._numbers.append(number)
        return _code.load(_code.gep(self._start, [_INT(self._numbers.index(number))]))

    def finish(self) -> None:
        vectors = [_VECTOR([number] * LANES) for number in self._numbers]
        contents = ir.ArrayType(_VECTOR, len(vectors))(vectors)
        table = cgutils.global_constant(_code.module, f"{self._table.name}.table", contents)
        self._table.linkage, self._table.global_constant = "internal", True
        self._table.initializer = table.bitcast(_VECTOR.as_pointer())


def dot(weights: Sequence[float] | np.ndarray, values: Sequence[Any]) -> Any:
    """Sum vectors with constant weights. A weight of 0 costs nothing, and one of 1 no product."""
    terms = [(w, value) for w, value in zip(weights, values, strict=True) if abs(w) > 1e-12]
    (weight, value), *rest = sorted(terms, key=lambda term: term[0] != 1)
    total = value * weight
    for weight, value in rest:
        total = total.plus_product(value, weight)
    return total


def loop(*bounds: Int | int) -> Iterator[Int]:
    """Like ``range``, upwards only, in the compiled code. Do not ``break`` out of it."""
    start, stop, step = (0, bounds[0], 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    index = Variable(Int(start))
    test, body, after = (_code.append_basic_block() for _ in range(3))
    _code.branch(test)
    _code.position_at_end(test)
    _code.cbranch(index.value < stop, body, after)
    _code.position_at_end(body)
    yield index.value
    index.value += step
    _code.branch(test).set_metadata("llvm.loop", _never_unroll())
    _code.position_at_end(after)


def when(condition: Any) -> AbstractContextManager[Any]:
    """``with when(condition):`` is an ``if`` in the compiled code."""
    return _code.if_then(condition)


def kernel(body: Callable[..., None]) -> Any:
    """Make ``body`` callable from Numba functions."""

    def typer(typing_context: Any, *kinds: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            parts = [_unpack(context, builder, *pair) for pair in zip(kinds, values, strict=True)]
            flat = [value for part in parts for value in part]
            name = f"{body.__module__}.{body.__qualname__}{[len(part) for part in parts]}"
            shape = ir.FunctionType(ir.VoidType(), [value.type for value in flat])
            function = cgutils.get_or_insert_function(builder.module, shape, name)
            if function.is_declaration:
                _record(body, function, kinds)
            builder.call(function, flat)

        return types.void(*kinds), emit

    names = ["typing_context", *inspect.signature(body).parameters]
    typer.__name__ = body.__name__
    typer.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names]
    )
    return intrinsic(typer)


@intrinsic
def flat(typing_context: Any, kind: Any) -> Any:
    """In a Numba function: a view with the last two axes merged. They must be contiguous."""
    merged = kind.copy(ndim=kind.ndim - 1, layout="C" if kind.layout == "C" else "A")

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(kind)(context, builder, values[0])
        *shape, outer, inner = cgutils.unpack_tuple(builder, array.shape)
        *strides, _, last = cgutils.unpack_tuple(builder, array.strides)
        view = context.make_array(merged)(context, builder)
        context.populate_array(
            view,
            data=array.data,
            shape=[*shape, builder.mul(outer, inner)],
            strides=[*strides, last],
            itemsize=array.itemsize,
            meminfo=None,
        )
        return view._getvalue()

    return merged(kind), emit


def zeros(*shape: int) -> np.ndarray:
    """A float32 array that starts on a cache line, so that no vector straddles two."""
    size = prod(shape)
    memory = np.zeros(size + 16, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][:size].reshape(shape)


def _unpack(context: Any, builder: Any, kind: Any, value: Any) -> list[Any]:
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        strides = cgutils.unpack_tuple(builder, array.strides)[:-1]
        shape = cgutils.unpack_tuple(builder, array.shape)
        shift = _INT(kind.dtype.bitwidth.bit_length() - 4)  # From bytes to elements.
        return [array.data, *shape, *(builder.ashr(stride, shift) for stride in strides)]
    wanted = types.float32 if isinstance(kind, types.Float) else types.int64
    return [context.cast(builder, value, kind, wanted)]


def _record(body: Callable[..., None], function: Any, kinds: Sequence[Any]) -> None:
    """Give the kernel a function of its own: one copy, however many calls, compiles quickly."""
    global _code, _constants
    function.linkage = "internal"
    function.attributes.add("noinline")
    _code = ir.IRBuilder(function.append_basic_block())
    _constants = _Constants(f"{function.name}.constants")
    values = iter(function.args)

    def wrap(kind: Any) -> Array | Vector | Int:
        if isinstance(kind, types.Array):
            data, sizes = next(values), [Int(next(values)) for _ in range(2 * kind.ndim - 1)]
            return Array(data, sizes[: kind.ndim], sizes[kind.ndim :])
        return Vector(next(values)) if isinstance(kind, types.Float) else Int(next(values))

    body(*map(wrap, kinds))
    _code.ret_void()
    _constants.finish()


def _opaque(address: Any) -> Any:
    """The same address, of which the optimiser then knows nothing. It takes no instruction."""
    return _code.asm(ir.FunctionType(address.type, [address.type]), "", "=r,0", [address], True)


def _builtin(name: str, *arguments: Vector | float) -> Vector:
    shape = ir.FunctionType(_VECTOR, [_VECTOR] * len(arguments))
    function = cgutils.get_or_insert_function(_code.module, shape, f"llvm.{name}.v{LANES}f32")
    return Vector(_code.call(function, [Vector(argument).ir for argument in arguments]))


def _never_unroll() -> Any:
    """Kernels are unrolled as far as the registers allow. Any further, and LLVM spills them."""
    module = _code.module
    hint = module.add_metadata(["llvm.loop.unroll.disable"])
    node = module.add_metadata([f"loop {len(module.metadata)}"])
    node.operands = (node, hint)  # LLVM knows a loop's hints by this reference to itself.
    return node
