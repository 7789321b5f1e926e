"""Every relative link in the manual leads to a file, and every anchor to one of its headings."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

ROOT = Path(__file__).resolve().parents[2]


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    """As GitHub names them: without punctuation, and numbered from the second of a name on."""
    headings = re.findall(r"^#+ +(.*)", prose_of(page), re.MULTILINE)
    names = Counter(re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
                    for heading in headings)
    return {f"{name}-{n}" if n else name for name, count in names.items() for n in range(count)}


def broken_links(page):
    outside_code = re.sub(r"`[^`\n]*`", "", prose_of(page))
    for link in re.findall(r'(?:\]\(| src=")([^)"\s]+)', outside_code):
        url = urlsplit(link)
        target = page.parent / unquote(url.path) if url.path else page
        if not url.scheme and (not target.exists()
                               or url.fragment and url.fragment not in anchors_of(target)):
            yield link


def test_a_missing_file_picture_or_heading_is_found(tmp_path):
    (tmp_path / "b.md").write_text("# The `gate`'s rules\n## Twice\n## Twice\n```\n# Code\n```\n")
    (tmp_path / "a.md").write_text("""# Top
[1](b.md#the-gates-rules) [2](b.md#twice-1) [3](#top) [4](https://example.com/#a) `[5](c.md)`
[6](c.md) [7](b.md#twice-2) [8](b.md#code) [9](#twice) <img src="c.png">""")
    assert list(broken_links(tmp_path / "a.md")) == [
        "c.md", "b.md#twice-2", "b.md#code", "#twice", "c.png"]


def test_the_manual_has_no_broken_link():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")]
    assert ROOT / "docs/plugins/reference.md" in pages
    assert [f"{page.relative_to(ROOT)}: {link}"
            for page in pages for link in broken_links(page)] == []
