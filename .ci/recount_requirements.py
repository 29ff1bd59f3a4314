"""Checks docs/coverage.toml, and every link of the manual, against a checkout of the MCP specification."""

import argparse
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

DOCS = Path(__file__).resolve().parent.parent / "docs"
KEYWORD = re.compile(r"\b(?:MUST|SHALL|REQUIRED)\b")
LINK = re.compile(r"https://modelcontextprotocol\.io/specification/(\d{4}-\d\d-\d\d)/([^\s)>]*)")


def sections(page: Path) -> Iterator[tuple[str, str]]:
    """Each line with the anchor of the heading above it."""
    anchor, in_code = "", False
    seen: Counter[str] = Counter()
    for line in page.read_text(encoding="utf-8").splitlines():
        in_code ^= line.lstrip().startswith("```")
        if not in_code and (heading := re.match(r"#+ (.*)", line)):
            slug = re.sub(r"[^\w &-]", "", heading[1].strip().lower()).replace(" ", "-")
            anchor = f"{slug}-{seen[slug] + 1}" if seen[slug] else slug
            seen[slug] += 1
        yield anchor, line


def definitions(schema: Path) -> Iterator[tuple[str, str]]:
    """Each definition, with the comment before it, under its anchor on the schema page."""
    for block in re.split(r"^(?=/\*\*)", schema.read_text(encoding="utf-8"), flags=re.MULTILINE):
        name = re.search(r"^export \w+ (\w+)", block, flags=re.MULTILINE)
        yield (name[1].lower() if name else ""), block


def count_keywords(checkout: Path, revision: str) -> Counter[str]:
    """By page and anchor. The schema page is generated from schema.ts, which is counted in its place."""
    root = checkout / "docs/specification" / revision
    counts: Counter[str] = Counter()
    for file in sorted(root.rglob("*.mdx")):
        page = file.relative_to(root).with_suffix("").as_posix()
        parts = definitions(checkout / "schema" / revision / "schema.ts") if page == "schema" else sections(file)
        for anchor, text in parts:
            # The schema page leaves internal definitions out.
            place = f"{page}#{anchor}" if anchor and anchor in anchors(file) else page
            counts[place] += len(KEYWORD.findall(text))
    return +counts


def differences(what: str, recorded: Counter[str], counted: Counter[str]) -> Iterator[str]:
    for place in sorted(recorded.keys() | counted.keys()):
        if recorded[place] != counted[place]:
            yield f"{what}/{place}: {recorded[place]} recorded, {counted[place]} in the specification"


def miscounts(checkout: Path, table: dict[str, Any]) -> Iterator[str]:
    for revision, pages in table["keywords"].items():
        by_section = count_keywords(checkout, revision)
        by_page: Counter[str] = Counter()
        for place, count in by_section.items():
            by_page[place.partition("#")[0]] += count
        accounted: Counter[str] = Counter()
        for row in table["row"]:
            accounted.update(row["at"].get(revision, {}))
        yield from differences(f"keywords of {revision}", Counter(pages), by_page)
        yield from differences(f"rows of {revision}", accounted, by_section)


@cache
def anchors(page: Path) -> set[str]:
    return {""} | {anchor for anchor, _ in sections(page)}


def dead_links(checkout: Path) -> Iterator[str]:
    """docs/rules.md links to the citation of every rule."""
    for document in sorted(DOCS.glob("*.md")):
        for revision, place in sorted(set(LINK.findall(document.read_text(encoding="utf-8")))):
            page, _, anchor = unquote(place).partition("#")
            root = checkout / "docs/specification" / revision
            files = [file for file in (root / f"{page}.mdx", root / page / "index.mdx") if file.is_file()]
            if not any(anchor in anchors(file) for file in files):
                yield f"{document.name}: the specification has no {revision}/{place}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a clone of modelcontextprotocol/modelcontextprotocol")
    checkout: Path = parser.parse_args().checkout
    table = tomllib.loads((DOCS / "coverage.toml").read_text(encoding="utf-8"))
    for revision in table["keywords"]:
        if not (checkout / "schema" / revision / "schema.ts").is_file():
            parser.error(f"{checkout} has no schema/{revision}/schema.ts. Name the root of the clone.")
    faults = [*miscounts(checkout, table), *dead_links(checkout)]
    print("\n".join(faults) or "Every keyword is accounted for, and every cited anchor exists.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
