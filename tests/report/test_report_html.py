"""The pages, driven in headless Chromium straight from the disk."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from command_line import write
from playwright.sync_api import expect, sync_playwright

from pathproof.facts.errors import UserError
from pathproof.report import html_parts


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, project):
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    expect.set_options(timeout=30_000)

    def go(address):
        page.goto(f"{project.as_uri()}/html/{address}")
        return page

    yield go
    page.close()
    assert faults == []


def test_a_folder_of_other_pages_is_not_overwritten(report):
    write("site/index.html", "mine")
    with pytest.raises(UserError, match="did not write"):
        report("html", "site")
    assert Path("site/index.html").read_text() == "mine"


def test_a_new_report_replaces_the_old_one(report):
    report("html", "html")
    write("html/parts/7.js", "old")
    write("html/notes.txt", "mine")
    report("html", "html")
    assert sorted(each.name for each in Path("html/parts").iterdir()) == ["0.js", "index.js"]
    assert Path("html/notes.txt").exists()


def test_the_overview_sorts_filters_and_leads_to_a_proof(report, measured, visit):
    report("html", "html")
    page = visit("index.html")
    expect(page.locator("#criteria tr", has_text="all-conditions")).to_contain_text("40.0%")
    page.locator("#criteria").get_by_role("button", name="criterion").click()
    expect(page.locator("#criteria tbody th")).to_have_text(["all-conditions", "all-nodes", "all-uses"])
    page.keyboard.press("3")
    page.get_by_label("Filter rows").fill("no such text")
    expect(page.locator("#patterns-tab tbody tr:visible")).to_have_count(0)
    page.get_by_label("Filter rows").fill("level < 5")
    page.locator("#patterns-tab tbody tr:visible a").first.click()
    expect(page.locator(".proof")).to_contain_text("Why no test can")
    expect(page.locator("#source mark").last).to_have_text("5")


def test_markup_in_an_explanation_stays_text(report, result):
    result.patterns = {name: replace(each, explanation="<b> `<i>`") for name, each in result.patterns.items()}
    report("html", "html")
    assert "&lt;b&gt; <samp>&lt;i&gt;</samp>" in Path("html/index.html").read_text()


def test_an_association_lights_its_steps_and_a_path_that_keeps_the_value(report, measured, visit):
    [pair] = [each for each in measured.obligations if [step.line for step in each.steps] == [5, 14]]
    report("html", "html")
    page = visit(f"source.html#file=gauge.c&line=5&id={pair.id}")
    expect(page.locator("#panel")).to_contain_text("Covered by test_low")
    expect(page.locator("#graph .block.step")).to_have_count(2)
    expect(page.locator("#source .on-path .number")).to_have_text(["3", "5", "6", "10", "14", "15"])
    page.keyboard.press("]")
    expect(page.locator("#source .current .number")).to_have_text("14")


def test_keys_and_filters_find_the_gaps(report, measured, visit):
    report("html", "html")
    page = visit("source.html#file=gauge.c&line=9")
    expect(page.locator("#panel")).to_contain_text("Line 9")
    page.get_by_label("Criterion").select_option("all-conditions")
    expect(page.locator("#source .margin a")).to_have_text(["○1✓1", "○1✕1", "○1✓1"])
    page.locator("#source").press("g")
    expect(page.locator("#panel .steps")).to_contain_text("out == 0 is true")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.keyboard.press("t")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_steps_cross_files_and_parts_and_odd_text_stays_text(pathproof, visit, monkeypatch):
    monkeypatch.setattr(html_parts, "LINES_PER_PART", 2)
    odd = "<img src=x onerror=fail()>&#.c"
    comment = "/* </script><script>fail()</script> */"
    write("set.c", "int shared;\nvoid set(void)\n{\n    shared = 1;\n}\n")
    write(odd, f"extern int shared;\nvoid set(void);\nvoid idle(void)\n{{\n}}\nint get(void)\n{{\n"
          f"    set();\n    return shared; {comment}\n}}\n")  # fmt: skip
    assert pathproof("analyze", "set.c", odd, "-c", "int-all-uses", "--format", "html", "-o", "html").status == 0
    page = visit("index.html")
    page.get_by_role("link", name="set.c").click()
    expect(page.locator("#file")).to_have_text("set.c")
    page.keyboard.press("n")
    page.locator("#panel .steps a").last.click()
    expect(page.locator("#file")).to_have_text(odd)
    expect(page.locator("#source .current")).to_contain_text(comment)
    expect(page.locator("#source .number").first).to_have_text("6")
    expect(page.locator("img")).to_have_count(0)
