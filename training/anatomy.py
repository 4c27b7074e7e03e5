"""Slices through generated hearts, in three dimensions, with the labels that a reader would draw.

Lengths are in mm. z runs from the mitral valve to the apex, x toward the right ventricle, and y toward the
anterior wall. A shape is a signed distance within the slice, negative inside. The ranges are wide ones
from textbook anatomy, and none is fitted to data.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from training.draws import Draws, inside, paint, turned

_ABSENT = 1e3


@dataclass(frozen=True)
class _Left:
    cavity: Tensor
    outside: Tensor
    """The epicardium."""
    muscle: Tensor
    """Papillary muscles and trabeculae, which count as cavity."""
    radius: Tensor
    outer_radius: Tensor
    outer_here: Tensor
    below_valve: Tensor


def hearts(draw: Draws, surroundings: Tensor, place: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    """Pictures and labels, each (picture, 1, y, x), of hearts painted over `surroundings`."""
    squeeze = (draw.between(-0.6, 1.5)).clamp(0, 1)
    length = draw.between(68, 105) * (1 - 0.15 * squeeze)
    x, y, z, level, long_axis = _slab(draw, place, length)
    overload = draw.chance(0.22) * draw.between(0.2, 1)
    left = _left_ventricle(draw, x, y, z, length, squeeze, overload)
    right, right_muscle, below_tricuspid = _right_ventricle(draw, x, y, z, length, squeeze, overload, left)
    atrium, aorta, right_atrium, outflow = _above_the_valves(draw, x, y, z, squeeze, left)

    blood = draw.between(0.5, 1)
    wall = blood * (draw.between(0.12, 0.45) + draw.chance(0.2) * draw.between(0, 0.25))
    # After a contrast agent, scar is nearly as bright as blood.
    enhanced = draw.chance(0.12) * draw.between(0.2, 0.75) * (2 * draw.field(45)).clamp(0, 1)
    wall = (wall * (1 + 0.08 * draw.field(20) + 0.05 * draw.field(4))).lerp(blood, enhanced)
    swirl = draw.between(0, 0.13) * (draw.field(22) + 0.6 * draw.field(8))
    left_blood, right_blood = blood * (1 + swirl), blood * draw.between(0.6, 1.15) * (1 - swirl)
    right_wall, thin = draw.between(1, 3.5) + 2 * squeeze * draw.between(0, 1), draw.between(0.8, 2.6)
    ventricle = torch.maximum(left.outside, -left.below_valve)
    right_pool = torch.minimum(torch.maximum(right, -below_tricuspid), outflow)
    chambers = torch.stack([ventricle, right_pool - right_wall, atrium - 2, aorta - 2, right_atrium - 2])
    picture = _in_fat(draw, surroundings, chambers.amin(0), x, y, z / length, blood, left)

    picture = paint(paint(picture, right_atrium - thin, wall), right_atrium, right_blood)
    picture = paint(paint(picture, right_pool - right_wall, wall), right_pool, right_blood)
    picture = paint(picture, torch.maximum(right_muscle, right_pool), wall.lerp(blood, draw.between(0, 0.5)))
    picture = paint(picture, torch.maximum(right_atrium + thin, below_tricuspid - 4), right_blood)
    picture = paint(paint(picture, atrium - thin, wall), atrium, left_blood)
    picture = paint(paint(picture, ventricle, wall), torch.maximum(aorta - thin, z - 2), wall)
    pool = torch.minimum(torch.maximum(left.cavity, -left.below_valve - 2), aorta)
    picture = paint(picture, pool, left_blood)
    picture = paint(
        picture, torch.maximum(left.muscle, left.cavity - 1), wall.lerp(blood, draw.between(0, 0.25))
    )
    leaflets = torch.hypot(x / draw.between(0.4, 0.9), y / draw.between(0.2, 0.8)) - left.radius
    leaflets = torch.maximum((leaflets + 3 * draw.field(14)).abs() - 1, (z - 5).abs() - 9)
    picture = paint(picture, torch.maximum(leaflets, pool), left_blood * draw.between(0.55, 1.1))

    # As readers do, take a slice whole if half of it is ringed by muscle, and close its ring.
    labels = torch.where(torch.maximum(right_pool, -z - 6) < 0, 3, 0)
    labels = torch.where((below_tricuspid < 0) & (outflow > 0), 0, labels)
    counted = level > 2
    labels = torch.where(left.outside < 0, 2 * counted, labels)
    labels = torch.where((aorta < 0) & (left.cavity > 2.5), 0, labels)
    labels = torch.where(left.cavity < 0, 1 * counted, labels)
    return picture.mean(1, keepdim=True), labels[:, 1:2] * (1 - long_axis).long()


def _slab(
    draw: Draws, place: tuple[Tensor, Tensor], length: Tensor
) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """x, y and z of three planes within a slice; the z of its middle; and whether it is a long axis."""
    size = draw.between(0.88, 1.1) - draw.chance(0.15) * draw.between(0, 0.3)
    at_base, long_axis = draw.chance(0.36), draw.chance(0.04)
    level = torch.lerp(length * draw.between(0.05, 1.25), draw.between(-28, 18), at_base)
    level = torch.lerp(level, 0.35 * length, long_axis)
    depth = torch.tensor([-1.0, 0.0, 1.0]).view(1, 3, 1, 1) * draw.between(1.6, 3.4)
    x, z = turned(place[0] / size, depth, torch.lerp(draw.about(0.11), draw.between(1.2, 1.9), long_axis))
    x, y = turned(x, place[1] / size, draw.between(0, math.tau))
    return x, y, z + level, level, long_axis


def _profile(z: Tensor, widest: Tensor, tip: Tensor, bluntness: Tensor) -> Tensor:
    """A bullet's radius as a share of its largest. It is negative beyond the tip."""
    left = 1 - ((z - widest) / (tip - widest)).abs() ** bluntness
    return left.sign() * left.abs().sqrt()


