"""A study's TOML file, as the arguments of `create_study`."""

import hashlib
import json
from pathlib import Path
from typing import Any

from annotation.codebooks import definitions, limits
from annotation.studies import conduct
from clinquorum.core.files.toml import TomlTable

SETTINGS: dict[str, type] = {
    "title": str,
    "provenance": str,
    "ethics_reference": str,
    "safety_contact": str,
    "policy": str,
    "show": list,
    "agree": int,
    "panel": int,
    "stop_early": bool,
    "specialties": dict,
    "review_questions": list,
    "review_days": int,
    "lease_minutes": int,
    "codebook": str,
    "consent": str,
    **conduct.SETTINGS,
}


def read(path: Path) -> dict[str, Any]:
    return from_table(TomlTable.from_file(path))


def settings_in(table: TomlTable, *, besides: str = "") -> dict[str, Any]:
    found = {key: table.get(key, kind, None) for key, kind in SETTINGS.items() if key != besides}
    return {key: value for key, value in found.items() if value is not None}


def from_table(table: TomlTable) -> dict[str, Any]:
    settings = {"slug": table.get("slug", str), **settings_in(table)}
    own = {part: found for part in limits.COUNTS if (found := table.get(part, list, None)) is not None}
    table.refuse_unread()
    if own and "questions" not in own:
        raise table.refusal(f"[[{next(iter(own))}]] needs [[questions]] in the same file.")
    if own:
        if "codebook" in settings:
            raise table.refusal("Give either “codebook” or [[questions]], not both.")
        # Named for its content, so that studies with the same questions share one codebook.
        content = own if len(own) > 1 else own["questions"]
        digest = hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()
        settings["codebook"] = {"name": f"custom-{digest[:12]}", "title": "Custom questions", **own}
        limits.check_counts(own)
        limits.check(definitions.parse(settings["codebook"]))
    return settings
