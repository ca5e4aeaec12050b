"""Opens reports in Chromium. It needs the debug build of `faultweave`, and `chromium` on the PATH."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Page, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / "target/debug/faultweave"
TITLE = r"</script><img src=x> \"q\" | `b`"
ODD = f"""input `<go>`
requirement R "{TITLE}"
machine M "{TITLE}" {{ initial final state A "{TITLE}" {{ on `<go>` -> B traces R }} final state B }}
fault f "{TITLE}" permanent rate 1e-6/h
invariant I "{TITLE}" = M is A
tree T "{TITLE}" {{ top = e  event e "{TITLE}" = active(f) }}
failures F mission 1h {{ failure F1 "{TITLE}" {{ fault: f  note: "{TITLE}" }} }}
"""


@pytest.fixture
def page() -> Iterator[Page]:
    """A page that must end with no message on its console, and no request but for itself."""
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("this test needs chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        noise: list[str] = []
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", lambda error: noise.append(error.message))
        page.on("request", lambda it: None if it.is_navigation_request() else noise.append(it.url))
        yield page
        assert noise == []


def show(page: Page, spec: Path, folder: Path) -> None:
    report = folder / "report.html"
    command = [str(BINARY), "report", str(spec), "--cover=transitions,failures", "-o", str(report)]
    assert subprocess.run(command, check=False).returncode in (0, 1)
    page.goto(report.as_uri())


@pytest.mark.parametrize("name", ["railroad", "gas_burner", "reactor_cooling"])
def test_an_example_is_whole(page: Page, tmp_path: Path, name: str) -> None:
    show(page, ROOT / f"examples/{name}/{name}.weave", tmp_path)
    assert page.locator("h2").first.inner_text() == "Findings"
    assert page.locator("svg").count() > 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    links = "[...document.querySelectorAll('a[href^=\"#\"]')]"
    assert page.evaluate(f"{links}.map(a => a.hash).filter(hash => !document.querySelector(hash))") == []


def test_titles_stay_text_and_the_keys_step_through_a_run(page: Page, tmp_path: Path) -> None:
    spec = tmp_path / "odd.weave"
    spec.write_text(ODD, encoding="utf-8")
    show(page, spec, tmp_path)
    assert page.locator("img, script").count() == 0
    assert '</script><img src=x> "q" | `b`' in page.locator("#requirements").inner_text()
    state = page.locator("#checks .state:visible")
    assert state.inner_text() == "Now in M.B"
    page.locator("#checks input:checked").press("ArrowUp")
    assert state.inner_text() == "Now in M.A"
