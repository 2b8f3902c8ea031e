"""Pages that open from disk, with no network."""

import base64
import io
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from oddcam.arrays import Pixels
from oddcam.clock import clock


def data_url(image: Pixels, image_format: str = "png") -> str:
    encoded = io.BytesIO()
    Image.fromarray(image).save(encoded, image_format)
    return f"data:image/{image_format};base64,{base64.b64encode(encoded.getvalue()).decode()}"


def render(template: str, path: Path, **values: object) -> None:
    environment = Environment(
        loader=PackageLoader("oddcam.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["clock"] = clock
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.get_template(template).render(values)
    path.write_text(page, encoding="utf-8", errors="replace")
