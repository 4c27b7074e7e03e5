"""Finding mirrored left ventricles among those that share their triangles.

A mesh alone may not show that it is mirrored, yet its anterior and inferior segments would be swapped.
"""

from itertools import compress

import numpy as np

from myocohort.analyses.lv.variables import LV_HANDEDNESS
from myocohort.arrays import BoolArray, IntArray
from myocohort.stages.arguments import Objects
from myocohort.stages.batches import gather
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine
from myocohort.stages.stage import SetAside, StageNotes
from myocohort.store.writing import GroupWriter


@stage(writes=LV_HANDEDNESS, analysis="motion", version=1, screening=True)
def lv_handedness(lv_prepare: Objects, engine: Engine, writer: GroupWriter) -> StageNotes:
    from myocohort.motion.meshes.landmarks import mirrored

    subjects, names = list(lv_prepare), ("topology", "handedness", "shown_unmirrored")
    columns = gather(engine, "Comparing left ventricles", list(lv_prepare.values()), *names)
    topology, handedness, shown = map(np.array, columns)
    odd = np.zeros(len(subjects), bool)
    for each in np.unique(topology):
        alike = topology == each
        odd[alike] = _mirror_images(handedness[alike], shown[alike])
    writer.write({"subject": subjects, "topology": topology, "mirrored": odd})
    fault = mirrored("Other subjects' endocardia have the same triangles, but the opposite handedness")
    return StageNotes([SetAside.of(name, "motion", fault) for name in compress(subjects, odd)])


def _mirror_images(handedness: IntArray, shown: BoolArray) -> BoolArray:
    """Hearts whose own anatomy shows them unmirrored decide, or else the majority. A tie trusts nobody."""
    usual = np.sign(handedness[shown].sum() or handedness.sum())
    return (handedness != usual) & ~shown
