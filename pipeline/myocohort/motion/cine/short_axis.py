"""What the short-axis slices say of each face of the wall, along rays from the cavity's centre.

The endocardium is not an edge. Readers draw it behind the papillary muscles and trabeculae, which in systole
close up against the wall, so that the edge of the blood moves much farther than their line. But tissue is
conserved. Along a ray, the area inside the endocardium is the blood that is seen there now, plus the tissue
that the labels enclosed at end-diastole:

    r^2 = 2 * integral of blood(rho) rho d rho + tissue * (1 - merged)

The last factor is the one that follows readers, not physics: where that tissue comes to fill the cavity,
they give much of it to the wall. The epicardium is where the end-diastolic profile across it matches best.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import ndimage

from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.motion.cine.deformation import FACES, INNER, RIM, Deformation, Pose, Rings, Wish
from myocohort.motion.cine.kernel import look_up
from myocohort.motion.cine.stack import Stack
from myocohort.motion.cine.ventricle import RAYS

_MOST_MERGED, _CROWDED = 2 / 3, 0.5
_ABOVE_VALVE = 0.02
_MUSCLE_UP_TO, _BLOOD_FROM = 0.25, 0.75
"""On the scale from muscle, 0, to blood, 1. Between them a pixel holds both."""
_BLOOD_PERCENTILE, _MUSCLE_PERCENTILE = 75, 40
_MOST_FLICKER, _STEEPEST_COIL_PER_MM = 0.25, 0.012
_SMALL_POOL_MM, _LARGE_POOL_MM = 4.0, 10.0
_OUTLIER_MM = 3.0
_PROFILE_MM, _SEARCH_MM = np.arange(-4.0, 5), np.arange(-6.0, 7)
_PROFILE_NOISE, _PROFILE_WEIGHT, _PROFILE_STEP_MM = 0.1, 0.5, 2.5
_LABEL_SEARCH_MM, _LABEL_WEIGHT = np.arange(-12, 12.1, 0.5), 20.0
_THROUGH_WALL = np.linspace(0.2, 0.8, 5)
_OPEN_FROM, _OPEN_BY = np.array([[0.05], [0.2]]), np.array([[0.19], [0.45]])
_TOO_DARK = 0.6
_TOO_BRIGHT = 0.45


@dataclass(frozen=True)
class Scene:
    """One frame's image with the faces on it. `muscle` and `blood` are their brightness in each slice."""

    image: NDArray[np.float32]
    inner: Rings
    outer: Rings
    muscle: FloatArray
    blood: FloatArray
    weights: FloatArray

    def across_wall(self, shares: FloatArray) -> FloatArray:
        radii = self.inner.radii[..., None]
        return radii + (self.outer.radii[..., None] - radii) * shares


