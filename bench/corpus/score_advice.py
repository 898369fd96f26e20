#!/usr/bin/env python3
"""Score the advice by following it. Each question is made from a labelled file, and Helm judges the result.

usage: score_advice.py CORPUS COMMAND [--task NAME]... [--labels FILE] [--only REGEX] [--every N] [--failures FILE]

The tasks are block, shape, effects and pods. Exits 1 when a figure is short of its bar.
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

import yaml

from corpus import Loader, get, put, read_yaml, to_yaml, without
from trial import MARK, Checks, Objects, Trial, changed, main, merged, paths

BARS = {
    "block: restored": 95,
    "block: not sent elsewhere": 97,
    "block: plain --fix does no harm": 100,
    "shape: restored": 85,
    "shape: plain --fix does no harm": 100,
    "effects: the objects are right": 98,
    "pods: every one is reached": 95,
}
POD_FIELDS = {"nodeSelector": {"tier": MARK}, "tolerations": [{"key": MARK, "operator": "Exists"}], "priorityClassName": MARK}


def has(values: Any, path: list[str]) -> bool:
    try:
        get(values, path)
    except (LookupError, TypeError):
        return False
    return True


def follow(t: Trial, task: str, slip: dict, meant: dict, wanted: Objects, what: str) -> Checks:
    """All the advice must bring back what was meant. The sure advice may also leave the file alone."""
    slip, meant = json.loads(json.dumps([slip, meant]))  # a file that is written has only text as keys
    after = t.fixed(slip, "--unsafe-fixes")
    restored = t.renders_the_same(after, wanted)
    moved = [path for path in paths(after) if not has(slip, path)]
    yield f"{task}: restored", restored, f"{what}; new keys: {moved}"
    if task == "block":
        yield "block: not sent elsewhere", restored or all(has(meant, path) for path in moved), f"{what}; new keys: {moved}"
    after = t.fixed(slip)
    kept = all(has(slip, p) and get(slip, p) == get(after, p) or has(meant, p) and get(meant, p) == get(after, p) for p in paths(after))
    yield f"{task}: plain --fix does no harm", kept or t.renders_the_same(after, wanted), what


def own_values(t: Trial) -> dict:
    """The file without the values that do nothing, whose advice is not under test."""
    if t.case["values"] == "values-0.yaml":
        return {}
    values = t.values
    for entry in t.ask(values)[1]["values"]:
        if entry["verdict"] == "ignored" and all(isinstance(key, str) for key in entry["path"]) and has(values, entry["path"]):
            values = without(values, entry["path"])
    return values


def block(t: Trial) -> Checks:
    """A map of several values loses its parent, is indented under its neighbour, or has its name misspelled."""
    own = own_values(t)
    for leaf in [path for path in t.effective(int, str) if path[1:] and has(t.defaults, path)][:3]:
        *parent, name = home = leaf[:-1]
        beside = [key for key, value in get(t.values, home).items() if key != leaf[-1] and type(value) in (bool, int, str)]
        members = {leaf[-1]: changed(get(t.values, leaf)), **{key: get(t.values, [*home, key]) for key in beside[:3]}}
        rest = without(own, home) if has(own, home) else own
        neighbours = [key for key, value in get(t.defaults, parent).items() if key != name and isinstance(value, dict) and value]
        places = [[*parent, name[:-2] + name[-1] + name[-2]]] if len(name) > 5 else []
        places += [[*parent, t.random.choice(neighbours), name]] if neighbours else []
        homes = [top for top in t.defaults if all(has(t.defaults, [top, *home[1:], key]) for key in members)]
        places += [home[1:]] if parent and len(homes) == 1 else []
        places = [place for place in places if not has(t.defaults, place) and not has(rest, place)]
        if len(members) < 2 or not places:
            continue
        meant, slip = merged(rest, put({}, home, members)), merged(rest, put({}, place := t.random.choice(places), members))
        wanted, now = t.render(meant), t.render(slip)
        if wanted and now and t.differences(wanted, now) and t.renders_the_same(rest, now) and t.renders_the_same(meant, wanted):
            yield from follow(t, "block", slip, meant, wanted, f"{list(members)} of {home} stand at {place}")
            return


def other_shapes(value: Any) -> Iterator[tuple[str, Any]]:
    """The same data, as someone would write it who expects another shape."""
    if isinstance(value, list) and value:
        yield "a list as text", to_yaml(value)
        if len(value) == 1:
            yield "an item with no dash", value[0]
        if all(isinstance(item, dict) and list(item) == ["name"] for item in value):
            yield "names as words", [item["name"] for item in value]
        if all(isinstance(item, dict) and list(item) == ["name", "value"] for item in value):
            yield "pairs as a map", {item["name"]: item["value"] for item in value}
    elif isinstance(value, dict) and value:
        yield "a map as text", to_yaml(value)
        yield "a map with dashes", [{key: member} for key, member in value.items()]
    elif isinstance(value, str) and "\n" in value and "{{" not in value:
        try:
            if isinstance(parsed := yaml.load(value, Loader), dict | list) and to_yaml(parsed) == value:
                yield "text with no bar", parsed
        except yaml.YAMLError:
            pass


def shape(t: Trial) -> Checks:
    """The right data under the right key, in another shape."""
    meant = own_values(t)
    places = [path for path in t.effective() if has(meant, path)]
    places += [path[:-1] for path in places if path[1:] and has(t.defaults, path[:-1]) and not get(t.defaults, path[:-1])]
    slips = [(path, *slip) for path in places for slip in other_shapes(get(meant, path))]
    for path, kind, value in t.random.sample(slips, min(len(slips), 3)):
        slip = put(meant, path, value)
        if (wanted := t.render(meant)) and t.renders_the_same(meant, wanted) and not t.renders_the_same(slip, wanted):
            yield from follow(t, "shape", slip, meant, wanted, f"{path}: {kind}")
            return


def effects(t: Trial) -> Checks:
    """A value's `effects` are in the objects that differ without it."""
    if t.case["values"] == "values-0.yaml":
        return
    entries = t.ask(t.values, "--effects")[1]["values"]
    for path in t.effective()[:3]:
        first, second = (t.render(without(t.values, path)) for _ in range(2))
        if first is None or second is None:
            continue
        unsteady = t.differences(first, second)
        real = {at[:2] for at in t.differences(t.objects, first) - unsteady}
        said = [{(e["kind"], e["name"]) for e in entry["effects"]} for entry in entries if entry["path"] == path and "effects" in entry]
        holds = bool(said) and real <= said[0] <= real | {at[:2] for at in unsteady | t.noise}
        yield "effects: the objects are right", holds, f"{path} changes {sorted(real)}, got {said}"