def _sector(angle: Tensor, middle: Tensor, sharpness: Tensor) -> Tensor:
    return (sharpness * ((angle - middle).cos() - 1)).exp()


def _left_ventricle(
    draw: Draws, x: Tensor, y: Tensor, z: Tensor, length: Tensor, squeeze: Tensor, overload: Tensor
) -> _Left:
    """`squeeze` is 0 at end-diastole and 1 at end-systole. An `overload` of the right flattens the septum."""
    thick, dilated = draw.chance(0.28), draw.between(0, 1) ** 1.6 * (1 - overload)
    resting = 21 + 20 * dilated * (1 - 0.65 * thick)
    thickness = draw.between(5, 10.5) + thick * draw.between(1, 8)
    shortening = draw.between(0.25, 0.5) * (1 - 0.75 * dilated * (1 - thick)) + thick * draw.between(0, 0.25)
    radius = resting * (1 - squeeze * shortening)
    # Muscle keeps its volume.
    outer = (radius**2 + thickness * (2 * resting + thickness) * (1 + 0.15 * squeeze)).sqrt()

    angle = torch.atan2(y, x)
    flat_septum = draw.between(0, 0.07) + overload * draw.between(0, 0.5)
    distance = torch.hypot(x, y) * (1 + flat_septum * _sector(angle, draw.about(0.2), draw.between(2, 4)))
    widest, bluntness = 0.28 * length, draw.between(1.9, 3)
    cap = draw.between(3, 8) + thick * draw.between(0, 12) * (0.4 + squeeze)
    outer_here = outer * _profile(z, widest, length + 5, bluntness)
    inner_here = radius * _profile(z, widest, length + 5 - cap, bluntness - 0.5 * squeeze)

    uneven = 1 + 0.09 * draw.field(28) + draw.between(0, 0.2) * angle.cos()
    uneven = uneven + thick * draw.between(0, 0.7) * _sector(angle, draw.about(0.6), draw.between(1, 4))
    scar = draw.chance(0.22) * (1 - thick) * draw.between(0.3, 0.7)
    uneven = uneven * (1 - scar * _sector(angle, draw.between(0, math.tau), draw.between(1, 4)))
    below_valve = z + draw.about(0.1) * x + draw.about(0.1) * y + 1.2 * draw.field(25)
    taper = (0.55 + below_valve / draw.between(15, 40)).clamp(0.3, 1)
    half = (outer_here - inner_here.clamp(min=0)) / 2
    change = half * (uneven * taper - 1)
    cavity = distance - inner_here + change + draw.between(0, 0.5) * draw.field(11)
    cavity = torch.where(inner_here > 0, cavity, distance + 3 - inner_here)
    outside = torch.where(
        inner_here > 0, torch.minimum(distance - outer_here - change, cavity - 2.4), distance - outer_here
    )

    along = z / length
    depth = (
        draw.between(0.5, 6) * (0.25 + along.clamp(0, 1)) * (1 - 0.8 * _sector(angle, 0 * thick, 2 + thick))
    )
    # In systole the trabeculae close up, and a reader takes them for wall.
    depth = depth * (inner_here / 16).clamp(0.2, 1) * (1 - 0.6 * squeeze)
    grain = 0.75 * draw.field(4) + 0.6 * draw.field(3.5, 3)
    muscle = 2.5 * (draw.between(-0.2, 0.7) - grain) + (-cavity - depth).clamp(min=0) * 1.5
    for side in (2.1, 2.1, -2.2, -2.2):
        bearing = side + draw.about(0.33)
        girth = draw.between(1.5, 5.2) * (1 + 0.25 * thick)
        girth = girth * _profile(along, draw.between(0.45, 0.6), draw.between(0.75, 0.88), 2 + 0 * thick)
        girth = torch.minimum(girth, 0.42 * inner_here)
        reach = (
            inner_here
            - girth * draw.between(0.4, 1.3)
            - (0.6 - along).clamp(min=0) * draw.between(0, 18) * (1 - squeeze)
        )
        papillary = torch.hypot(x - reach * bearing.cos(), y - reach * bearing.sin()) - girth
        muscle = torch.minimum(muscle, papillary + 0.7 * grain)
    return _Left(cavity, outside, muscle + (10 - z).clamp(min=0), radius, outer, outer_here, below_valve)


