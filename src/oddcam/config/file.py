"""Reading a config, with errors that name the key and never repeat a secret."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from oddcam.config.environment import expand, is_unexpanded
from oddcam.config.site import DEFAULT_DATA, Config
from oddcam.errors import UsageError
from oddcam.failures import describe_invalid, shown_key
from oddcam.video.address import Address

_MOST_BYTES = 2**20
_MOST_VALUES = 200_000  # a few nested aliases can stand for billions
_NOTHING = {"", "~", "null", "Null", "NULL"}


def load_config(
    target: str | None, camera: Mapping[str, object] | None = None, **overrides: object
) -> Config:
    """`target` is a YAML file, one camera's address, or None for no cameras.

    `overrides`, and the keys of that one `camera`, come from the command line.
    """
    keys = {name: value for name, value in (camera or {}).items() if value is not None}
    values: dict[str, Any]
    if target is None:
        if keys:
            raise UsageError("that option is for a single camera, so give that camera's URL too")
        origin, folder, values = "", Path(), {}
    elif is_config(target):
        if keys:
            key = next(iter(keys))
            raise UsageError(
                f"that option is for a single camera; in a config, give each its {key}"
            )
        origin, folder, values = f"{target}: ", Path(target).parent, _read(Path(target))
    else:
        try:
            url = expand(target) if "://" in target else target
            address = Address.parse(url)
        except ValueError as error:
            raise UsageError(str(error)) from None
        name = f"{address.label} {address.tag}".strip()[:100]
        origin, folder, values = "", Path(), {"cameras": {name: {"url": url, **keys}}}
    given = {name: value for name, value in overrides.items() if value is not None}
    if "data" in given:
        given["data"] = Path(str(given["data"])).expanduser().absolute()
    elif "data" not in values and (state := _state_directory(folder)):
        given["data"] = state
    if "token" not in values and (token := os.environ.get("ODDCAM_TOKEN")):
        if is_unexpanded(token):
            raise UsageError("ODDCAM_TOKEN holds a placeholder, where the token itself should be")
        values["token"] = token
    try:
        return Config.model_validate(values | given, context={"folder": folder})
    except ValidationError as error:
        raise UsageError(origin + describe_invalid(error.errors())) from None


def is_config(target: str) -> bool:
    return Path(target).suffix.lower() in {".yaml", ".yml"} and "://" not in target


def _state_directory(folder: Path) -> Path | None:
    """systemd's folder for the service, unless the data has been in the default one so far."""
    if not (state := os.environ.get("STATE_DIRECTORY", "").partition(":")[0]):
        return None
    is_in_use = Path(state, "events.sqlite").exists()
    return Path(state) if is_in_use or not (folder / DEFAULT_DATA).is_dir() else None


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UsageError(f"{path}: no such file")
    if path.stat().st_size > _MOST_BYTES:
        raise UsageError(f"{path}: is over the limit of 1 MB for a config")
    try:
        root = yaml.compose(path.read_bytes(), yaml.SafeLoader)
        values = _Values().of(root, ()) if root else None
    except yaml.MarkedYAMLError as error:  # whose own text quotes the line, with any password in it
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = (
            "indent with spaces, not tabs"
            if "\\t" in str(error.problem)
            else "check its indentation and quotes"
        )
        raise UsageError(f"{path}, line {line}: is not valid YAML; {hint}") from None
    except yaml.YAMLError:
        raise UsageError(f"{path}: is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise UsageError(f"{path}: is nested too deeply") from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
    if not isinstance(values, dict):
        raise UsageError(f"{path}: cameras: Field required")
    return values


class _Values:
    """Every scalar stays text, so that `no`, `0123` and `22:30` mean what their key needs."""

    def __init__(self) -> None:
        self._count = 0

    def of(self, node: yaml.Node, keys: tuple[str, ...]) -> Any:
        self._count += 1
        if self._count > _MOST_VALUES:
            raise ValueError(f"holds over the limit of {_MOST_VALUES:,} values")
        if not node.tag.startswith("tag:yaml.org,"):  # not repeated, as it may be a password
            raise ValueError(
                f"{shown_key('.'.join(keys))}: tags such as !secret are not read; write ${{NAME}} "
                "for a value from the environment, or put text that begins with ! in quotes"
            )
        if isinstance(node, yaml.SequenceNode):
            return [self.of(each, keys) for each in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, keys)
        if not isinstance(node, yaml.ScalarNode) or (node.value in _NOTHING and not node.style):
            return None
        try:
            return expand(node.value)
        except ValueError as error:
            raise ValueError(f"{shown_key('.'.join(keys))}: {error}") from None

    def _mapping(self, node: yaml.MappingNode, keys: tuple[str, ...]) -> dict[str, Any]:
        shared: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key = str(key_node.value)
            if key in own:
                raise ValueError(f"{shown_key('.'.join((*keys, key)))}: is given twice")
            value = self.of(value_node, (*keys, key))
            if key == "<<" and isinstance(value, dict):
                shared |= value
            elif keys or not key.startswith("x-"):  # a place for anchors
                own[key] = value
        is_camera_list = keys in {("cameras",), ("frigate", "cameras")}
        return shared | {k: v for k, v in own.items() if v is not None or is_camera_list}
