"""Format 1's Croissant metadata, with a `url`, the turns, and fields that hold lists."""

import base64
from collections.abc import Mapping
from typing import Any

from benchmarks.content.header import Column, ColumnType, SealedHeader
from benchmarks.content.items import Split
from benchmarks.exports.v1 import croissant as first
from benchmarks.exports.v2 import layout
from benchmarks.exports.v2.rows import PASSAGE_PARTS


def croissant(sealed: SealedHeader, checksums: Mapping[str, str]) -> dict[str, Any]:
    header, found = sealed.header, first.croissant(sealed, checksums)
    # Croissant requires an address. A release does not know where it will be put, so it goes by its hash.
    digest = base64.urlsafe_b64encode(bytes.fromhex(sealed.sha256)).decode().rstrip("=")
    found["url"] = f"ni:///sha-256;{digest}"
    if header.turn_columns:
        path = layout.turns(Split.PUBLIC, "parquet")
        named = {"@id": path, "name": path, "contentUrl": path, "sha256": checksums[path]}
        found["distribution"].append(found["distribution"][0] | named)
        found["recordSet"].append(first._record_set("turns", path, header.turn_columns))
    columns = {"items": header.columns, "votes": header.vote_columns, "turns": header.turn_columns}
    for records in found["recordSet"]:
        records["field"] = list(map(_field, records["field"], columns[records["name"]]))
    return found


def _field(field: dict[str, Any], column: Column) -> dict[str, Any]:
    if column.type in (ColumnType.OPTIONS, ColumnType.QUOTES):
        return field | {"repeated": True}
    if column.type is not ColumnType.PASSAGES:
        return field
    parts = [
        {
            "@type": "cr:Field",
            "@id": f"{field['@id']}/{part}",
            "name": part,
            "dataType": "sc:Integer",
            "source": field["source"] | {"transform": {"jsonPath": part}},
        }
        for part in PASSAGE_PARTS
    ]
    described = {key: value for key, value in field.items() if key not in ("dataType", "source")}
    return described | {"repeated": True, "subField": parts}
