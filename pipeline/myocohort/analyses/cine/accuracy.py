"""What is said beside an ejection fraction from tracking. `benchmarks/validation/cine.py` measures it."""

TRACKED_EF = (
    "On real hearts, an ejection fraction from tracking differs from that of manual contours by about "
    "4 points (SD). Each heart's has a 95 % interval."
)
