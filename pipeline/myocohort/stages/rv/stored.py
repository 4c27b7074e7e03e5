"""The template as the later stages use it."""

from dataclasses import dataclass

from myocohort.arrays import Points
from myocohort.store.groups import open_unchecked
from myocohort.strain.regions import Zones
from myocohort.strain.wall import Wall


@dataclass(frozen=True)
class Template:
    wall: Wall
    zones: Zones
    mean_shape: Points
    definitions: tuple[str, ...]


def read_template(store: str) -> Template:
    group = open_unchecked(store, "rv_template", chunks=None)
    found = {name: variable.values for name, variable in group.variables.items()}
    wall = Wall(
        found["uncropped_point"],
        found["triangles"],
        int(found["apex"]),
        found["tricuspid_rim"],
        found["pulmonary_rim"],
    )
    zones = Zones(tuple(found["zone"]), found["septal"], found["point_zone"], str(found["zone_source"]))
    return Template(wall, zones, found["mean_shape"], tuple(found["definition"]))