class ShortAxis:
    """The slices that hold the cavity at end-diastole, and what they looked like then."""

    def __init__(self, stack: Stack, deformation: Deformation) -> None:
        self._stack, self._deformation, ventricle = stack, deformation, stack.ventricle
        self._slices, self._heights = np.array(ventricle.slices), ventricle.heights
        self._shifts = ventricle.shifts(len(stack.cavity))
        self._weight = 10 * ventricle.spacing[0] / deformation.length
        self._has_wall = np.array([stack.wall[k].any() for k in self._slices])

        first = stack.cine[stack.ed_frame].astype(np.float32)
        self._dark, self._unit = first.min(), max(np.ptp(first), 1e-30)
        first = (first - self._dark) / self._unit
        self._still = np.flatnonzero((first >= np.median(first)) & ~(stack.cavity | stack.wall))
        self._still_at_first = np.maximum(first.take(self._still), 1e-6)
        self._coil = _coil(first, stack.cavity, stack.wall, stack.grid.spacing[1:])
        image = self.image(stack.ed_frame)
        blood = np.array([np.percentile(image[k][stack.cavity[k]], _BLOOD_PERCENTILE) for k in self._slices])
        # The smallest cavities hold no pixel of pure blood.
        self._blood = np.maximum(blood, 0.75 * np.median(blood))
        self._pool = self._pool_brightness(image, self._faces(deformation.rest)[INNER])

        rest = self.scene(image, deformation.rest)
        self._radii = rest.inner.radii
        tissue = self._radii**2 - self._blood_area(rest)
        self._tissue = ndimage.gaussian_filter1d(tissue, 3, axis=1, mode="wrap")
        self._profiles = self._profile(rest, _PROFILE_MM)
        self._band, self._gaps = self._around_wall(rest), self._wall_gaps(rest)

    def image(self, frame: int) -> NDArray[np.float32]:
        """With the frame's own gain and the coil's slope taken out."""
        image = (self._stack.cine[frame].astype(np.float32) - self._dark) / self._unit
        gain = _median(image.take(self._still) / self._still_at_first)
        return image / self._coil / np.clip(gain, 0.25, 4)

    def scene(self, image: NDArray[np.float32], pose: Pose) -> Scene:
        """Inflow changes the blood's brightness from frame to frame, which only a large pool can show."""
        inner, outer = self._faces(pose)
        middle = self._along(image, inner, (inner.radii + outer.radii)[..., None] / 2)[..., 0]
        muscle = _percentile(middle, _MUSCLE_PERCENTILE)
        flicker = np.clip(
            self._pool_brightness(image, inner) / self._pool, 1 - _MOST_FLICKER, 1 + _MOST_FLICKER
        )
        blood = self._blood * flicker ** _ramp(inner.radii.mean(axis=1), _SMALL_POOL_MM, _LARGE_POOL_MM)
        usual = _percentile(muscle, 50)
        muscle = np.clip(muscle, 0.7 * usual, 1.2 * usual)
        below = _ramp(pose.valve - self._heights, 0, min(self._stack.grid.spacing[0] / 2, 4))
        weights = self._weight * np.maximum(below, _ABOVE_VALVE)[:, None]
        return Scene(image, inner, outer, muscle, np.maximum(blood, 1.3 * muscle + 1e-6), weights)

    def endocardium(self, scene: Scene) -> Wish:
        rings = scene.inner
        share = self._tissue_share(rings.radii)
        tissue = self._tissue * (1 - _MOST_MERGED * share**2 / (share**2 + _CROWDED**2))[:, None]
        gaps = np.sqrt(np.maximum(self._blood_area(scene) + tissue, 0)) - rings.radii
        weights = scene.weights / np.hypot(1, gaps / _OUTLIER_MM)
        # Near the valves, a ray may leave through the outflow tract and meet no wall.
        basal = rings.sources > self._deformation.ventricle.base - self._stack.grid.spacing[0]
        weights[basal] *= 1 - 0.8 * _ramp(self._darkest_beyond(scene)[basal], 0.4, 0.7)
        return Wish(rings.splines, rings.slopes(), gaps, weights)

    def epicardium(self, scene: Scene) -> Wish:
        rings, reach = scene.outer, _PROFILE_MM[-1] + _SEARCH_MM[-1]
        seen = sliding_window_view(
            self._profile(scene, np.arange(-reach, reach + 1)), len(_PROFILE_MM), axis=-1
        )
        differences = seen - self._at_sources(self._profiles, rings)[:, :, None]
        squares = np.einsum("...i,...i->...", differences, differences) / len(_PROFILE_MM)
        gaps = _likeliest(-2 * np.log(squares + _PROFILE_NOISE**2), _SEARCH_MM, _PROFILE_STEP_MM)
        known = self._at_sources(self._has_wall, rings) * np.where(
            rings.sources > self._stack.ventricle.base, 0.3, 1
        )
        weights = np.broadcast_to(_PROFILE_WEIGHT * scene.weights * known[:, None], gaps.shape)
        return Wish(rings.splines, rings.slopes(), gaps, weights)

    def outline(self, pose: Pose, face: int, mask: BoolArray, slices: IntArray, step_mm: float) -> Wish:
        """Toward the edge of a label in these slices, by about `step_mm` at most."""
        rings = self._deformation.sections(pose, slices * self._stack.grid.spacing[0], face)
        distances = rings.radii[..., None] + _LABEL_SEARCH_MM
        inside = 2 * self._along(mask.astype(np.float32), rings, distances, slices) - 1
        inside = np.where(distances < 0, np.maximum(inside, 0), inside)
        gaps = _likeliest(2 * np.cumsum(inside, axis=-1) - inside, _LABEL_SEARCH_MM, step_mm)
        return Wish(rings.splines, rings.slopes(), gaps, np.full(gaps.shape, _LABEL_WEIGHT * self._weight))

    def toward(self, scene: Scene, radii: FloatArray) -> list[Wish]:
        """That the endocardium have these radii (slice, ray), and that the epicardium rather stay."""
        inner, outer, weights = scene.inner, scene.outer, np.broadcast_to(scene.weights, radii.shape)
        return [
            Wish(inner.splines, inner.slopes(), radii - inner.radii, _LABEL_WEIGHT * weights),
            Wish(outer.splines, outer.slopes(), 0 * radii, _PROFILE_WEIGHT * weights),
        ]

    def valve(self, scene: Scene, pose: Pose, opinion: FloatArray | None = None) -> float:
        """Where a reader would end the cavity: below the slices whose ring of muscle has opened.

        Only a slice that the descending base may have passed can be lost. A second `opinion` of how far
        each ring has opened, from 0 to 1, adds to the images' own: each misses openings that the other sees,
        and neither sees one in a whole ring.
        """
        base, spacing = self._stack.ventricle.base, self._stack.grid.spacing[0]
        descent = max(-pose.lengthwise[RIM], 0)
        opened = _ramp(self._wall_gaps(scene) - self._gaps, _OPEN_FROM, _OPEN_BY).max(axis=0)
        opened = opened if opinion is None else 1 - (1 - opened) * (1 - opinion)
        lost = np.minimum(opened, _ramp(descent - (base - self._heights), 0, 5))
        whole = self._heights[-1] + spacing / 2
        return float(max(base - descent, whole) - spacing * np.minimum.accumulate(lost[::-1]).sum())

    def mismatch(self, scene: Scene, valve: float) -> float:
        """The RMS difference from end-diastole in and around the wall, over that image's SD there."""
        held = self._heights < max(valve, self._heights[1])
        expected = self._at_sources(self._band, scene.outer)
        # A cavity darkens as its tissue comes to fill it.
        now, before = (
            np.clip(1 - self._tissue_share(each), 0, 1) for each in (scene.inner.radii, self._radii)
        )
        muscle = scene.muscle[:, None, None]
        dimming = np.minimum(now / np.maximum(before, 0.1), 1)[:, None, None]
        expected[..., :2] = muscle + (expected[..., :2] - muscle) * dimming
        seen = self._around_wall(scene)
        # A blank frame differs little from a dark wall, but has no contrast of its own.
        variance = max(min(self._band.var(), 9 * seen.var()), 1e-6)
        return float(np.sqrt(np.mean((seen - expected)[held] ** 2) / variance))

    def blood_in_wall(self) -> float:
        """The share of the labelled wall that looks like blood at end-diastole."""
        scene = self.scene(self.image(self._stack.ed_frame), self._deformation.rest)
        shades = self._shades(scene, scene.inner, scene.across_wall(_THROUGH_WALL))[self._has_wall]
        return float(_ramp(shades, _MUSCLE_UP_TO, _BLOOD_FROM).sum() / max(shades.size, 1))

    def _tissue_share(self, radii: FloatArray) -> FloatArray:
        """Of each slice's cavity, if it had these radii and kept all its tissue."""
        return self._tissue.mean(axis=1) / np.maximum(np.mean(radii**2, axis=1), 1)

    def _faces(self, pose: Pose) -> list[Rings]:
        return [self._deformation.sections(pose, self._heights, face) for face in FACES]

    def _along(
        self, image: NDArray[np.float32], rings: Rings, distances: FloatArray, slices: IntArray | None = None
    ) -> FloatArray:
        slices, pixel = self._slices if slices is None else slices, self._stack.grid.spacing[1:]
        return look_up(image, slices, (rings.centres + self._shifts[slices]) / pixel, RAYS / pixel, distances)

    def _shades(self, scene: Scene, rings: Rings, distances: FloatArray) -> FloatArray:
        """From 0 for muscle to 1 for blood."""
        muscle, blood = scene.muscle[:, None, None], scene.blood[:, None, None]
        return (self._along(scene.image, rings, distances) - muscle) / (blood - muscle)

    def _pool_brightness(self, image: NDArray[np.float32], inner: Rings) -> FloatArray:
        within = self._along(image, inner, np.maximum(inner.radii, 0)[..., None] * [0.25, 0.5, 0.7])
        return np.maximum(_percentile(within.reshape(len(within), -1), _BLOOD_PERCENTILE), 1e-6)

    def _blood_area(self, scene: Scene) -> FloatArray:
        """The squared radius that the blood on each ray would fill. It is sought as far as the mid-wall."""
        radii = np.clip(scene.inner.radii, 0, 90)
        ends = radii + np.clip((scene.outer.radii - radii) / 2, 1, 5)
        shares = (np.arange(40) + 0.5) / 40
        blood = _ramp(self._shades(scene, scene.inner, ends[..., None] * shares), _MUSCLE_UP_TO, _BLOOD_FROM)
        return ends**2 * (blood @ shares) / shares.sum()

    def _profile(self, scene: Scene, offsets: FloatArray) -> FloatArray:
        return np.clip(self._shades(scene, scene.outer, scene.outer.radii[..., None] + offsets), -0.5, 1)

    def _darkest_beyond(self, scene: Scene) -> FloatArray:
        shades = self._shades(scene, scene.inner, scene.inner.radii[..., None] + np.arange(-1.0, 8))
        return (shades[..., :-2] + shades[..., 1:-1] + shades[..., 2:]).min(axis=-1) / 3

    def _wall_gaps(self, scene: Scene) -> FloatArray:
        """The shares of each slice's rays that find blood, and lung, where the wall should be: (2, slice)."""
        wall = self._along(scene.image, scene.inner, scene.across_wall(_THROUGH_WALL[:3])).mean(axis=-1)
        empty = wall < _TOO_DARK * _median(scene.muscle)
        return np.mean([self._darkest_beyond(scene) > _TOO_BRIGHT, empty], axis=-1)

    def _around_wall(self, scene: Scene) -> FloatArray:
        within = scene.inner.radii[..., None] * [0.4, 0.6]
        beyond = scene.outer.radii[..., None] + [1.5, 3]
        return self._along(
            scene.image, scene.inner, np.dstack([within, scene.across_wall(_THROUGH_WALL), beyond])
        )

    def _at_sources(self, values: NDArray[Any], rings: Rings) -> FloatArray:
        """End-diastolic values (slice, ...) at the heights from which the rings have come."""
        place = np.interp(rings.sources, self._heights, np.arange(len(self._heights)))
        return np.tensordot(np.maximum(1 - np.abs(place[:, None] - np.arange(len(values))), 0), values, 1)


