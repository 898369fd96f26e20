#!/usr/bin/env python3
"""Measure --fix on the planted mistakes, and --blame on marked values.

usage: tasks.py CORPUS BINARY [--every N]

Exits 1 when a figure is short of its bar.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from corpus import HELM_FLAGS, HERE, OFFLINE, get, plant, put, read_cases, read_yaml, to_yaml

# figure: the least share, in percent
BARS = {
    "fix: the planted value is back in place": 80,
    "fix: it went to no wrong place": 100,
    "fix: no value or comment is lost": 100,
    "fix: a second run changes nothing": 100,
    "blame: marked lines that are listed": 98,
}
Check = tuple[str, bool, str]


def leaves(values: Any, path: tuple = ()) -> Iterator[tuple[tuple, Any]]:
    if isinstance(values, (dict, list)) and values:
        for key, inner in values.items() if isinstance(values, dict) else enumerate(values):
            yield from leaves(inner, (*path, key))
    else:
        yield path, values


def run(binary: Path, folder: Path, file: Path, *flags: str) -> dict:
    args = [str(binary), "demo", "chart", "-f", str(file), *HELM_FLAGS, "--output", "json", "--no-confirm", "--no-defaults", *flags]
    return json.loads(subprocess.run(args, cwd=folder, capture_output=True, env=OFFLINE, timeout=120, check=False).stdout)


def fix(binary: Path, folder: Path, file: Path, values: dict, fault: dict) -> Iterator[Check]:
    what = f"{folder.name}: {fault['kind']} {fault['wrong']}"
    faulty = plant(values, fault["right"], fault["wrong"])
    # A comment after each line that ends in a plain word, which cannot be inside a string of several lines.
    text = "".join(f"{line} # c{n}\n" if line.endswith((": true", ": false")) else f"{line}\n" for n, line in enumerate(to_yaml(faulty).splitlines()))
    file.write_text(text)
    if read_yaml(file) != json.loads(json.dumps(faulty)):
        file.write_text(text := to_yaml(faulty))
    moves = [move for move in run(binary, folder, file, "--fix", "--no-render").get("fixes", []) if move["applied"]]
    fixed = file.read_text()
    target = next((move["to"] for move in moves if move["from"] == fault["wrong"]), None)
    yield "fix: the planted value is back in place", target == fault["right"] and get(read_yaml(file), target) == get(faulty, fault["wrong"]), ""
    yield "fix: it went to no wrong place", target in (None, fault["right"]), f"{what} went to {target}"
    same_values = Counter(json.dumps(leaf) for _, leaf in leaves(read_yaml(file))) == Counter(json.dumps(leaf) for _, leaf in leaves(faulty))
    yield "fix: no value or comment is lost", same_values and fixed.count(" # c") == text.count(" # c"), what
    yield "fix: the file is the unplanted one", read_yaml(file) == json.loads(json.dumps(values)), ""
    run(binary, folder, file, "--fix", "--no-render")
    yield "fix: a second run changes nothing", file.read_text() == fixed, what


def blame(binary: Path, folder: Path, file: Path, values: dict, paths: list[list[str]]) -> Iterator[Check]:
    """Marks the strings among `paths`: all at once, or one by one where the chart refuses that."""
    markers = {tuple(path): f"zq{n}qz" for n, path in enumerate(paths) if isinstance(get(values, path), str)}
    marked = values
    for path, marker in markers.items():
        text = get(values, list(path))
        marked = put(marked, list(path), f"{text[:-1]} {marker}\n" if text.endswith("\n") else text + marker)
    file.write_text(to_yaml(marked))
    release = run(binary, folder, file, "--blame")["releases"][0]
    if "error" in release:
        for path in markers if len(markers) > 1 else []:
            yield from blame(binary, folder, file, values, [list(path)])
        return
    entries = {tuple(entry["path"]): entry for entry in release["values"]}
    for number, line in enumerate(release["manifests"].split("\n"), 1):
        for path in (path for path, marker in markers.items() if marker in line):
            yield "blame: marked lines that are listed", number in entries[path]["lines"], f"{folder.name}: {path}: {line.strip()[:80]}"


def checks(binary: Path, corpus: Path, case: dict) -> list[Check]:
    folder = corpus / case["chart"]
    values = read_yaml(folder / case["values"])
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "values.yaml")
        fixes = [check for fault in case["planted"] for check in fix(binary, folder, file, values, fault)]
        return fixes + list(blame(binary, folder, file, values, case["effect"]))


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpus", type=lambda p: Path(p).resolve())
    parser.add_argument("binary", type=lambda p: Path(p).resolve())
    parser.add_argument("--every", type=int, default=1, help="every Nth case")
    args = parser.parse_args()
    cases = read_cases(HERE / "labels.jsonl")[:: args.every]
    with ThreadPoolExecutor(2) as pool:
        results = [r for rs in pool.map(lambda case: checks(args.binary, args.corpus, case), cases) for r in rs]
    print("".join(f"{figure}\t{detail}\n" for figure, holds, detail in results if detail and not holds), end="")
    tried, held = Counter(figure for figure, _, _ in results), Counter(figure for figure, holds, _ in results if holds)
    shares = {figure: 100 * held[figure] / count for figure, count in sorted(tried.items())}
    for figure, share in shares.items():
        print(f"{figure:42}{held[figure]:6} /{tried[figure]:6}  {share:6.2f}%  (bar {BARS.get(figure, 0)}%)")
    return any(share < BARS.get(figure, 0) for figure, share in shares.items())


if __name__ == "__main__":
    sys.exit(main())
