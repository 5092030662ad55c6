"""Checks that each relative link in the project's pages leads to a file, and to a heading in it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def read_prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def list_anchors(page):
    """The anchors that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_broken(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return not target.exists() or (anchor and anchor not in list_anchors(target))


def main():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")]
    links = [
        (page, link)
        for page in pages
        for link in re.findall(r"\]\(([^):]+)\)", re.sub(r"`[^`]*`", "", read_prose(page)))
    ]
    assert links, "the pages have no links"
    if broken := [f"{page}: broken link {link}" for page, link in links if is_broken(page, link)]:
        sys.exit("\n".join(broken))


if __name__ == "__main__":
    main()
