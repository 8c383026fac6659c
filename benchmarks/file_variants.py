"""The ways in which people save a drawing. Each takes a grey picture, and gives a file's bytes."""

from collections.abc import Callable
from functools import partial
from io import BytesIO
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFilter, ImageOps

Picture = Image.Image


def saved(picture: Picture, kind: str = "PNG", **options: Any) -> bytes:
    buffer = BytesIO()
    picture.copy().save(buffer, kind, **options)  # saving a GIF gives the picture a palette
    return buffer.getvalue()


def scaled(picture: Picture, factor: float) -> Picture:
    size = round(picture.width * factor), round(picture.height * factor)
    return picture.resize(size, Image.Resampling.LANCZOS)


def skewed(picture: Picture, degrees: float) -> bytes:
    return saved(picture.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255))


def fax(picture: Picture) -> bytes:
    return saved(picture.convert("1", dither=Image.Dither.NONE), "TIFF", compression="group4")


def transparent(picture: Picture, level: int) -> bytes:
    """Ink of one grey level, with no paper at all."""
    return saved(Image.merge("LA", [Image.new("L", picture.size, level), ImageOps.invert(picture)]))


def on_its_side(picture: Picture) -> bytes:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return saved(picture.rotate(90, expand=True), "JPEG", exif=exif, quality=90)


def framed(picture: Picture) -> bytes:
    boxed = ImageOps.expand(ImageOps.expand(picture, 20, 255), 2, 0)
    return saved(ImageOps.expand(boxed, 8, 255))


def scanned(picture: Picture) -> bytes:
    """With the lid open, so that two edges of the paper show against the dark."""
    paper = ImageOps.colorize(ImageOps.expand(picture, 40, 255), (20, 20, 20), (240, 238, 230))
    askew = paper.rotate(1, Image.Resampling.BICUBIC, fillcolor=(25, 25, 25))
    return saved(ImageOps.expand(askew, (35, 0, 0, 20), (25, 25, 25)), "JPEG", quality=85)


def photographed(picture: Picture) -> bytes:
    """Lit from one side, with the shadow of a hand and a sensor's grain."""
    paper = ImageOps.colorize(ImageOps.expand(picture, 40, 255), (40, 40, 50), (235, 225, 205))
    width, height = paper.size
    shadow = Image.new("L", paper.size, 255)
    ImageDraw.Draw(shadow).ellipse((-width // 3, height // 2, width // 2, 2 * height), 150)
    light = (
        np.asarray(shadow.filter(ImageFilter.GaussianBlur(8))) / 255 * np.linspace(1, 0.7, width)
    )
    grain = np.random.default_rng(0).normal(0, 3, (height, width, 1))
    pixels = np.asarray(paper) * light[..., None] + grain
    return saved(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), "JPEG", quality=85)


VARIANTS: dict[str, Callable[[Picture], bytes]] = {
    "JPEG, quality 75": partial(saved, kind="JPEG"),
    "JPEG, quality 30": partial(saved, kind="JPEG", quality=30),
    "CMYK JPEG": lambda picture: saved(picture.convert("CMYK"), "JPEG"),
    "WebP": partial(saved, kind="WEBP"),
    "GIF": partial(saved, kind="GIF"),
    "BMP": partial(saved, kind="BMP"),
    "fax TIFF": fax,
    "palette": lambda picture: saved(picture.convert("RGB").quantize(16)),
    "16-bit": lambda picture: saved(Image.fromarray(np.asarray(picture, np.uint16) * 257)),
    "transparent": partial(transparent, level=0),
    "transparent, light ink": partial(transparent, level=240),
    "light on dark": lambda picture: saved(ImageOps.colorize(picture, "#eeeeee", "#1e2430")),
    "blue on cream": lambda picture: saved(ImageOps.colorize(picture, "#1a30a0", "#f5e8c8")),
    "blue on cream, JPEG": lambda picture: saved(
        ImageOps.colorize(picture, "#1a30a0", "#f5e8c8"), "JPEG"
    ),
    "EXIF rotation": on_its_side,
    "turned left": lambda picture: saved(picture.rotate(90, expand=True)),
    "turned right": lambda picture: saved(picture.rotate(-90, expand=True)),
    "upside down": lambda picture: saved(picture.rotate(180)),
    "skew of 2°": partial(skewed, degrees=2),
    "skew of 3°": partial(skewed, degrees=-3),
    "skew of 5°": partial(skewed, degrees=5),
    "half the size": lambda picture: saved(scaled(picture, 0.5)),
    "three times the size": lambda picture: saved(scaled(picture, 3), compress_level=1),
    "wide margins": lambda picture: saved(
        ImageOps.expand(picture, (300, 900, 1200, 500), 255), compress_level=1
    ),
    "in a frame": framed,
    "dark scanner border": scanned,
    "photograph with a shadow": photographed,
    "the same in grey": lambda picture: saved(
        Image.open(BytesIO(photographed(picture))).convert("L")
    ),
}
