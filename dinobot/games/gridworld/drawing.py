"""The board as text, as a picture and as a GIF."""

from collections.abc import Iterable
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from dinobot.games.gridworld import rules
from dinobot.games.gridworld.rules import BOW, CARRYING, COLUMNS, HEART, ROWS, SPENT
from dinobot.runtime.files import replacing

CELL, CAPTION, FINE = 64, 44, 3  # pixels; shapes are drawn FINE times as large, and shrunk to smooth them
FLOOR, LINE, INK, GOLD, VIOLET, SKIN = "#f4efe4", "#ddd5c2", "#33302b", "#f2b705", "#9b5de5", "#f0c8a0"
Shape = tuple[str, tuple[float, ...], str]  # a method of ImageDraw, points within a cell of 100 x 100, and a colour
HEAD: Shape = ("ellipse", (36, 14, 64, 42), SKIN)
SHAPES: dict[str, list[Shape]] = {
    "ice": [("rectangle", (10, 10, 90, 90), "#a9dcf2"), ("polygon", (10, 10, 62, 10, 10, 62), "#d5f0fb")],
    "button": [("rectangle", (22, 56, 78, 76), "#8a8a8a"), ("chord", (30, 36, 70, 76), "#c0392b")],
    "hole": [("ellipse", (14, 26, 86, 78), INK)],
    "filled hole": [("ellipse", (14, 26, 86, 78), INK), ("polygon", (50, 30, 68, 52, 50, 74, 32, 52), VIOLET)],
    "crystal": [
        ("polygon", (50, 14, 76, 46, 50, 88, 24, 46), VIOLET),
        ("polygon", (50, 14, 50, 88, 24, 46), "#c3a1f0"),
    ],
    "shopkeeper": [
        ("polygon", (34, 40, 66, 40, 78, 90, 22, 90), "#8d5a2b"),
        ("rectangle", (40, 54, 60, 90), "white"),
        HEAD,
    ],
    "machine": [
        ("rectangle", (20, 10, 80, 90), "#6c7a89"),
        ("ellipse", (34, 22, 66, 54), "#ff8fa3"),
        ("rectangle", (32, 68, 68, 78), INK),
    ],
    "heart": [
        ("ellipse", (20, 22, 54, 56), "#e5383b"),
        ("ellipse", (46, 22, 80, 56), "#e5383b"),
        ("polygon", (23, 49, 77, 49, 50, 84), "#e5383b"),
    ],
    "Link": [("polygon", (38, 40, 62, 40, 70, 90, 30, 90), "#1b7fbd"), HEAD],
}
GLYPHS = {
    "ice": ("###", "cyan"),
    "button": ("(!)", "red"),
    "hole": ("( )", "default"),
    "filled hole": ("(*)", "magenta"),
    "crystal": (" * ", "bold magenta"),
    "shopkeeper": (" S ", "bold yellow"),
    "machine": ("[M]", "default"),
    "heart": ("<3 ", "bold red"),
    "Link": (" L ", "bold green"),
    "": (" . ", "dim"),
}


def contents(state: int) -> list[str]:
    """Return what is in each cell, in the cells' order."""
    found = {cell: "ice" for cell in rules.THINGS if state & rules.THING_BITS[cell]}
    found |= {rules.SHOPKEEPER: "shopkeeper"} if rules.SHOPKEEPER in found else {}
    found |= {rules.BUTTON: "button", rules.MACHINE: "machine", rules.HOLE: "filled hole" if state & SPENT else "hole"}
    found |= {
        rules.CRYSTAL: "" if state & (CARRYING | SPENT) else "crystal",
        rules.HOME: "heart" if state & HEART else "",
    }
    found[rules.link(state)] = "Link"
    return [found.get(cell, "") for cell in range(1, ROWS * COLUMNS + 1)]


def sketch(state: int) -> list[tuple[str, str]]:
    """Return the board as pieces of text, each with its style."""
    pieces = []
    for index, name in enumerate(contents(state)):
        text, style = GLYPHS[name]
        if name == "Link":
            text = f"{'*' if state & CARRYING else ' '}L{'}' if state & BOW else ')'}"
        pieces.append((text + ("\n" if index % COLUMNS == COLUMNS - 1 else " "), style))
    return pieces


def picture(state: int, shot: int | None = None) -> Image.Image:
    """Return the board, with an arrow in flight if `shot` is the action of shooting it."""
    size = CELL * FINE
    image = Image.new("RGB", (COLUMNS * size, ROWS * size), FLOOR)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(10 * FINE)

    def within(cell: int, *points: float) -> list[float]:
        corner = divmod(cell - 1, COLUMNS)[::-1]
        return [(corner[index % 2] + point / 100) * size for index, point in enumerate(points)]

    for cell, name in enumerate(contents(state), 1):
        pen.rectangle(within(cell, 0, 0, 100, 100), outline=LINE, width=FINE)
        for kind, points, colour in SHAPES.get(name, ()):
            getattr(pen, kind)(within(cell, *points), *((180, 360) if kind == "chord" else ()), fill=colour)
        left, top = within(cell, 4, 1)
        pen.text((left, top), str(cell), fill="#77705f", font=font)
    here = rules.link(state)
    pen.arc(within(here, 48, 28, 90, 88), -80, 80, GOLD if state & BOW else "#6b4a2b", (5 if state & BOW else 2) * FINE)
    if state & CARRYING:
        pen.polygon(within(here, 22, 46, 34, 60, 22, 78, 10, 60), fill=VIOLET)
    if shot is not None:
        end = within(rules.target(state, shot) or here, 50, 55)
        pen.line(within(here, 50, 55) + end, GOLD if state & BOW else INK, 2 * FINE)
        pen.regular_polygon((end[0], end[1], 8 * FINE), 3, (90, 270, 0, 180)[shot % 4], GOLD if state & BOW else INK)
    return image.reduce(FINE)


def write_gif(path: Path, scenes: Iterable[tuple[int, int, str]], step_ms: int) -> None:
    """Write a GIF. Each scene is a state, the action taken in it, and a caption of two lines."""
    frames, font = [], ImageFont.load_default(14)
    for state, action, caption in scenes:
        frame = Image.new("RGB", (COLUMNS * CELL, ROWS * CELL + CAPTION), "white")
        frame.paste(picture(state, action if action >= 4 else None))
        ImageDraw.Draw(frame).text((6, ROWS * CELL + 4), caption, fill=INK, font=font)
        frames.append(frame.quantize(64, Image.Quantize.FASTOCTREE))
    with replacing(path) as scratch:
        frames[0].save(scratch, "GIF", save_all=True, append_images=frames[1:], duration=step_ms, loop=0)
