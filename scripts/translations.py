"""Keeps the catalogues in i18n/ in step with the source.

python3 scripts/translations.py missing es > new.json   lists what es lacks, to be filled in
python3 scripts/translations.py merge es new.json       adds it, and drops texts no longer used
"""

from __future__ import annotations

import ast
import json
import re
import sys
from pathlib import Path
from string import Formatter

ROOT = Path(__file__).resolve().parent.parent
CATALOGUES = {path.stem: path for path in sorted((ROOT / "i18n").glob("*.json"))}
_PACKAGES = ("sdm_plugin", "processing_provider", "ui")
_PARAMETER_KEY = re.compile(r"\b[A-Z]+(?:_[A-Z0-9]+)+\b|\bsdm:[a-z]+", re.ASCII)


def marked_texts() -> list[str]:
    """The literals given to `tr` and `later`, in the order of the source."""
    paths = [path for name in _PACKAGES for path in sorted((ROOT / name).rglob("*.py"))]
    texts = []
    for path in (ROOT / "__init__.py", *paths):
        calls = [
            node
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("tr", "later")
        ]
        for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
            if isinstance(call.args[0], ast.Constant):
                texts.append(call.args[0].value)
            elif isinstance(call.args[0], (ast.JoinedStr, ast.BinOp, ast.IfExp)):
                raise SystemExit(f"{path}:{call.lineno}: mark one whole literal at a time")
    return list(dict.fromkeys(texts))


def read(language: str) -> dict:
    return json.loads(CATALOGUES[language].read_text(encoding="utf-8"))


def fixed_parts(text: str) -> set[object]:
    """What a translation must keep: placeholders with their formats, keys and algorithm ids."""
    fields = {tuple(field) for _, *field in Formatter().parse(text) if field[0] is not None}
    return fields | set(_PARAMETER_KEY.findall(text))


def missing(language: str) -> list[str]:
    known = read(language)["texts"]
    return [text for text in marked_texts() if not known.get(text)]


def merge(language: str, new: dict[str, str]) -> None:
    catalogue = read(language)
    known = {**catalogue["texts"], **{text: own for text, own in new.items() if own}}
    catalogue["texts"] = {text: known[text] for text in marked_texts() if text in known}
    for text, own in catalogue["texts"].items():
        if fixed_parts(text) != fixed_parts(own):
            raise SystemExit(f"Placeholders or keys differ:\n{text}\n{own}")
    content = json.dumps(catalogue, ensure_ascii=False, indent=1) + "\n"
    CATALOGUES[language].write_text(content, encoding="utf-8")


if __name__ == "__main__":
    action, language, *files = sys.argv[1:] + ["", ""][len(sys.argv) - 1 :]
    if action == "missing" and language in CATALOGUES:
        print(json.dumps(dict.fromkeys(missing(language), ""), ensure_ascii=False, indent=1))
    elif action == "merge" and language in CATALOGUES:
        merge(language, json.loads(Path(files[0]).read_text(encoding="utf-8")) if files else {})
    else:
        raise SystemExit(__doc__)