def _coil(
    image: NDArray[np.float32], cavity: BoolArray, wall: BoolArray, pixel: FloatArray
) -> NDArray[np.float32]:
    """The coil's sensitivity (row, column): one exponential slope through each slice's blood and muscle."""
    slices, *pixels = np.nonzero(cavity | wall)
    tissues = 2 * slices + wall[cavity | wall]
    columns = np.column_stack([*pixels, np.log(np.maximum(image[cavity | wall], 1e-3))])
    weights = np.ones(len(columns))
    for _ in range(6):
        sums = np.array([np.bincount(tissues, weights * each) for each in columns.T]).T
        centred = columns - sums[tissues] / np.bincount(tissues, weights)[tissues, None]
        slope = np.linalg.lstsq(centred[:, :2] * weights[:, None], centred[:, 2] * weights)[0]
        weights = 1 / (1 + ((centred[:, 2] - centred[:, :2] @ slope) / 0.15) ** 2)
    # A steeper slope is not the coil's, but that of labels in the wrong place.
    slope /= max(np.linalg.norm(slope / pixel) / _STEEPEST_COIL_PER_MM, 1)
    offsets = np.moveaxis(np.indices(image.shape[1:]), 0, -1) - columns[:, :2].mean(axis=0)
    return np.exp(np.clip(offsets @ slope, -1, 1)).astype(np.float32)


def _likeliest(log_likelihood: FloatArray, offsets: FloatArray, spread: float) -> FloatArray:
    """The posterior mean of an offset whose prior is normal around zero."""
    logs = log_likelihood - (offsets / spread) ** 2 / 2
    odds = np.exp(np.maximum(logs - logs.max(axis=-1, keepdims=True), -50))
    return odds @ offsets / odds.sum(axis=-1)


def _median(values: NDArray[Any]) -> Any:
    """numpy's own takes several times as long, since it selects three places in one slow pass."""
    parted = np.partition(values, half := len(values) // 2)
    return parted[half] if len(values) % 2 else (parted[:half].max() + parted[half]) / 2


def _percentile(values: FloatArray, percent: float) -> FloatArray:
    """Of the last axis, without the overhead of numpy's."""
    return np.sort(values)[..., round(percent / 100 * (values.shape[-1] - 1))]


def _ramp(values: FloatArray, start: FloatArray | float, end: FloatArray | float) -> FloatArray:
    return np.clip((values - start) / (end - start), 0, 1)
