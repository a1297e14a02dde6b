"""Asks a value for its rich forms, by IPython's convention of `_repr_png_` and its like."""

from __future__ import annotations

import io
from contextlib import suppress
from typing import Any

from data_frames import is_instance
from pictures import IMAGE_TYPES
from wire import Json

PICTURE_METHODS = {"image/png": "_repr_png_", "image/jpeg": "_repr_jpeg_", "image/svg+xml": "_repr_svg_"}
TEXT_METHODS = {"text/markdown": "_repr_markdown_", "text/latex": "_repr_latex_", "text/html": "_repr_html_"}
WANTED_TYPES = ["text/plain", *IMAGE_TYPES, "image/svg+xml", *TEXT_METHODS]


def bundle_of(value: object) -> Json:
    """The value's best picture and best text, by media type. Empty if it has no rich form."""
    figure = figure_of(value)
    if figure is not None:
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", bbox_inches="tight", dpi=100)
        return {"image/png": buffer.getvalue()}
    offered = call_form(value, "_repr_mimebundle_", include=WANTED_TYPES, exclude=None)
    bundle = dict(offered) if isinstance(offered, dict) else {}
    for methods in (PICTURE_METHODS, TEXT_METHODS):
        for media_type, method in methods.items():
            form = bundle.get(media_type) or call_form(value, method)
            if isinstance(form, (str, bytes)):
                bundle[media_type] = form
                break
    return bundle


def call_form(value: object, method: str, **arguments: object) -> object:
    # Looked up on the type, so that a class, a mock or a proxy does not seem to have it.
    if not callable(getattr(type(value), method, None)):
        return None
    with suppress(Exception):  # The value still has its plain form.
        form = getattr(value, method)(**arguments)
        return form[0] if isinstance(form, tuple) else form  # The second is metadata.
    return None


def figure_of(value: Any) -> Any:
    """The matplotlib figure that the result of a plotting call is drawn on, if any."""
    if type(value) in (list, tuple) and value:  # From `plot`, or `subplots`.
        value = value[0]
    elif is_instance(value, "numpy", "ndarray") and value.dtype == object and value.size:
        value = value.flat[0]
    if is_instance(value, "matplotlib.artist", "Artist") or is_instance(
        value, "seaborn.axisgrid", "_BaseGrid"
    ):
        return getattr(value.figure, "figure", None)  # The second step leaves a subfigure.
    return None


def text_of(bundle: Json) -> str:
    """The plain form, unless that only names the object, as `<HTML object>` does, and there is no picture."""
    plain = str(bundle.get("text/plain", ""))
    is_opaque = not plain or (plain.startswith("<") and plain.endswith(">") and "\n" not in plain)
    if is_opaque and not any(it in bundle for it in IMAGE_TYPES):
        return next((str(bundle[it]) for it in TEXT_METHODS if it in bundle), plain)
    return plain
