"""A drawn street with people and cars, so that the manual shows no one else's footage."""

import math
from dataclasses import dataclass

from PIL import Image, ImageDraw

WIDTH, TOP, HEIGHT, RATE = 1280, 160, 640, 15
FINE = 2  # drawn this much larger, for smooth edges

Point = tuple[float, float]


class Pen:
    """Draws in units of `scale` pixels from `origin`, mirrored if `facing` is -1."""

    def __init__(self, image: Image.Image, origin: Point, scale: float = 1, facing: int = 1):
        self.draw = ImageDraw.Draw(image, "RGBA")
        self.origin, self.scale, self.facing = origin, scale, facing

    def at(self, x: float, y: float) -> Point:
        left, top = self.origin
        return FINE * (left + self.facing * x * self.scale), FINE * (top + y * self.scale)

    def polygon(self, colour: str, *points: Point) -> None:
        self.draw.polygon([self.at(*point) for point in points], colour)

    def box(self, colour: str, x0: float, y0: float, x1: float, y1: float) -> None:
        self.polygon(colour, (x0, y0), (x1, y0), (x1, y1), (x0, y1))

    def oval(self, colour: str, x: float, y: float, across: float, down: float) -> None:
        turns = (math.tau * n / 40 for n in range(40))
        self.polygon(colour, *((x + across * math.cos(t), y + down * math.sin(t)) for t in turns))

    def limb(self, colour: str, width: float, *points: Point) -> None:
        self.draw.line([self.at(*p) for p in points], colour, round(FINE * width * self.scale))
        for x, y in points:
            self.oval(colour, x, y, width / 2, width / 2)


@dataclass
class Walker:
    x: float
    y: float
    speed: float
    coat: str
    trousers: str
    skin: str
    hair: str

    def paint(self, image: Image.Image, time: float) -> None:
        origin = (self.x + self.speed * time, self.y)
        pen = Pen(image, origin, self.y / 480, 1 if self.speed > 0 else -1)
        swing = math.sin(time * 6 + self.x)
        pen.oval("#00000030", 0, 0, 34, 6)
        for side in (-1, 1):
            stride = side * swing
            foot = (side * 5 + 22 * stride, -5)
            pen.limb(self.trousers, 15, (side * 6, -84), (side * 6 + 13 * stride + 3, -46), foot)
            pen.limb("#1c1c20", 8, (foot[0] - 3, -1), (foot[0] + 11, -1))
        pen.polygon(self.coat, (-18, -139), (18, -139), (16, -80), (-16, -80))
        pen.polygon("#00000020", (-18, -139), (-7, -139), (-6, -80), (-16, -80))
        for side in (-1, 1):
            hand = (side * 21 - side * swing * 13 + 3, -84)
            pen.oval(self.skin, hand[0], hand[1] + 6, 4.5, 6)
            pen.limb(self.coat, 11, (side * 17, -135), (side * 23 - side * swing * 6, -109), hand)
        pen.limb(self.skin, 9, (0, -142), (0, -150))
        pen.oval(self.hair, -1, -161, 12.5, 13)
        pen.oval(self.skin, 2, -156, 10, 12)
        pen.oval(self.hair, 0, -167, 11, 6)
        for eye in (0, 8):
            pen.oval("#22201f", eye, -157, 1.3, 1.3)
        pen.limb("#00000050", 1, (2, -149), (6, -149))


@dataclass
class Car:
    x: float
    y: float
    speed: float
    colour: str

    def paint(self, image: Image.Image, time: float) -> None:
        origin = (self.x + self.speed * time, self.y)
        pen = Pen(image, origin, self.y / 400, 1 if self.speed > 0 else -1)
        pen.oval("#00000070", 0, -3, 160, 9)
        roof = [(-112, -66), (-78, -96), (-50, -102), (18, -102), (38, -96), (76, -66)]
        pen.polygon(
            self.colour, (-152, -22), (-154, -52), (-146, -64), *roof, (140, -55), (155, -42),
            (154, -20), (140, -16), (-140, -16),
        )  # fmt: skip
        pen.polygon("#1f2c38", (-98, -67), (-72, -91), (-22, -95), (-22, -67))
        pen.polygon("#2a3a48", (-15, -67), (-15, -95), (30, -92), (62, -67))
        pen.polygon("#ffffff30", (-150, -56), (136, -53), (146, -47), (-152, -50))
        pen.box("#00000040", -150, -26, 152, -16)
        for door in (-18, 62):
            pen.limb("#00000060", 1, (door, -66), (door, -22))
            pen.limb("#00000080", 3, (door - 62, -57), (door - 52, -57))
        pen.polygon("#fff6d0", (130, -53), (150, -45), (150, -39), (130, -44))
        pen.box("#c01818", -154, -57, -138, -47)
        for wheel in (-94, 98):
            for colour, radius in (("#101012", 26), ("#b8bcc2", 15), ("#55585e", 5)):
                pen.oval(colour, wheel, -24, radius, radius)


ACTORS: list[Walker | Car] = [
    Car(-200, 318, 70, "#c9ced4"),
    Car(1290, 338, -66, "#b02a2a"),
    Walker(130, 470, 62, "#2c5fa0", "#23262e", "#e2b494", "#3a2a1e"),
    Walker(1520, 490, -60, "#d9a420", "#31425c", "#8d5a3c", "#15110f"),
    Walker(430, 525, 52, "#7a3e8c", "#2a2a2e", "#c68e6a", "#1d1714"),
    Walker(760, 555, -66, "#2f7d5a", "#4a4138", "#ecc2a4", "#a06a2c"),
    Walker(545, 600, 76, "#b5482f", "#27344a", "#a9714c", "#201a18"),
    Walker(-190, 610, 68, "#3c4654", "#6d6456", "#e2b494", "#706c68"),
]


def backdrop() -> Image.Image:
    image = Image.new("RGB", (FINE * WIDTH, FINE * HEIGHT), "#bdb7ac")
    pen = Pen(image, (0, 0))
    walls = ["#b9806a", "#8d9ca8", "#d2bd92", "#86977d", "#a98e9c"]
    for wall, left in zip(walls, range(0, WIDTH, 256), strict=True):
        pen.box(wall, left, 0, left + 256, 205)
        pen.box("#3d4a56", left + 22, 112, left + 164, 186)
        pen.box("#5b4334", left + 184, 112, left + 232, 205)
    pen.box("#4a4b50", 0, 232, WIDTH, 362)
    pen.box("#8f8a81", 0, 362, WIDTH, 370)
    for x in range(20, WIDTH, 170):
        pen.box("#d8d8d0", x, 292, x + 85, 297)
    for y in (398, 434, 478, 532, 598):
        pen.limb("#00000014", 1.5, (0, y), (WIDTH, y))
    for x in range(-640, 641, 80):
        pen.limb("#00000014", 1.5, (640 + x, 370), (640 + 1.6 * x, HEIGHT))
    return image


def frames(seconds: float) -> list[Image.Image]:
    empty, result = backdrop(), []
    for index in range(round(seconds * RATE)):
        image = empty.copy()
        for actor in ACTORS:
            actor.paint(image, index / RATE)
        result.append(image.reduce(FINE).crop((0, TOP, WIDTH, HEIGHT)))
    return result
