"""Corrections to a tray's picture, each with its words for the record. Numbers change, so the record gives places."""

from collections.abc import Collection, Sequence

import numpy as np

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.photos import tray_corrections
from seedstation.photos.coins import coin_at, find_coin
from seedstation.photos.counting import without_coin
from seedstation.photos.outlines import Point
from seedstation.photos.picture_scale import line_scale, resolution_scale
from seedstation.photos.tray_photos import TrayPhoto, picture_of


def split_seed(photo: TrayPhoto, index: int) -> TrayPhoto:
    told = Message("corrected.split", places=_places(photo, [index]))
    return photo.corrected(told, tray_corrections.split(photo.survey.tray, index))


def split_across(photo: TrayPhoto, start: Point, end: Point) -> TrayPhoto:
    """The outline that most of the line lies in."""
    tray = photo.survey.tray
    under = [tray_corrections.seed_at(tray, (x, y)) for x, y in np.linspace(start, end, 11)[1:-1]]
    if not (crossed := [index for index in under if index is not None]):
        raise SeedStationError("tray.not_divided")
    index = max(crossed, key=crossed.count)
    told = Message("corrected.split", places=_places(photo, [index]))
    return photo.corrected(told, tray_corrections.split_along(tray, index, start, end))


def join_seeds(photo: TrayPhoto, indices: Collection[int]) -> TrayPhoto:
    told = Message("corrected.joined", places=_places(photo, indices))
    return photo.corrected(told, tray_corrections.join(photo.survey.tray, indices))


def remove_seeds(photo: TrayPhoto, indices: Collection[int]) -> TrayPhoto:
    told = Message("corrected.removed", count=len(indices), places=_places(photo, indices))
    return photo.corrected(told, tray_corrections.remove(photo.survey.tray, indices))


def count_seeds(photo: TrayPhoto, index: int, holds: int) -> TrayPhoto:
    told = Message("corrected.counted", count=holds, places=_places(photo, [index]))
    return photo.corrected(told, tray_corrections.set_count(photo.survey.tray, index, holds))


def add_seed(photo: TrayPhoto, stroke: Sequence[Point]) -> TrayPhoto:
    """From a click on it, or a line around it."""
    before = photo.survey.tray
    if len(stroke) == 1:
        after = tray_corrections.add(before, picture_of(photo.source), stroke[0])
    else:
        after = tray_corrections.add_outline(before, stroke)
    x, y = np.mean(stroke, axis=0)
    if (index := tray_corrections.seed_at(before, (x, y))) is not None:
        raise SeedStationError("tray.seed_already", number=index + 1)
    return photo.corrected(Message("corrected.added", places=[_place((x, y))]), after)


def use_area(photo: TrayPhoto, start: Point, end: Point) -> TrayPhoto:
    kept = tray_corrections.keep_area(photo.survey.tray, [start, end])
    told = Message("corrected.area", start=_place(start), end=_place(end), count=photo.survey.tray.count - kept.count)
    return photo.corrected(told, kept)


def scale_by_coin(photo: TrayPhoto, click: Point | None, millimetres: float) -> TrayPhoto:
    """Without a click, the coin is searched for."""
    picture = picture_of(photo.source)
    coin = coin_at(picture, click) if click else find_coin(picture, photo.survey.tray)
    told = Message("corrected.coin", millimetres=millimetres, pixels=coin.diameter, place=_place((coin.x, coin.y)))
    return photo.corrected(told, without_coin(photo.survey.tray, coin), coin.scale(millimetres))


def scale_by_line(photo: TrayPhoto, start: Point, end: Point, millimetres: float) -> TrayPhoto:
    told = Message("corrected.line", millimetres=millimetres, start=_place(start), end=_place(end))
    return photo.corrected(told, scale=line_scale(start, end, millimetres))


def scale_by_resolution(photo: TrayPhoto, dpi: float) -> TrayPhoto:
    return photo.corrected(Message("corrected.resolution", dpi=dpi), scale=resolution_scale(dpi))


def _places(photo: TrayPhoto, indices: Collection[int]) -> list[str]:
    return [_place(photo.seeds[index].centre) for index in sorted(indices)]


def _place(point: Point) -> str:
    return f"({point[0]:.0f}, {point[1]:.0f})"
