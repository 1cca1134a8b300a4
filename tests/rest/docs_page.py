"""docs_page.py URL SCREENSHOT: open /docs in headless Chromium and run every operation's example, unedited.
Then check files of a user's own through the file pickers.

A token in CAPI_CHECK_TOKEN is first entered under Authorize.
"""

import json
import os
import shutil
import sys
from typing import Any

import own_files
from playwright.sync_api import Locator, Page, sync_playwright


def authorize(page: Page, token: str) -> None:
    page.get_by_role("button", name="Authorize", exact=True).click()
    dialog = page.locator(".modal-ux")
    dialog.locator("input").fill(token)
    dialog.locator("button.authorize").click()
    dialog.locator("button.btn-done").click()


def open_docs(page: Page, url: str, token: str | None) -> None:
    page.goto(f"{url}/docs")
    if token:
        authorize(page, token)


def try_out(operation: Locator) -> tuple[str, str]:
    """The status and the body that the page shows."""
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    reply = operation.locator(".live-responses-table tr.response")
    return reply.locator(".response-col_status").inner_text(), reply.locator(".highlight-code pre").inner_text()


def photograph(page: Page, operation: Locator, path: str) -> None:
    """From the top of the page down to the operation's reply."""
    bottom = operation.locator(".live-responses-table").evaluate("it => it.getBoundingClientRect().bottom + scrollY")
    page.screenshot(path=path, full_page=True, clip={"x": 0, "y": 0, "width": 1280, "height": bottom})


def run_examples(page: Page, specification: dict[str, Any], screenshot: str) -> None:
    for path in specification["paths"]:
        operation = page.locator(".opblock", has=page.locator(f'[data-path="{path}"]'))
        status, body = try_out(operation)
        print(status, path)
        assert status == "200", f"{path}: {body}"
        if "post" in specification["paths"][path]:
            report = json.loads(body)
            assert report["kind"] == "Report" and report["summary"]["errors"] == 0, f"{path}: {body}"
        if path == "/v1/plan":
            assert report["summary"]["replace"] == 3, body
            photograph(page, operation, screenshot)
        operation.locator(".opblock-summary-control").click()


def main(url: str, screenshot: str) -> None:
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or sys.exit("Install chromium, or set CHROMIUM.")
    requested: list[str] = []
    errors: list[str] = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(120_000)
        page.on("request", lambda request: requested.append(request.url))
        page.on("pageerror", lambda error: errors.append(error.message))
        token = os.environ.get("CAPI_CHECK_TOKEN")
        open_docs(page, url, token)
        run_examples(page, page.request.get(f"{url}/openapi.json").json(), screenshot)
        open_docs(page, url, token)
        own_files.check(page, url, is_live=bool(token), screenshot=screenshot.replace(".png", "-files.png"))
    elsewhere = [address for address in requested if not address.startswith((f"{url}/", "data:", "blob:"))]
    assert not elsewhere, f"the page needs the internet: {elsewhere}"
    assert not errors, errors


if __name__ == "__main__":
    main(*sys.argv[1:])
