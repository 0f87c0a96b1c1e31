"""Arrow columns as NumPy arrays."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def to_numpy(
    column: pa.Array | pa.ChunkedArray, kind: pa.DataType, rows: NDArray[np.intp] | slice = slice(None)
) -> NDArray[Any]:
    """Some `rows` of a numeric column, NaN where a float is null.

    Arrow's own `to_numpy` imports pandas, which would double the time that predicting one file takes.
    """
    array = column.cast(kind)
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    validity, data = array.buffers()
    whole = slice(array.offset, array.offset + len(array))
    values = np.frombuffer(data, str(kind).replace("float", "float32"), whole.stop)[whole][rows]
    if not array.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[whole][rows]
    return np.where(valid.view(bool), values, np.nan)
