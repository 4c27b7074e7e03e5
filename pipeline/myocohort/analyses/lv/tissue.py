"""The tracked faces of one heart, as its Dataset holds them for `move_points`."""

import xarray as xr

from myocohort.motion.faces import Faces


def with_faces(heart: xr.Dataset, faces: Faces) -> xr.Dataset:
    def about(meaning: str) -> dict[str, str]:
        return {"long_name": meaning}

    return heart.assign(
        wall_points=(
            ("frame", "wall_point", "xyz"),
            faces.points,
            about("The tracked faces of the wall") | {"units": "mm"},
        ),
        wall_triangles=(("wall_triangle", "corner"), faces.triangles, about("Their triangles")),
        wall_face=("wall_point", faces.face, about("0 on the endocardium, 1 the epicardium, 2 the septum")),
    )


def faces_in(heart: xr.Dataset) -> Faces:
    points, triangles, face = (heart[f"wall_{part}"].values for part in ("points", "triangles", "face"))
    return Faces(points, triangles, face, int(heart["ed_frame"]), whole=heart["route"].item() == "cine")
