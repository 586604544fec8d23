"""A campaign's YAML files as one tree that remembers the file and line of every key.

Scalars stay text, and the schema says what each means. So YAML's own guesses never apply, which take
``1e-4`` for text, ``010`` for 8 and ``no`` for false.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from hpcrun.core.errors import InputError
from hpcrun.core.text_tables import read_text

LARGEST_FILE_CHARACTERS = 10_000_000
_DEEPEST = 30
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

Key = tuple[str, ...]


class LocatedError(InputError):
    """An error whose message already starts with its file and line."""


@dataclass(frozen=True)
class Place:
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def error(self, message: str) -> InputError:
        return LocatedError(f"{self}: {message}")

    def path_to(self, name: str) -> Path:
        """The file that ``name`` means here."""
        return Path(self.file).parent / os.path.expanduser(name)


class Tree(dict[str, Any]):
    """A mapping of the file. Its values are trees, lists, text and None."""

    def __init__(self) -> None:
        super().__init__()
        self.places: dict[str, Place] = {}

    def put(self, key: str, value: Any, place: Place) -> None:
        self[key], self.places[key] = value, place

    def follow(self, key: Sequence[str]) -> list[Place]:
        """The place of each part of a nested key, for as long as they exist."""
        places, node = [], self
        for part in key:
            if not isinstance(node, Tree) or part not in node:
                break
            places.append(node.places[part])
            node = node[part]
        return places


def read_document(path: Path, including: tuple[Path, ...] = ()) -> Tree:
    """The file on top of the files that it includes."""
    own = _read_file(path)
    names = own.pop("include", None) or []
    merged = Tree()
    for name in names if isinstance(names, list) else [names]:
        place = own.places["include"]
        if not isinstance(name, str):
            raise place.error("include takes a list of file names")
        included = place.path_to(name)
        if not os.path.isfile(included):
            raise place.error(f"there is no file {included} to include")
        if included.resolve() in (*including, path.resolve()):
            raise place.error(f"the files include each other in a circle, back to {name}")
        merged = _overlay(merged, read_document(included, (*including, path.resolve())), top=True)
    return _overlay(merged, own, top=True)


def _overlay(below: Tree, above: Tree, top: bool = False) -> Tree:
    """Later wins, key by key. An empty value removes a key, but an empty section changes nothing."""
    merged = Tree()
    merged.update(below)
    merged.places.update(below.places)
    for key, value in above.items():
        if value is None and key in below:
            if not top:
                del merged[key]
            continue
        if key != "detectors" and isinstance(value, Tree) and isinstance(below.get(key), Tree):
            value = _overlay(below[key], value)
        merged.put(key, value, above.places[key])
    return merged


def _read_file(path: Path) -> Tree:
    text = read_text(path).replace("\N{NO-BREAK SPACE}", " ")
    if len(text) > LARGEST_FILE_CHARACTERS:
        raise InputError(f"{path}: a campaign file may have 10 MB at most; list many sources in a `table`")
    try:
        root = yaml.compose(text, _LOADER)
    except yaml.YAMLError as error:
        raise _syntax_error(error, text, str(path)) from None
    if not isinstance(root, yaml.MappingNode):
        cause = "is empty" if root is None else "must hold keys such as `injections:` and `models:`"
        raise Place(str(path), 1).error(f"the campaign file {cause}; `hpcrun init` writes an example")
    return _convert(root, str(path), {}, 0)


def _syntax_error(error: yaml.YAMLError, text: str, file: str) -> InputError:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        line = text.encode().count(b"\n", 0, getattr(error, "position", 0)) + 1
        return Place(file, line).error("this line holds a control character; save the file as UTF-8 text")
    lines = text.split("\n")
    line = min(error.problem_mark.line, len(lines) - 1)
    cause = str(error.problem)
    if lines[line].lstrip(" ").startswith("\t"):
        cause = "this line is indented with a tab; use spaces"
    elif "mapping values are not allowed" in cause:
        cause += "; check the indentation here, and that the line above has a colon or starts with #"
    elif error.context and error.context_mark:
        cause += f" ({error.context} from line {error.context_mark.line + 1})"
    return Place(file, line + 1).error(f"invalid YAML: {cause}")


def _convert(node: yaml.Node, file: str, done: dict[int, Any], depth: int) -> Any:
    """Plain values for a node. ``done`` keeps those of anchors from being built again."""
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag.endswith(":null") else node.value
    if depth > _DEEPEST:
        raise Place(file, node.start_mark.line + 1).error("this is nested too deeply, or contains itself")
    if id(node) not in done:
        if isinstance(node, yaml.MappingNode):
            done[id(node)] = _mapping(node, file, done, depth + 1)
        else:
            done[id(node)] = [_convert(item, file, done, depth + 1) for item in node.value]
    return done[id(node)]


def _mapping(node: yaml.MappingNode, file: str, done: dict[int, Any], depth: int) -> Tree:
    tree = Tree()
    own: dict[str, Place] = {}
    for key_node, value_node in node.value:
        place, key = Place(file, key_node.start_mark.line + 1), key_node.value
        if not isinstance(key, str):
            raise place.error("a key must be a name, not a list or a mapping")
        if key in own:
            raise place.error(f"the key {key!r} is repeated; it is already on line {own[key].line}")
        own[key] = place
        value = _convert(value_node, file, done, depth)
        if not key_node.tag.endswith(":merge"):
            tree.put(key, value, place)
            continue
        for other in value if isinstance(value, list) else [value]:
            if not isinstance(other, Tree):
                raise place.error("<< takes the alias of a mapping, as in <<: *base")
            for inherited in other:
                if inherited not in tree:
                    tree.put(inherited, other[inherited], other.places[inherited])
    return tree
