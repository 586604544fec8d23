"""Many binaries as an array for each parameter, and one binary as a number for each."""

from collections.abc import Mapping

import numpy as np

Points = dict[str, np.ndarray]


def row(points: Points, index: int) -> dict[str, float]:
    return {name: float(values[index]) for name, values in points.items()}


def as_points(point: Mapping[str, float]) -> Points:
    return {name: np.array([value]) for name, value in point.items()}


def selected(points: Points, which: np.ndarray | slice) -> Points:
    return {name: values[which] for name, values in points.items()}