def reached(objects: Objects, field: str) -> set[tuple[str, str]]:
    return {key for key, body in objects.items()
            if any(f"template.spec.{field}" in at and value == MARK for at, value in body.items())}


def pods(t: Trial) -> Checks:
    """Ask for one setting on every pod. The answer must reach each pod that the keys of that name reach."""
    if t.case["values"] != "values-0.yaml":
        return
    field, value = t.random.choice(sorted(POD_FIELDS.items()))
    offered = t.defaults
    for subchart in sorted((t.folder / "chart/charts").glob("*/values.yaml")):
        offered = merged({subchart.parent.name: read_yaml(subchart) or {}}, offered)
    everywhere: dict = {}
    for path in (path for path in paths(offered) if path[-1] == field):
        everywhere = put(everywhere, path, value)
    if wanted := reached(t.render(everywhere) or {}, field) - {at[:2] for at in t.noise if at[2] == "metadata.name"}:
        answer = t.ask({}, "--why", f"pod:{field}={json.dumps(value)}")[1].get("whyValues") or {}
        after = t.render(answer) or {}
        holds = wanted <= reached(after, field) and len(after) == len(t.objects)
        yield "pods: every one is reached", holds, f"{field} misses {sorted(wanted - reached(after, field))}, with {list(paths(answer))}"


if __name__ == "__main__":
    sys.exit(main(__doc__, [block, shape, effects, pods], BARS))
