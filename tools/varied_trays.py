"""Random trays of every kind, with their truth: what the seed finder's network learns from and is tested on."""

import colorsys
import io
import string
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from seedstation.common.arrays import Floats
from seedstation.example.seed_drawing import Canvas, Colour, Light, Look, draw_seed, noise

Rng = np.random.Generator


@dataclass(frozen=True, eq=False)
class VariedTray:
    pixels: np.ndarray  # rows, columns, RGB
    numbers: np.ndarray  # of the seed at each pixel, or 0
    depth: Floats
    coin: np.ndarray
    heap: np.ndarray
    width: float  # of a whole seed, in pixels


def spread(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def sometimes(rng: Rng, chance: float, low: float, high: float) -> float:
    return rng.uniform(low, high) if rng.random() < chance else 0.0


def seed_colour(rng: Rng) -> Colour:
    hue = rng.normal(0.09, 0.04) % 1 if rng.random() < 0.8 else rng.random()
    saturation = rng.uniform(0, 0.2) if rng.random() < 0.3 else rng.uniform(0.15, 0.75)
    return colorsys.hsv_to_rgb(
        hue, saturation, rng.uniform(0.08, 0.45) if rng.random() < 0.3 else rng.uniform(0.4, 1.1)
    )


def backdrop_colour(rng: Rng) -> Colour:
    value = [rng.uniform(0, 0.12), rng.uniform(0.1, 0.6), rng.uniform(0.6, 1)][rng.choice(3, p=[0.28, 0.42, 0.3])]
    return colorsys.hsv_to_rgb(rng.random(), rng.uniform(0, 0.15 if rng.random() < 0.7 else 0.8), value)


def species(rng: Rng, width: float, backdrop: Colour) -> Look:
    colour = seed_colour(rng)
    while np.abs(np.subtract(colour, backdrop)).max() < 0.07 + 0.12 * max(backdrop):
        colour = seed_colour(rng)
    slenderness = [rng.uniform(1, 1.3), rng.uniform(1.25, 1.9), rng.uniform(1.9, 3.2), spread(rng, 3, 9)]
    ratio = slenderness[rng.choice(4, p=[0.2, 0.32, 0.3, 0.18])]
    return Look(
        width * ratio,
        width,
        colour,
        squareness=rng.uniform(1.7, 2.7),
        taper=sometimes(rng, 0.5, 0, 0.35),
        bend=sometimes(rng, 0.35, 0, 0.3),
        lumps=spread(rng, 0.008, 0.06),
        relief=rng.uniform(0.05, 0.85 if ratio < 2 else 0.6),
        rim=sometimes(rng, 0.45, -0.7, 0.9),
        gloss=sometimes(rng, 0.35, 0.05, 0.5),
        grain=spread(rng, 0.015, 0.2),
        streaks=sometimes(rng, 0.12, 0.03, 0.25),
        crease=sometimes(rng, 0.45 if 1.2 < ratio < 2.4 else 0.12, 0.2, 0.9) * (1 if rng.random() < 0.75 else -1.3),
        crease_width=rng.uniform(0.07, 0.2),
        blotches=sometimes(rng, 0.3, 0.05, 0.45),
        germ=sometimes(rng, 0.4, 0.3, 1),
        mark_colour=tinted(rng, colour, 0.5, 0.15) if rng.random() < 0.6 else seed_colour(rng),
    )


def hard_species(rng: Rng, width: float, backdrop: Colour) -> Look:
    """Often a hard kind: the backdrop's colour, deeply furrowed, or flat white with no edge between neighbours."""
    look, draw = species(rng, width, backdrop), rng.random()
    if draw < 0.16 and 0.12 < max(backdrop) < 0.7:
        colour = tinted(rng, tuple(np.multiply(backdrop, (1.25, 1.0, 0.8))), 0.2, 0.08)
        shading = {"relief": rng.uniform(0.4, 0.8), "rim": rng.uniform(-0.8, -0.3), "gloss": rng.uniform(0, 0.25)}
        crease = {"crease": sometimes(rng, 0.7, 0.5, 0.95), "wrinkles": rng.uniform(0, 0.25)}
        return replace(look, length=width * rng.uniform(1.1, 1.7), colour=colour, **shading, **crease)
    if 0.16 < draw < 0.3:  # a furrow that all but halves it
        furrow = {"crease": rng.uniform(0.6, 1), "crease_width": rng.uniform(0.08, 0.22), "lips": rng.uniform(0, 0.6)}
        coat = {"wrinkles": rng.uniform(0.05, 0.3), "grain": rng.uniform(0.05, 0.2), "blotches": 0, "streaks": 0}
        return replace(look, length=width * rng.uniform(1.15, 2.1), **furrow, **coat)
    if draw > 0.78 and max(backdrop) < 0.7:
        white = tinted(rng, (0.92, 0.9, 0.85), 0.08, 0.03)
        flat = {"relief": rng.uniform(0, 0.3), "rim": rng.uniform(-0.15, 0.05), "grain": 0.02, "streaks": 0}
        plain = {"crease": 0, "blotches": 0, "germ": 0, "gloss": 0, "squareness": rng.uniform(2, 2.8)}
        return replace(look, length=width * rng.uniform(1.4, 3.6), colour=white, **flat, **plain)
    return look


def tinted(rng: Rng, colour: Colour, lightness: float, hue: float) -> Colour:
    return tuple((np.array(colour) * np.exp(rng.normal(0, lightness) + rng.normal(0, hue, 3))).clip(0, 1.15).tolist())


def individual(rng: Rng, kind: Look, variety: float, broken: float) -> Look:
    size = float(np.exp(rng.normal(0, 0.05 + 0.12 * variety)))
    return replace(
        kind,
        length=kind.length * size * rng.uniform(0.92, 1.1),
        width=kind.width * size * rng.uniform(0.87, 1.07),
        colour=tinted(rng, kind.colour, 0.02 + 0.22 * variety, 0.05 * variety),
        bend=kind.bend * rng.uniform(-1.3, 1.3),
        lost=sometimes(rng, broken, 0.2, 0.65 if kind.length > 2 * kind.width else 0.45),
        crease=kind.crease * (rng.random() < 0.65),
        lumps=kind.lumps + sometimes(rng, 0.2 * variety, 0, 0.1),
        squareness=kind.squareness + sometimes(rng, 0.06, 0, 1.5),
        notch=sometimes(rng, 0.3, 0.3, 0.9),
        blotches=kind.blotches * rng.uniform(0, 1.4),
    )


def grid(rng: Rng, shape: tuple[int, int]) -> tuple[Floats, Floats]:
    """Pixel coordinates about a random point, turned at random or nearly square to the frame."""
    angle = rng.uniform(0, 7) if rng.random() < 0.5 else rng.integers(4) * np.pi / 2 + rng.normal(0, 0.03)
    y, x = (np.arange(side, dtype=np.float32) - rng.uniform(0, side) for side in shape)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return x * cos + y[:, None] * sin, y[:, None] * cos - x * sin


def surface(rng: Rng, shape: tuple[int, int], colour: Colour, width: float) -> Floats:
    """Paper, cloth, wood, squared paper or a worn plate."""
    u, v = grid(rng, shape)
    texture = spread(rng, 0.003, 0.09) * noise(rng, shape, spread(rng, 1, 4))
    texture = texture + spread(rng, 0.003, 0.06) * noise(rng, shape, spread(rng, 6, 60))
    kind = rng.random()
    if kind < 0.2:
        pitch = 2 * np.pi / spread(rng, 3, max(6, 1.3 * min(width, 20)))
        warp, weft = (np.sin(pitch * at + 0.5 * noise(rng, shape, 25)) for at in (u, v * rng.uniform(0.6, 1.4)))
        weave = warp * weft if rng.random() < 0.5 else (warp + weft) / 2
        texture += spread(rng, 0.08, 0.9) * weave * (1 + 0.3 * noise(rng, shape, 3))
    elif kind < 0.3:
        bands = noise(rng, (1, 1024), spread(rng, 1.5, 12))[0]
        texture += spread(rng, 0.03, 0.2) * bands[(u + 2 * noise(rng, shape, 50)).astype(int) % 1024]
    elif kind < 0.36:
        pitch = spread(rng, 10, 70)
        texture -= rng.uniform(-0.3, 0.6) * (np.minimum(u % pitch, v % pitch) < rng.uniform(1, 2))
    picture = np.array(colour, np.float32) + texture[..., None] * (np.array(colour, np.float32) + 0.04)
    if rng.random() < 0.3:  # stains, scuffs and the blocks of an earlier JPEG
        ragged = noise(rng, shape, spread(rng, 3, 12)) + rng.uniform(0.2, 0.7) * noise(rng, shape, 2)
        stains = np.clip((ragged - rng.uniform(1, 2.8)) * rng.uniform(0.7, 3), 0, 1)
        picture += stains[..., None] * rng.normal(rng.normal(0.02, 0.04), 0.025, 3)
    if rng.random() < 0.15:  # the paper's edge, or a patch of glare
        u, _ = grid(rng, shape)
        edge = np.clip((u + sometimes(rng, 0.5, 0, 15) * noise(rng, shape, 50)) / spread(rng, 1, 40), 0, 1)
        picture += edge[..., None] * (np.array(backdrop_colour(rng), np.float32) - colour) * rng.uniform(0.2, 0.8)
    return picture.astype(np.float32)


def ink(colour: Colour) -> tuple[int, ...]:
    return (*(int(255 * min(part, 1)) for part in colour), 255)


def write(rng: Rng, pen: ImageDraw.ImageDraw, at: tuple[float, float], size: float, colour: tuple[int, ...]) -> None:
    text = "".join(rng.choice(list(string.ascii_letters + string.digits * 4 + "  -."), rng.integers(1, 10)))
    font = ImageFont.load_default(max(5, round(size)))
    pen.text(at, text, colour, font, stroke_width=int(size > 16 and rng.random() < 0.4))


def ruler(rng: Rng, pen: ImageDraw.ImageDraw, top: float, side: int, width: float, body: tuple, marks: tuple) -> None:
    breadth, pitch = width * rng.uniform(2, 5), spread(rng, 2.5, 9)
    pen.rectangle((0, top, side, top + breadth), (*body[:3], rng.integers(90, 256)), marks)
    pen.circle((rng.uniform(0, side), top + 0.7 * breadth), breadth / 6, (0, 0, 0, 0), (*marks[:3], 160))
    for tick, x in enumerate(np.arange(0, side, pitch)):
        pen.line((x, top, x, top + breadth * (0.15 if tick % 5 else 0.3)), marks)
        if tick % 10 == 0:
            pen.text((x, top + breadth / 3), str(tick // 10), marks, ImageFont.load_default(int(3 * pitch)))


def clutter(rng: Rng, canvas: Canvas, width: float) -> None:
    """A ruler, a label, writing, a dish's rim or a frame's edge, which seeds keep off."""
    rows, columns = canvas.shape
    side = max(rows, columns)
    layer = Image.new("RGBA", (side, side))
    pen, kind = ImageDraw.Draw(layer), rng.integers(6)
    body = ink(backdrop_colour(rng) if rng.random() < 0.6 else seed_colour(rng))
    marks = ink((0.05, 0.05, rng.uniform(0, 0.4)) if sum(body[:3]) > 250 else (0.9, 0.9, 0.9))
    left, top = rng.uniform(-0.1, 0.8, 2) * side
    if kind == 0:
        ruler(rng, pen, top, side, width, body, marks)
    elif kind == 1:
        across, down, size = width * rng.uniform(3, 9), width * rng.uniform(2, 6), width * rng.uniform(0.5, 1.6)
        pen.rectangle((left, top, left + across, top + down), body)
        for y in np.arange(top + 2, top + down - size, size * 1.3):
            write(rng, pen, (left + 3, y), size, marks)
        if rng.random() < 0.4:
            for x in rng.uniform(left, left + across, 20):
                pen.line((x, top + down / 2, x, top + down), marks, rng.integers(1, 4))
    elif kind == 2:
        write(rng, pen, (left, top), width * rng.uniform(0.8, 3), body)
    elif kind == 3:
        radius, way = width * spread(rng, 4, 25), rng.uniform(0, 7)
        x, y = left + radius * np.cos(way), top + radius * np.sin(way)
        for ring in radius + np.cumsum(rng.uniform(0, width / 2, rng.integers(1, 4))):
            box, thickness = (x - ring, y - ring, x + ring, y + ring), int(1 + width * spread(rng, 0.05, 0.8))
            pen.ellipse(box, None, (*body[:3], rng.integers(60, 256)), thickness)
    else:
        pen.polygon([(0, 0), (side, 0), (side, rng.uniform(0, width)), (0, rng.uniform(0, width))], body)
    turn = rng.uniform(0, 360) if kind < 4 and rng.random() < 0.5 else 90 * rng.integers(4)
    drawn = np.asarray(layer.rotate(turn, Image.Resampling.BILINEAR), np.float32)[:rows, :columns] / 255
    worn = 1 + spread(rng, 0.02, 0.5 if kind > 2 else 0.08) * noise(rng, canvas.shape, spread(rng, 2, 12))
    canvas.backdrop += drawn[..., 3:] * (drawn[..., :3] * worn[..., None] - canvas.backdrop)
    canvas.taken |= drawn[..., 3] > 0.1


def dust(rng: Rng, canvas: Canvas, width: float) -> None:
    layer = Image.new("RGBA", canvas.shape[::-1])
    pen, colour = ImageDraw.Draw(layer), ink(seed_colour(rng))[:3]
    for x, y in rng.uniform(0, 1, (int(spread(rng, 2, 60)), 2)) * canvas.shape[::-1]:
        fill, size = (*colour, rng.integers(40, 255)), min(width, 20) * spread(rng, 0.03, 0.25)
        if rng.random() < 0.9:
            pen.ellipse((x, y, x + size, y + size * rng.uniform(0.5, 1.5)), fill)
        else:
            pen.line(
                (np.cumsum(rng.normal(rng.normal(0, 6, 2), 3, (5, 2)), 0) + np.array([x, y])).ravel().tolist(), fill
            )
    drawn = np.asarray(layer, np.float32) / 255
    canvas.backdrop += drawn[..., 3:] * (drawn[..., :3] - canvas.backdrop)


def coin(rng: Rng, canvas: Canvas, width: float) -> np.ndarray:
    radius = min(max(width, 6) * rng.uniform(0.85, 4), 0.3 * min(canvas.shape))
    u, v = grid(rng, canvas.shape)
    out = np.hypot(u, v * rng.uniform(0.98, 1.02)) / radius
    metal = np.array(colorsys.hsv_to_rgb(rng.uniform(0.05, 0.16), sometimes(rng, 0.6, 0, 0.6), rng.uniform(0.45, 1.2)))
    stamp = np.tanh(3 * noise(rng, canvas.shape, radius / 5)) * (out < 0.8)
    shade = spread(rng, 0.03, 0.25) * (stamp - np.roll(stamp, 1 + int(radius / 25), 0) * 0.7)
    for ring in (0.9, rng.uniform(0.55, 0.85)):
        shade += rng.uniform(-0.35, 0.15) * np.exp(-(((out - ring) / 0.05) ** 2))
    shade += rng.uniform(0, 0.2) * u / radius + sometimes(rng, 0.3, -0.25, 0.25) * (out < 0.65)
    cover = np.clip((1 - out) * radius + 0.5, 0, 1)
    canvas.backdrop *= 1 - canvas.light.shadow * np.clip((1.1 - out) * 8, 0, 1)[..., None]
    canvas.backdrop += cover[..., None] * ((1 + shade[..., None]) * metal - canvas.backdrop)
    canvas.taken |= out < 1
    return out < 1


def heap(rng: Rng, canvas: Canvas, kind: Look) -> np.ndarray:
    """Grain several layers deep, gravel or leaves: nothing there can be counted."""
    rows, columns = canvas.shape
    u, v = grid(rng, canvas.shape)
    area = np.hypot(u, v) < max(rows, columns) * (2 if rng.random() < 0.6 else rng.uniform(0.4, 0.8))
    variety, gravel = rng.uniform(0, 0.4), rng.random() < 0.4
    if gravel:
        kind = replace(
            kind, length=kind.width * 1.3, lumps=0.12, crease=0, colour=tinted(rng, (0.5, 0.38, 0.28), 0.3, 0.1)
        )
    looks = [individual(rng, kind, 2 if gravel else variety, 0.1) for _ in range(24)]
    sprites = [draw_seed(rng, look, rng.uniform(0, 7), canvas.light) for look in looks]
    canvas.backdrop[area] = np.array(kind.colour) * rng.uniform(0.2, 0.8)
    spots = np.argwhere(area)
    count = min(2500, int(rng.uniform(1.6, 3) * len(spots) / (kind.length * kind.width)))
    for y, x in spots[rng.integers(len(spots), size=count)].tolist():
        canvas.put(sprites[rng.integers(len(sprites))], x, y)
    for _ in range(rng.integers(1, 8) * (gravel and rng.random() < 0.7)):
        breadth = spread(rng, 3, 30)
        leaf = Look(breadth * rng.uniform(2, 8), breadth, tinted(rng, (0.35, 0.5, 0.15), 0.2, 0.1), 1.6, bend=0.4)
        y, x = spots[rng.integers(len(spots))].tolist()
        canvas.put(draw_seed(rng, leaf, rng.uniform(0, 7), canvas.light), x, y)
    canvas.backdrop, covered = canvas.paint()
    canvas.laid.clear()
    canvas.taken |= area | (covered > 0)
    return area | (covered > 0)


def pack(rng: Rng, canvas: Canvas, kind: Look, variety: float) -> None:
    """Row upon row, as in a full dish or on a counting board."""
    angle, gap, stagger = rng.uniform(0, 7), 1 + sometimes(rng, 0.4, 0, 0.6), rng.choice([0, 0.5], p=[0.3, 0.7])
    reach = int(max(canvas.shape) / kind.width)
    for row, column in np.ndindex(2 * reach, 2 * reach):
        along, across = (column - reach + stagger * (row % 2)) * kind.length, (row - reach) * kind.width
        spot = gap * complex(along, across * (1 - stagger / 4)) * np.exp(1j * angle)
        x, y = (np.array([spot.real, spot.imag]) + np.divide(canvas.shape[::-1], 2) + rng.normal(0, 0.6, 2)).astype(int)
        if 0 <= x < canvas.shape[1] and 0 <= y < canvas.shape[0] and not canvas.taken[y, x]:
            look = replace(individual(rng, kind, variety, 0), length=kind.length, width=kind.width)
            canvas.put(draw_seed(rng, look, angle + rng.normal(0, 0.08), canvas.light), x, y)


def photographed(rng: Rng, picture: Floats) -> np.ndarray:
    """Uneven light, a cast shadow, a lens, a sensor, sharpening and JPEG."""
    shape = picture.shape[:2]
    light = np.exp(rng.uniform(0, 0.25) * noise(rng, shape, 100))
    if rng.random() < 0.15:
        light *= 1 - rng.uniform(0.2, 0.55) * np.clip(grid(rng, shape)[0] / spread(rng, 3, 40), 0, 1)
    exposure = spread(rng, 0.2, 0.7) if rng.random() < 0.15 and picture.max() > 0.6 else rng.uniform(0.8, 1.25)
    image = Image.fromarray((picture * (255 * exposure * light[..., None])).clip(0, 255).astype(np.uint8))
    image = image.filter(ImageFilter.GaussianBlur(spread(rng, 0.25, 1.3)))
    if rng.random() < 0.3:
        image = image.filter(ImageFilter.UnsharpMask(rng.uniform(1, 3), int(rng.uniform(30, 130)), 0))
    grainy = np.asarray(image) + spread(rng, 0.3, 4) * noise(rng, shape, spread(rng, 1, 3))[..., None]
    stored = io.BytesIO()
    Image.fromarray(grainy.clip(0, 255).astype(np.uint8)).save(stored, "JPEG", quality=int(rng.uniform(55, 98)))
    return np.asarray(Image.open(stored))


def varied_tray(
    rng: Rng, shape: tuple[int, int], width: float, *, heaped: bool = False, margin: float = 0
) -> VariedTray:
    colour, way, slant = backdrop_colour(rng), rng.uniform(0, 7), rng.uniform(0, 0.75)
    towards = float(slant * np.cos(way)), float(slant * np.sin(way))
    light = Light(*towards, sometimes(rng, 0.8, 0.1, 0.75), slant * rng.uniform(0, 0.6), rng.uniform(0.03, 0.25))
    canvas = Canvas(rng, surface(rng, shape, colour, width), light)
    kinds = [hard_species(rng, width, colour)]
    if rng.random() < 0.4:
        other = species(rng, max(3, width * spread(rng, 0.5, 2.5)), colour)
        kinds.append(other if rng.random() < 0.4 else replace(kinds[0], colour=other.colour, blotches=other.blotches))
    if rng.random() < 0.5:
        dust(rng, canvas, width)
    for _ in range(rng.choice(3, p=[0.6, 0.3, 0.1])):
        clutter(rng, canvas, min(max(width, 8), 0.15 * min(shape)))
    nothing = np.zeros(shape, bool)
    coins = coin(rng, canvas, width) if rng.random() < 0.2 and not heaped else nothing
    heaps = heap(rng, canvas, kinds[0]) if heaped else nothing
    filled = 0.01 if heaped else 0 if rng.random() < 0.05 else spread(rng, 0.08, 0.8)
    count = min(np.ceil(filled * shape[0] * shape[1] / (kinds[0].length * width)), shape[0] * shape[1] / 400)
    variety, broken, sticky = rng.random() ** 1.5, sometimes(rng, 0.4, 0.05, 0.6), rng.uniform(0.3, 1.1)
    overlap = rng.uniform(0, 0.05) if rng.random() < 0.8 else rng.uniform(0.05, 0.2)
    if not heaped and width > 8 and rng.random() < 0.05:
        pack(rng, canvas, kinds[0], variety)
        count = 0
    for _ in range(int(count)):
        look = individual(rng, kinds[-1 if rng.random() < 0.3 else 0], variety, broken)
        canvas.lay(look, touching=rng.random() < sticky, overlap=overlap * rng.random(), margin=margin)
    picture, numbers = canvas.paint()
    depth = np.zeros(shape, np.float32)
    for sprite, x, y in canvas.laid:
        there, part = canvas.window(sprite, x, y)
        np.copyto(depth[there], sprite.depth[part], where=sprite.cover[part] > 0.5)
    # Where one seed lies over another, the edge between them is a valley too.
    edge = (numbers != np.roll(numbers, 1, 0)) | (numbers != np.roll(numbers, 1, 1))
    depth[edge] = np.minimum(depth[edge], 0.1)
    return VariedTray(photographed(rng, picture), numbers, depth, coins & (numbers == 0), heaps & (numbers == 0), width)
