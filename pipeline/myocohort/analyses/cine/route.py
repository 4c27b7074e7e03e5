"""From one cine to its variables of the groups `cine` and `motion`, for `track_cine` and for a study.

A study stores the prepared images and the tracking, so that other limits do not have it track again.
"""

from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from myocohort.analyses.cine.contoured import labelled_systole
from myocohort.analyses.cine.pictures import Picture, contour_picture
from myocohort.arrays import Arrays, Values, as_arrays
from myocohort.errors import InputError
from myocohort.geometry.cycle import Stated
from myocohort.geometry.plausibility import require_phases, require_possible_duration
from myocohort.inputs.images.limits import require_frame
from myocohort.measures.declaration import FOUND_RV_LABEL
from myocohort.motion.cine.checks import Limits, failed_checks
from myocohort.motion.cine.deformation import Pose
from myocohort.motion.cine.faces import measured_on_faces, polyaffine_of, wall_tracks
from myocohort.motion.cine.quality import measure_quality
from myocohort.motion.cine.screening import require_labelled_base, require_one_ventricle
from myocohort.motion.cine.stack import Stack
from myocohort.motion.cine.tracker import Tracking, track
from myocohort.motion.cine.walls import NO_SEPTUM, named_segments, without_unnamed
from myocohort.motion.frame import AnatomicalFrame
from myocohort.motion.summary import follow, summarise
from myocohort.motion.wall import Wall
from myocohort.segmentation.network import Network

if TYPE_CHECKING:
    from myocohort.inputs.images.cine import Cine

_PARALLEL = np.cos(np.radians(15))
_FOLLOWED = "followed."
_PASSED_ON = ("ed_frame", "septum_source", "mirrored", "cavity_label", "wall_label", "rv_label", "segmenter")


class FailedTrackingError(InputError):
    """A tracking that failed its checks. From `track_cine`, it has the `picture` of its contours."""

    picture: Picture


