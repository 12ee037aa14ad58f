from typing import Any

from . import _core, _names
from ._array import Array, as_array
from ._create import result_view

_FILTERS = ("linear", "nearest", "linear_exact", "cubic")


class Texture:
    """A copy of an array of 1 to 3 axes, to be read at fractional indices.

    The filter "linear" is the hardware's, which may err by 1/256 of the difference between
    neighbours on each axis; "linear_exact" does not. "cubic" is the spline of SciPy's order 3.
    Beyond its ends the array goes on as numpy.pad would extend it in that mode, with `value` for
    "constant".
    """

    def __init__(
        self,
        x: Any,
        filter: str = "linear",
        mode: str = "constant",
        *,
        value: float = 0,
        place: str = "auto",
    ) -> None:
        codes = _names.choice("filter", filter, _FILTERS), _names.choice("mode", mode, _names.MODES)
        src = _core.source(x, None)
        self._texture = _core.Texture(src, *codes, value, _names.place_code(place))
        self._form, self._options = (src.dtype, src.shape), (*codes, value, self._texture.place)
        self._is_shared = False

    def update(self, x: Any, *, stream: Any = None) -> None:
        """Takes new values of the same shape, without allocating."""
        texture = self._texture
        if self._is_shared:
            texture = _core.Texture(
                _core.allocate(*self._form, False, texture.place), *self._options
            )
        texture.update(_core.source(x, stream), stream)
        self._texture, self._is_shared = texture, False

    def __copy__(self) -> "Texture":
        """The two share their values until one of them is updated."""
        self._is_shared = True
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: object) -> "Texture":
        return self.__copy__()

    def sample(
        self, coordinates: Any, *, out: Any = None, place: str = "auto", stream: Any = None
    ) -> Array:
        """The values at `coordinates`, whose shape is (axes, ...) as in map_coordinates.

        They are in single precision if that holds the source's type, and otherwise in double.
        """
        points, texture = _core.source(coordinates, stream), self._texture
        where = texture.place if place == "auto" else _names.place_code(place)
        dst = result_view(out, points.shape[1:], texture.dtype, where, stream)
        texture.sample(dst, points, stream)
        return as_array(dst, out)
