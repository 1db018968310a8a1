"""Manifests of earlier formats, as today's. Their blocks need no change."""

from typing import Any


def from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had one population, and published only percentages of declared tables."""
    tables = stored["config"].get("tables", {}).get("show", {})
    published = [
        {
            "table": cell["table"],
            "measure": tables[cell["table"]]["measure"],
            "value": cell["percent"],
            "levels": {key: [level] for key, level in cell.items() if key not in ("table", "percent")},
        }
        for cell in stored["published"]
    ]
    definitions = stored["definitions"] | {"scales": {"version": 1}}
    return stored | {"format": 2, "definitions": definitions, "published": published}
