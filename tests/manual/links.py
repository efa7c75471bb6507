"""Checks that every relative link and anchor of the manual leads somewhere, and that no page is unlisted."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page: Path) -> Iterator[str]:
    """As GitHub names them."""
    seen: Counter[str] = Counter()
    for heading in re.findall(r"^#+ (.+)", prose(page), flags=re.M):
        name = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{name}-{seen[name]}" if seen[name] else name
        seen[name] += 1


def problems() -> Iterator[str]:
    manual = sorted(ROOT.glob("docs/*.md"))
    for page in [*manual, *ROOT.glob("*.md"), ROOT / "third_party/README.md"]:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                yield f"{page.relative_to(ROOT)}: {link} leads nowhere"
    for page in manual:
        if f"(docs/{page.name})" not in prose(ROOT / "README.md"):
            yield f"README.md does not list docs/{page.name}"


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or None)