@dataclass(frozen=True)
class CineRoute:
    """Each step is worked out from those above it when it is first needed, unless a study hands it in."""

    prepared: Arrays
    stored_tracking: Arrays | None = None

    @classmethod
    def of(cls, cine: "Cine", stated: Stated) -> Self:
        require_possible_duration(len(cine.stack.cine), stated)
        if not stated.accept:
            require_one_ventricle(cine.stack)
            require_labelled_base(cine.stack, Network().probabilities)
        # Refuses a ventricle that lacks a segment, while `check` can still say so.
        cine.stack.myocardium(cine.septum)
        prepared: Values = {
            **replace(cine.stack, frame_ms=cine.frame_ms).arrays(),
            **cine.surroundings.arrays(),
            "segmenter": cine.segmenter,
            "septum": cine.septum,
            "septum_source": cine.septum_source,
            "mirrored": np.nan if cine.mirrored is None else float(cine.mirrored),
            **{f"{role}_label": number for role, number in asdict(cine.roles).items()},
        }
        return cls(as_arrays(prepared))

    @cached_property
    def stack(self) -> Stack:
        return Stack.of(self.prepared)

    @property
    def frame(self) -> AnatomicalFrame:
        """That of `wall`, which takes longer to find."""
        return self.stack.frame(self.prepared["septum"], mirrored=bool(self.prepared["mirrored"] == 1))

    @cached_property
    def wall(self) -> Wall:
        return self.stack.myocardium(self.prepared["septum"], mirrored=bool(self.prepared["mirrored"] == 1))

    @cached_property
    def tracked(self) -> Arrays:
        """The poses, the model's `matrices` from end-diastole on, and variables of the group `cine`."""
        if self.stored_tracking is not None:
            return self.stored_tracking
        stack, wall = self.stack, self.wall
        tracking, evidence = track(stack, Network().probabilities)
        matrices = polyaffine_of(tracking, wall)
        followed = follow(wall, matrices)
        left, right = stack.labelled_volumes()
        found = as_arrays(
            {
                **measure_quality(tracking, evidence, followed),
                **{_FOLLOWED + name: curve for name, curve in followed.items()},
                **{name: self.prepared[name] for name in _PASSED_ON},
                **asdict(tracking.poses),
                "matrices": matrices,
                "tracked_volume": tracking.volumes,
                "lv_labelled_volume": left,
                "rv_labelled_volume": right * np.nan if self.rv_label == FOUND_RV_LABEL else right,
                "lv_wall_volume": stack.wall_volume(),
                "labelled_frames": max(len(stack.contours), 1),
                "orientation_lost": not stack.grid.is_oblique,
                "frames": len(stack.cine),
                "voxel_size": stack.grid.spacing,
            }
        )
        if (systole := labelled_systole(found, None, trusted=True)) is None:
            systole = int(tracking.volumes.argmin())
        picture = contour_picture(
            tracking, wall.frame, evidence.planes, systole, arrow=bool(found["septum_source"] != NO_SEPTUM)
        )
        return {**found, "es_frame": np.array(systole), "picture": picture}

    @cached_property
    def tracking(self) -> Tracking:
        return Tracking(self.stack, Pose(*(self.tracked[each.name] for each in fields(Pose))))

    def variables(self, stated: Stated, limits: Limits | None) -> Arrays:
        """Those of the group `motion`. Without `limits`, the user has overruled the tracking's checks."""
        tracking, stack, wall, matrices = self.tracking, self.stack, self.wall, self.tracked["matrices"]
        stated = self._judged(stated, limits)
        followed = {
            name.removeprefix(_FOLLOWED): curve
            for name, curve in self.tracked.items()
            if name.startswith(_FOLLOWED)
        }
        summary = summarise(
            *(wall, matrices, followed, stack.blood(), stated),
            tracks=wall_tracks(tracking, wall),
            volumes=np.roll(tracking.volumes, -stack.ed_frame),
        )
        found = {**summary, **measured_on_faces(tracking, wall, matrices, int(summary["es_frame"]))}
        # One view sees two walls of six, and its value depends on which.
        if self._views < 2:
            assumed = [name for name in found if "longitudinal" in name or name == "mitral_excursion"]
            found |= {name: found[name] * np.nan for name in assumed}
        given: Values = {"route": "cine", "stratum": self._stratum()}
        source = str(self.prepared["septum_source"])
        named = named_segments(source, float(self.prepared["mirrored"]))
        return without_unnamed(as_arrays({**found, **given, "septum_source": source}), named)

    def _stratum(self) -> str:
        """Each of these moves radial strain by several points, and differently in each disease."""
        later = [each for each in self.stack.contours if each.frame != self.stack.ed_frame]
        labels = "ES wall" if any(each.wall.any() for each in later) else "ES cavity" if later else "ED only"
        labels = "automatic" if self._is_automatic else labels
        return f"cine, {labels}{('', ', 1 long axis', ', 2 long axes', ', long axes')[min(self._views, 3)]}"

    @property
    def rv_label(self) -> int:
        """The right ventricle's number in the labels that we export for a reader to correct."""
        return FOUND_RV_LABEL if self._is_automatic else int(self.prepared["rv_label"])

    @property
    def _is_automatic(self) -> bool:
        return bool(self.prepared["segmenter"] != "")

    @property
    def _views(self) -> int:
        """How many long axes guided the tracking. Planes that are nearly parallel see the same walls."""
        normals = np.reshape([view.grid.directions[0] for view in self.stack.long_axes], (-1, 3))
        repeats = np.triu(np.abs(normals @ normals.T) > _PARALLEL, 1).any(axis=0)
        return min(int(self.tracked["long_axes_used"]), int((~repeats).sum()))

    def _judged(self, stated: Stated, limits: Limits | None) -> Stated:
        """What is stated, completed from the images and their labels, unless the tracking is refused."""
        if limits and (failures := failed_checks(self.tracked, limits, any_frame=stated.accept)):
            raise FailedTrackingError(
                f"the tracking failed: {failures}.",
                "To keep it, accept it on the review page, or put yes in the column `accept_tracking`.",
                "failed tracking",
            )
        volumes = self.tracked["tracked_volume"]
        stated = replace(
            stated, ed_frame=self.stack.ed_frame, frame_ms=stated.frame_ms or self.stack.frame_ms
        )
        if stated.es_frame is not None:
            require_frame("end-systole", stated.es_frame, len(volumes))
        require_possible_duration(len(volumes), stated)
        labelled = labelled_systole(self.tracked, stated.es_frame, trusted=limits is not None)
        if labelled is not None and (labelled != volumes.argmin() or stated.es_frame is not None):
            return replace(stated, es_frame=labelled)
        if limits:
            # Whoever labels just two frames has stated that the second is end-systole.
            pair = labelled is not None and self.tracked["labelled_frames"] <= 2
            faces = self.tracking.faces.reshape(len(volumes), -1, 3)
            require_phases(volumes, faces, replace(stated, es_frame=labelled) if pair else stated)
        return stated
