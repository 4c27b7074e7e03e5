"""Views of a ventricle: three short-axis slices and a cut along the long axis.

Short axes are seen from the apex, with the septum on the left and the anterior wall on top, however the image
was stored. A picture is an array of rows of `PALETTE`: greys, then three colours that all readers tell apart.
"""

import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from myocohort.arrays import BoolArray, FloatArray, Points
from myocohort.motion.cine.long_axis import Plane
from myocohort.motion.cine.stack import Stack
from myocohort.motion.cine.tracker import Tracking
from myocohort.motion.cine.warp import Warp
from myocohort.motion.frame import AnatomicalFrame

Picture = NDArray[np.int8]

_TILE = 168
_GREYS = 125
ENDOCARDIUM, EPICARDIUM, MARK = range(_GREYS, _GREYS + 3)
PALETTE = np.vstack(
    [np.linspace([0] * 3, [255] * 3, _GREYS).round(), [(230, 120, 0), (86, 180, 233), (240, 228, 66)]]
).astype(np.uint8)
_LEVELS = {"basal": 0.8, "mid": 0.5, "apical": 0.2}
_NAMES = (*_LEVELS, "long axis")
PICTURE_SHAPE = (2 * _TILE, len(_NAMES) * _TILE)
_GRID_MM = 12.0


@dataclass(frozen=True)
class _Views:
    """`points` is (row, column, 3), the views side by side. Each has a centre, and a unit down and right."""

    stack: Stack
    planes: FloatArray
    pixel_mm: float
    points: Points
    window: tuple[float, float]

    @cached_property
    def _imaged(self) -> BoolArray:
        grid = self.stack.grid
        index = grid.index(self.points)
        return np.all((index > -0.5) & (index < np.array(grid.shape) - 0.5), axis=-1)

    @classmethod
    def of(cls, stack: Stack, frame: AnatomicalFrame, view: Plane | None = None) -> "_Views":
        """The cut along the axis is through the septum, or is the long-axis `view`."""
        ventricle = stack.ventricle
        septum, anterior, base = frame.axes
        normal = stack.grid.directions[0]
        # The axes are left-handed where the header mirrors the heart.
        hand = np.sign(np.linalg.det(frame.axes))
        left = hand * np.cross(anterior, normal) / np.linalg.norm(np.cross(anterior, normal))
        heights = ventricle.heights[
            [round(level * (len(ventricle.slices) - 1)) for level in _LEVELS.values()]
        ]
        cut = np.array([frame.origin, -base, -septum])
        if view:
            up, side = view.axes @ stack.grid.directions
            centre = stack.to_world(view.origin + view.pixel(stack.to_local(frame.origin)) @ view.axes)
            cut = np.array([centre, -up, -side if side @ septum > 0 else side])
        planes = np.array(
            [
                (centre, hand * np.cross(left, normal), -left)
                for centre in stack.to_world(ventricle.on_axis(heights))
            ]
            + [cut]
        )
        pixel_mm = max(1.45 * frame.length, 2.8 * ventricle.outer.max()) / _TILE
        offsets = (np.arange(_TILE) - _TILE / 2) * pixel_mm
        centre, down, right = planes.transpose(1, 2, 0)[:, :, None, :, None]
        points = np.moveaxis(
            (centre + down * offsets[:, None, None] + right * offsets).reshape(3, _TILE, -1), 0, -1
        )
        image = stack.cine[stack.ed_frame]
        dark, bright = np.percentile(image, 1), np.percentile(image[stack.cavity], 99)
        return cls(stack, planes, pixel_mm, points, (dark, max(1.15 * (bright - dark), 1e-30)))

    def grey(self, values: FloatArray) -> Picture:
        """Black outside the stack."""
        return _greys(self._imaged * (values - self.window[0]) / self.window[1])

    def place(self, view: int, point: FloatArray) -> tuple[float, float]:
        """Of a world point: from the left, and from the top."""
        down, right = self.planes[view, 1:] @ (point - self.planes[view, 0]) / self.pixel_mm + _TILE / 2
        return view * _TILE + right, down