def _right_ventricle(
    draw: Draws,
    x: Tensor,
    y: Tensor,
    z: Tensor,
    length: Tensor,
    squeeze: Tensor,
    overload: Tensor,
    left: _Left,
) -> tuple[Tensor, Tensor, Tensor]:
    """A rounded triangle that wraps the septum; its trabeculae; and the depth below its valve."""
    tip = length * (draw.between(0.78, 1.02) + 0.3 * overload - 0.08 * squeeze)
    share = _profile(z, 0.1 * length, tip, draw.between(1.1, 2.2))
    width = (
        (draw.between(12, 40) + 32 * overload) * (1 - squeeze * draw.between(0.1, 0.5)) * share.clamp(min=0)
    )
    septum = left.outer_here.clamp(min=6)
    across = (
        (septum * draw.between(0.85, 1.25) + (0.25 + 0.12 * overload) * width)
        * (1 - 0.15 * squeeze)
        * share.clamp(0.02) ** 0.35
    )
    deep = 0.5 * septum + 0.72 * width
    u, v = turned(x, y, draw.between(0, 0.6) * (z / length - 0.4))
    u, v = (u - 0.5 * septum - 0.28 * width) / deep, (v - draw.about(4)) / across
    angle = torch.atan2(v, u)
    corners = 1 + draw.between(0.03, 0.16) * (3 * (angle + 0.75 + draw.about(0.25))).cos()
    pool = (torch.hypot(u, v) - corners) * torch.minimum(deep, across) + draw.between(0.3, 1.5) * draw.field(
        16
    )
    pool = pool + _ABSENT * (share <= 0)
    depth = draw.between(2, 15) * (0.4 + (z / length).clamp(0, 1)) * (1 + overload)
    grain = 0.8 * draw.field(4.5) + 0.5 * draw.field(4, 3)
    muscle = 2.5 * (draw.between(0, 1.1) - grain) + 0.6 * (-pool - depth).clamp(min=0)
    valve = draw.between(-4, 8) + 7 * squeeze - draw.between(0.05, 0.3) * y + draw.about(0.1) * (x - 40)
    return pool, muscle + 0.2 * (12 - z).clamp(min=0), z - valve


