"""Collects the pictures of one evaluation, in a size and number that a model can take."""

from __future__ import annotations

import base64
import io
import struct
from importlib import import_module

from wire import Json

MAX_PICTURES = 6
MAX_BYTES = 1 << 20
# Models scale down anything larger, and refuse what is much larger.
MAX_SIDE = 1568
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class Pictures:
    def __init__(self) -> None:
        self._originals: list[bytes] = []
        self._blocks: list[Json] = []
        self._notes: set[str] = set()
        self._left_out = 0

    def is_full(self) -> bool:
        return len(self._originals) == MAX_PICTURES

    def skip(self) -> None:
        self._left_out += 1

    def add(self, bundle: Json) -> None:
        """Takes the picture from a MIME bundle, which has a value's forms by media type."""
        media_type = next((it for it in IMAGE_TYPES if it in bundle), None)
        if media_type is None:
            if "image/svg+xml" in bundle:
                self._notes.add("a picture in SVG is left out, since models cannot see one; ask for a PNG")
            return
        data = bundle[media_type]
        try:
            original = base64.b64decode(data) if isinstance(data, str) else bytes(data)
            # A notebook shows a figure both as the value and as a figure that is open.
            if original in self._originals:
                return
            if self.is_full():
                return self.skip()
            fitted, media_type = fit(original, media_type)
        except Exception as error:  # noqa: BLE001 - the data is the code's, and Pillow raises many kinds.
            self._notes.add(f"a picture is left out: {error}")
            return
        self._originals.append(original)
        self._blocks.append(
            {"type": "image", "mimeType": media_type, "data": base64.b64encode(fitted).decode()}
        )

    def take(self) -> tuple[list[Json], list[str]]:
        """The pictures as MCP's image content, and a note on any that are left out."""
        blocks, notes = self._blocks, sorted(self._notes)
        if self._left_out:
            notes.append(
                f"only the first {MAX_PICTURES} of {MAX_PICTURES + self._left_out} pictures are shown"
            )
        self._originals, self._blocks, self._notes, self._left_out = [], [], set(), 0
        return blocks, notes


def fit(data: bytes, media_type: str) -> tuple[bytes, str]:
    try:
        pillow = import_module("PIL.Image")
    except ImportError:
        sides = struct.unpack(">II", data[16:24]) if data.startswith(b"\x89PNG") else (0, 0)
        if len(data) > MAX_BYTES or max(sides) > MAX_SIDE:
            raise ValueError("it is too large, and Pillow is not installed to scale it down") from None
        return data, media_type
    try:
        image = pillow.open(io.BytesIO(data))
        image.load()
    except OSError:
        raise ValueError(f"its data is not valid {media_type}") from None
    if len(data) <= MAX_BYTES and max(image.size) <= MAX_SIDE:
        return data, media_type
    image = image.convert("RGBA")
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    if buffer.tell() <= MAX_BYTES:
        return buffer.getvalue(), "image/png"
    # A photograph or noise, which only a lossy format makes small.
    opaque = pillow.alpha_composite(pillow.new("RGBA", image.size, "white"), image).convert("RGB")
    while buffer.tell() > MAX_BYTES:
        buffer = io.BytesIO()
        opaque.save(buffer, "JPEG", quality=85)
        opaque = opaque.reduce(2)
    return buffer.getvalue(), "image/jpeg"
