"""Values from the environment. What only looks like one is refused, or it would be the secret."""

import os
import re
from urllib.parse import quote

_REFERENCE = re.compile(
    r"\$\{(?P<braced>\w+)(?:(?P<colon>:?)-(?P<default>[^{}$]*))?\}"
    # Without braces only as a whole value or part of a URL, since a password may hold a `$`.
    r"|(?:^|(?<=[:/@=]))\$(?P<bare>[A-Za-z_]\w*)(?=$|[:/@?&])",
    re.ASCII,
)
# Of shells, Home Assistant, templates, Frigate and Windows.
_PLACEHOLDER = re.compile(
    r"\$\{|^\$\(.*\)$|^!(secret|env_var|include|env)\s|\{\{.*\}\}|\{[A-Z][A-Z0-9_]+\}|^%\w+%$",
    re.ASCII,
)
_HINT = "write ${NAME} or ${NAME:-default}, and set NAME in the environment"


def expand(text: str) -> str:
    def value_of(match: re.Match[str]) -> str:
        name, default = match["braced"] or match["bare"], match["default"]
        value = os.environ.get(name)
        if default is not None and (value is None or (match["colon"] and not value)):
            value = default
        if value is None and match["braced"]:
            raise ValueError(f"the environment has no {name}")
        if value is None:  # its name is not repeated, since it may be a password after all
            raise ValueError(f"$ begins a name that the environment does not have; {_HINT}")
        return quote(value, safe="") if _is_quoted(text, match) else value

    if _PLACEHOLDER.search(_REFERENCE.sub("", text)):
        raise ValueError(f"holds a placeholder that oddcam does not fill in; {_HINT}")
    return _REFERENCE.sub(value_of, text)


def is_unexpanded(text: str) -> bool:
    """For a value that has come from the environment already."""
    return bool(_PLACEHOLDER.search(text) or _REFERENCE.fullmatch(text))


def _is_quoted(text: str, match: re.Match[str]) -> bool:
    """In a URL's login or query, a value is percent-encoded."""
    _, is_url, before = text[: match.start()].partition("://")
    is_login = "/" not in before and "@" in text[match.end() :].partition("/")[0]
    return bool(is_url) and (is_login or "?" in before)