def contour_picture(
    tracking: Tracking, frame: AnatomicalFrame, planes: list[Plane], es_frame: int, *, arrow: bool = True
) -> Picture:
    """End-diastole above end-systole. Of the long-axis `planes`, that through the septum is shown.

    An `arrow` points at the septum.
    """
    stack, rows = tracking.stack, []
    view = max(
        planes, key=lambda each: abs(each.axes[1] @ stack.grid.directions @ frame.axes[0]), default=None
    )
    views = _Views.of(stack, frame, view)
    local = stack.to_local(views.points)
    for name, index in (("ED", stack.ed_frame), ("ES", es_frame)):
        picture = views.grey(stack.value_at(stack.in_line(index), views.points))
        if view:
            picture[:, -_TILE:] = _long_axis(view, index, local[:, -_TILE:])
        cavity, both = tracking.inside(index, local)
        for mask, colour in ((both, EPICARDIUM), (cavity, ENDOCARDIUM)):
            picture[mask & ~ndimage.binary_erosion(mask, np.ones((3, 3)), mask=mask)] = colour

        image = as_image(picture)
        draw = _label(image, f"{name}, frame {index}")
        x, y = views.place(len(_LEVELS), stack.to_world(tracking.faces[index, 0, 0, 0]))
        draw.ellipse((x - 2, y - 2, x + 2, y + 2), MARK)
        draw.text((x + 9, y - 3), "apex", MARK)
        if arrow:
            mid = cavity[_TILE // 2, _TILE : _TILE + _TILE // 2]
            x, y = _TILE + max(int(mid.argmax()) - 5, 12), _TILE // 2
            draw.line((_TILE + 3, y, x, y), MARK)
            draw.polygon([(x, y), (x - 6, y - 3), (x - 6, y + 3)], MARK)
            draw.text((_TILE + 3, y - 19), "septum", MARK, stroke_width=1, stroke_fill=0)
        rows.append(np.asarray(image))
    return np.vstack(rows).astype(np.int8)


def _long_axis(view: Plane, frame: int, points: Points) -> Picture:
    image = view.image(view.showing(frame))
    dark, bright = np.percentile(image, [1, 99])
    values = ndimage.map_coordinates(image - dark, np.moveaxis(view.pixel(points), -1, 0), order=1)
    return _greys(values / max(bright - dark, 1e-30))


def _greys(shares: FloatArray) -> Picture:
    return np.rint(np.clip(shares, 0, 1) ** 0.8 * (_GREYS - 1)).astype(np.int8)


def moving_pictures(warp: Warp, matrices: FloatArray) -> Picture:
    """(frame, row, column): the end-diastolic image as the motion moves it, above the same with a grid."""
    views = _Views.of(warp.stack, warp.anatomy.frame)
    pictures = []
    for motion in matrices:
        sources = views.points + warp.displacement(motion, views.points)
        plain = views.grey(warp.brightness(sources))
        lined = plain.copy()
        for view, plane in enumerate(views.planes):
            tile = np.s_[:, view * _TILE : (view + 1) * _TILE]
            cells = np.floor((sources[tile] - plane[0]) @ plane[1:].T / _GRID_MM + 0.4)
            lines = (cells[1:, 1:] != cells[:-1, 1:]) | (cells[1:, 1:] != cells[1:, :-1])
            lined[tile][1:, 1:][lines.any(axis=-1)] = EPICARDIUM
        image = as_image(np.vstack([plain, lined]))
        _label(image, "")
        pictures.append(np.asarray(image))
    return np.array(pictures, np.int8)


def as_image(picture: Picture) -> Image.Image:
    image = Image.fromarray(np.asarray(picture).astype(np.uint8))
    image.putpalette(PALETTE.tobytes())
    return image


def png_bytes(picture: Picture, effort: int = 1) -> bytes:
    """With no `effort` it is not packed. More than 1 gains little on a noisy image."""
    content = io.BytesIO()
    as_image(picture).save(content, "PNG", compress_level=effort)
    return content.getvalue()


def gif_bytes(pictures: Picture, frame_ms: float) -> bytes:
    content = io.BytesIO()
    first, *others = map(as_image, pictures)
    first.save(
        content, "GIF", save_all=True, append_images=others, duration=max(round(frame_ms, -1), 20), loop=0
    )
    return content.getvalue()


def _label(image: Image.Image, caption: str) -> ImageDraw.ImageDraw:
    draw = ImageDraw.Draw(image)
    draw.font = ImageFont.load_default(12)
    for view, name in enumerate(_NAMES):
        draw.text((view * _TILE + 4, 2), name, _GREYS - 1, stroke_width=1, stroke_fill=0)
        if view:
            draw.line((view * _TILE, 0, view * _TILE, image.height), 0, 2)
    draw.text((4, _TILE - 17), caption, _GREYS - 1, stroke_width=1, stroke_fill=0)
    return draw
