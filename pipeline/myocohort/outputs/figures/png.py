"""A figure's pixels as a PNG file. Pillow tries four filters on every row, which takes as long as drawing."""

import struct

import numpy as np
from isal import isal_zlib
from PIL import Image

_RGB, _FROM_THE_ROW_ABOVE, _PER_METRE = 2, 2, 1


def rgb_png(picture: Image.Image, dpi: float) -> bytes:
    """The picture without its transparency. Each row is stored as its difference from the one above."""
    width, height = picture.size
    pixels = np.frombuffer(picture.tobytes("raw", "RGB"), np.uint8).reshape(height, -1)
    rows = np.empty((height, 1 + 3 * width), np.uint8)
    rows[:, 0], rows[0, 1:] = _FROM_THE_ROW_ABOVE, pixels[0]
    np.subtract(pixels[1:], pixels[:-1], out=rows[1:, 1:])
    chunks = (
        b"IHDR" + struct.pack(">2I5B", width, height, 8, _RGB, 0, 0, 0),
        b"pHYs" + struct.pack(">2IB", *[round(dpi / 0.0254)] * 2, _PER_METRE),
        b"IDAT" + isal_zlib.compress(rows.data, 1),
        b"IEND",
    )
    framed = (
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", isal_zlib.crc32(each)) for each in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
