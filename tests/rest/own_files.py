"""What a new user does on /docs with files of their own: picks them, sets a parameter, and reads the answer."""

from pathlib import Path

from playwright.sync_api import FilePayload, Page, expect

REPOSITORY = Path(__file__).resolve().parents[2]
FLEET = ["examples/fleet/class.yaml", "examples/fleet/templates.yaml", "examples/fleet/clusters/shop.yaml"]


def file(path: str, old: str = "", new: str = "", encoding: str = "utf-8") -> FilePayload:
    text = (REPOSITORY / path).read_text().replace(old, new)
    return {"name": Path(path).name, "mimeType": "application/octet-stream", "buffer": text.encode(encoding)}


class Form:
    """An operation of the page, opened with its file pickers."""

    def __init__(self, page: Page, path: str) -> None:
        self.page = page
        self.operation = page.locator(".opblock", has=page.locator(f'[data-path="{path}"]'))
        self.operation.locator(".opblock-summary-control").click()
        self.operation.get_by_role("button", name="Try it out").click()
        self.operation.locator(".body-param-content-type select").select_option("multipart/form-data")

    def pick(self, part: str, *files: FilePayload) -> None:
        row = self.operation.locator(f'tr[data-property-name="{part}"]')
        for index, picked in enumerate(files):
            if index > 0:
                row.get_by_role("button", name="Add string item").click()
            row.locator("input[type=file]").nth(index).set_input_files(picked)

    def remove_picker(self, part: str) -> None:
        self.operation.locator(f'tr[data-property-name="{part}"] .json-schema-form-item-remove').click()

    def untick_empty_value(self, part: str) -> None:
        self.operation.locator(f'tr[data-property-name="{part}"] input[type=checkbox]').uncheck()

    def choose(self, parameter: str, value: str) -> None:
        self.operation.locator(f'tr[data-param-name="{parameter}"] select').select_option(value)

    def fill(self, parameter: str, value: str) -> None:
        field = self.operation.locator(f'tr[data-param-name="{parameter}"] input')
        field.fill(value)
        field.blur()

    def answers(self, status: int, *words: str) -> None:
        with self.page.expect_response(lambda response: response.request.method == "POST") as response:
            self.operation.get_by_role("button", name="Execute").click()
        assert response.value.status == status, response.value.text()
        for shown in words:
            expect(self.operation.locator(".live-responses-table .highlight-code pre")).to_contain_text(shown)

    def close(self) -> None:
        self.operation.locator(".opblock-summary-control").click()


def plan_between_files(page: Page, screenshot: str) -> None:
    form = Form(page, "/v1/plan")
    form.answers(422, "there is nothing to check")
    form.pick("base", *map(file, FLEET))
    form.pick("files", file("examples/change/class.yaml"))
    form.remove_picker("previous")
    form.answers(422, "untick Send empty value under previous")
    form.untick_empty_value("previous")
    form.choose("format", "text")
    form.fill("maxReplace", "10%")
    form.answers(200, "Plan: 3 to replace", "Gate crossed (maxReplace=10%)", "(class.yaml:52)")
    form.operation.locator(".live-responses-table").scroll_into_view_if_needed()
    form.operation.screenshot(path=screenshot)
    form.close()


def validate_a_file_from_windows(page: Page) -> None:
    form = Form(page, "/v1/validate")
    form.pick("files", file("examples/mistake/shop.yaml", "\n", "\r\n", "utf-16"))
    form.pick("state", *map(file, FLEET[:2]))
    form.choose("format", "text")
    form.answers(200, "shop.yaml:18:9", 'did you mean "auditBackups"?')
    form.close()


def ask_with_no_files(page: Page, is_live: bool) -> None:
    form = Form(page, "/v1/rollout")
    form.choose("format", "text")
    if is_live:
        form.answers(200, "retail/shop", "MachineDeployment batch")
    else:
        form.answers(422, "this server has no cluster: send the current objects as state")
    form.close()


def plan_against_the_cluster(page: Page) -> None:
    form = Form(page, "/v1/plan")
    form.pick("files", file("openapi/examples/state.yaml", "v1.33.2", "v1.33.3"))
    form.choose("format", "text")
    form.answers(200, "v1.33.3", "Plan: 1 to replace")
    form.close()


def read_the_page_of_a_plan(page: Page, url: str) -> None:
    """A form that the browser itself submits gets HTML, whose script must run in its sandbox."""
    pickers = "".join(f"<input type=file multiple name={part}>" for part in ["base", "files", "state"])
    page.goto(f"{url}/healthz")
    page.set_content(f"<form action=/v1/plan method=post enctype=multipart/form-data>{pickers}<button>Plan</button>")
    page.locator("[name=base]").set_input_files([REPOSITORY / path for path in FLEET])
    page.locator("[name=files]").set_input_files(REPOSITORY / "examples/change/class.yaml")
    page.get_by_role("button", name="Plan").click()
    expect(page.locator("#query")).to_be_visible()
    expect(page.locator("body")).to_contain_text("3 to replace")
    assert page.evaluate("origin") == "null"


def check(page: Page, url: str, is_live: bool, screenshot: str) -> None:
    expect.set_options(timeout=60_000)
    if is_live:
        plan_against_the_cluster(page)
    ask_with_no_files(page, is_live)
    # Clears the pickers.
    page.reload()
    plan_between_files(page, screenshot)
    validate_a_file_from_windows(page)
    read_the_page_of_a_plan(page, url)