def _above_the_valves(
    draw: Draws, x: Tensor, y: Tensor, z: Tensor, squeeze: Tensor, left: _Left
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The left atrium, the aorta with its outflow tract, the right atrium, and the right outflow tract."""
    rough = draw.between(0.5, 2.5) * draw.field(20)
    size = draw.between(18, 29) + 4 * squeeze
    u, v = turned(x + draw.between(-2, 6), y + draw.between(0, 8), draw.between(0, math.tau))
    atrium = torch.hypot(u * draw.between(0.8, 1), v * draw.between(1, 1.2)) + rough
    atrium = atrium - size * _profile(z, -draw.between(14, 24), draw.between(5, 16), draw.between(2, 3))
    for bearing, level in ((2.0, -8), (3.3, -22), (-1.6, -24)):  # The appendage, and two veins.
        u, v = turned(x, y, draw.about(0.3) - bearing)
        branch = torch.hypot(v + 2 * rough, z - level - draw.about(4)) - draw.between(2, 9)
        atrium = torch.minimum(atrium, torch.maximum(branch, (u - size).abs() - draw.between(8, 22)))
    atrium = torch.maximum(atrium, 2 * (left.below_valve - 1))

    start = draw.between(8, 22)
    risen = ((start - z) / (start + 8)).clamp(0, 1.35)
    reach = torch.lerp(0.4 * left.radius, 0.6 * left.outer_radius + draw.between(4, 13), risen)
    u, v = turned(x, y, -draw.between(0.2, 0.8))
    cusps = 1 + 0.07 * (z < -4) * (3 * torch.atan2(v, u - reach) + draw.between(0, 6)).cos()
    aorta = torch.hypot(u - reach, v) - draw.between(11, 17) * cusps * (3 * risen).clamp(max=1).sqrt()
    aorta = aorta + (z - start).clamp(min=0) * 5 + 2 * (risen == 0)

    middle = left.outer_radius + draw.between(8, 20), -draw.between(8, 24)
    right_atrium = torch.hypot((x - middle[0]) * draw.between(0.9, 1.2), y - middle[1]) - rough
    right_atrium = right_atrium - (draw.between(18, 32) + 3 * squeeze) * _profile(
        z, -draw.between(8, 18), draw.between(6, 14) + 7 * squeeze, 2.5 + 0 * squeeze
    )
    right_atrium = right_atrium + (z - 22).clamp(min=0) * 5

    u, v = turned(x, y, -(draw.between(0.75, 1.15) - z.clamp(-30, 20) * draw.between(0.004, 0.014)))
    reach = left.outer_radius + draw.between(7, 15)
    outflow = torch.hypot(u - reach, v / (1 + (z + 10).clamp(0, 30) * draw.between(0, 0.04))) + 0.5 * rough
    outflow = (
        outflow - draw.between(10, 16) * (1 - 0.2 * squeeze) + (z - draw.between(4, 14)).clamp(min=0) * 1.3
    )
    return atrium, aorta, right_atrium, outflow


def _in_fat(
    draw: Draws,
    picture: Tensor,
    heart: Tensor,
    x: Tensor,
    y: Tensor,
    along: Tensor,
    blood: Tensor,
    left: _Left,
) -> Tensor:
    """Epicardial fat, with the dark edge of chemical shift, inside a pericardium that may hold fluid."""
    grooves = (-((y.abs() - left.outer_here) ** 2 + (x - 0.3 * left.outer_here) ** 2) / 300).exp()
    ends = (along - 0.75).clamp(0, 0.4) * 25 + (0.1 - along).clamp(0, 0.15) * 30
    depth = draw.between(0, 1.3) * (1.5 + 3 * draw.field(35) + 7 * grooves + ends)
    fat = blood * draw.between(0.55, 1.6) * (1 + 0.12 * draw.field(9))
    dark = blood * draw.between(0.03, 0.3)
    sac = heart - depth.clamp(min=0)
    picture = paint(picture, sac - draw.between(0, 7) * (draw.field(50) - 0.3) + 1, fat)
    picture = paint(picture, sac - draw.between(-1, 1.6), dark)
    picture = paint(picture, heart - depth, fat)
    picture = paint(
        picture, torch.maximum(sac, 3 * (1.7 - draw.field(5))), dark.lerp(blood, draw.between(0, 1))
    )
    edge = inside(heart - draw.between(0, 1.6)) * inside(1 - depth) * draw.between(0, 1)
    return picture + edge * (dark - picture)


def other_organs(draw: Draws) -> Tensor:
    """Lung, liver, fat and muscle in patches, with vessels and a hollow organ: (picture, 1, y, x)."""
    regions = draw.field(75, 6) + draw.between(0, 0.25) * draw.field(16, 6)
    best, region = regions.max(1, keepdim=True)
    tissues = [(0, 0.08), (0, 0.15), (0.15, 0.45), (0.15, 0.4), (0.5, 1.3), (0, 1)]
    picture = torch.cat([draw.between(*each) for each in tissues], 1).expand_as(regions).gather(1, region)
    picture = picture * (1 + draw.between(0, 0.25) * draw.field(6) + 0.12 * draw.field(25))
    border = 30 * (best - regions.scatter(1, region, -_ABSENT).amax(1, keepdim=True))
    picture = paint(
        paint(picture, border - draw.between(-3, 7), draw.between(0, 0.15)),
        border - draw.between(-3, 5),
        draw.between(0.3, 1.2),
    )
    picture = paint(picture, 3 * (draw.between(1.6, 3) - draw.field(5)), draw.between(0.2, 0.9))
    for largest, wall in ((32, 5), (22, 3), (15, 2), (9, 1)):
        x, y = draw.plane(5)
        organ = torch.hypot((x + draw.about(45)) * draw.between(0.5, 1), y + draw.about(45))
        organ = organ - largest * draw.between(0.4, 1) + _ABSENT * draw.chance(0.45)
        picture = paint(picture, organ - wall * draw.between(0.3, 1), draw.between(0.05, 0.4))
        contents = draw.between(0.05, 1.1) * (1 + draw.between(0, largest / 80) * draw.field(7))
        picture = paint(picture, organ + largest / 16 * draw.field(7), contents)
    return picture
