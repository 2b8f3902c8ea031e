"""Pages that open from disk, with no network."""

import base64
import io
from importlib import resources
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from PIL import Image

from oddcam.arrays import Pixels
from oddcam.clock import length


def data_url(image: Pixels, image_format: str = "png") -> str:
    encoded = io.BytesIO()
    Image.fromarray(image).save(encoded, image_format)
    return f"data:image/{image_format};base64,{base64.b64encode(encoded.getvalue()).decode()}"


def rendered(template: str, package: str = "oddcam.report", **values: object) -> str:
    """Another package's template may use the report's as parts."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("oddcam.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["as_length"] = length
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(template).render(values)


def render(template: str, path: Path, **values: Any) -> None:
    path.write_text(rendered(template, **values), encoding="utf-8", errors="replace")


def app_files() -> dict[str, str]:
    """The app's modules and styles, by name."""
    files = (resources.files("oddcam.report") / "app").iterdir()
    return {f.name: f.read_text("utf-8") for f in files if f.name.endswith((".js", ".css"))}


def app_page() -> str:
    return rendered("app.html", modules=sorted(n for n in app_files() if n.endswith(".js")))
