#!/usr/bin/env python3
"""Write the inputs that would show quadratic work, each at full size and at a tenth of it."""

import argparse
import hashlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path


def replacement(address: str, old: str, new: str | None, *, is_secret: bool = False) -> dict[str, object]:
    marks = {"source": is_secret}
    change = {
        "actions": ["delete", "create"],
        "replace_paths": [["source"]],
        "before": {"id": f"id-{address}", "zone": "eu-west-1a", "source": old},
        "after": {"source": new},
        "after_unknown": {"id": True, "zone": True, "source": new is None},
        "before_sensitive": marks,
        "after_sensitive": marks,
    }
    return {"address": address, "change": change}


def plan(changes: Iterator[dict[str, object]]) -> str:
    return json.dumps({"format_version": "1.2", "resource_changes": list(changes)})


def one_shared_value(count: int) -> str:
    return plan(replacement(f"x_disk.d[{n}]", "eu-west-1a", None if n % 2 else "eu-west-1b") for n in range(count))


def one_chain(count: int) -> str:
    return plan(replacement(f"x_link.n{n}", f"id-x_link.n{n - 1}", None if n else "new") for n in range(count))


def secrets(count: int) -> str:
    def secret(seed: int) -> str:
        return hashlib.sha256(str(seed).encode()).hexdigest()[:28]

    return plan(replacement(f"x_key.k{n}", secret(n), secret(-n - 1), is_secret=True) for n in range(count // 2))


def errors(count: int) -> str:
    return "".join(f"╷\n│ Error: creating Thing ({n}): no\n│ \n│   with x_thing.t[{n}],\n╵\n" for n in range(count))


CASES: dict[str, tuple[Callable[[int], str], int]] = {
    "shared-value.json": (one_shared_value, 50_000),
    "chain.json": (one_chain, 10_000),
    "secrets.json": (secrets, 10_000),
    "errors.log": (errors, 1_000_000),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, (make, count) in CASES.items():
        (folder / name).write_text(make(count), encoding="utf-8")
        (folder / f"tenth-{name}").write_text(make(count // 10), encoding="utf-8")


if __name__ == "__main__":
    main()
