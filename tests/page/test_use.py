"""Searching, filtering, the keyboard, themes, phones and paper."""

from playwright.sync_api import Page, expect
from support import CLASS, FLEET, PLAN, ROOT, PageTest, cluster, pools, shown

# The lowest contrast of any coloured words with the paper, as WCAG measures it.
LOWEST_CONTRAST = """() => {
  const linear = (value) => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
  const light = (colour) => colour.match(/\\d+/g).slice(0, 3)
    .reduce((sum, value, at) => sum + linear(value / 255) * [0.2126, 0.7152, 0.0722][at], 0.05);
  const paper = light(getComputedStyle(document.querySelector(".card")).backgroundColor);
  const inks = [...document.querySelectorAll("span, b, p, a")].map((it) => light(getComputedStyle(it).color));
  return Math.min(...inks.map((ink) => Math.max(ink / paper, paper / ink)));
}"""


def focused(page: Page) -> str:
    return str(page.evaluate("document.activeElement.textContent"))


def background(page: Page) -> str:
    return str(page.evaluate("getComputedStyle(document.body).backgroundColor"))


class Use(PageTest):
    def test_search_finds_names_fields_and_codes(self) -> None:
        page = self.open(*PLAN)
        for query, expected in [
            ("SHOP", ["retail/shop"]),
            ("maxbackup", ["retail/checkout", "retail/search", "retail/shop"]),
            ("maxbackup checkout", ["retail/checkout"]),
            ("on-delete", ["data/warehouse"]),
            ("nowhere", []),
        ]:
            page.fill("#query", query)
            self.assertEqual(shown(page, ".tiles a"), expected, query)
            self.assertEqual(len(shown(page, ".clusters .card")), min(len(expected), 1), query)
            self.assertIn(f"{len(expected)} of 5 clusters", page.inner_text("#shown"))
            self.assertIn("11 to replace", page.inner_text("header"))

    def test_a_filter_finds_more_than_the_gravest_mark(self) -> None:
        page = self.open(*PLAN)
        page.get_by_role("button", name="Held").click()
        self.assertEqual(shown(page, ".tiles a"), ["data/warehouse"])
        page.get_by_role("button", name="No change found").click()
        self.assertEqual(shown(page, ".clusters .title"), ["data/warehouse", "finance/ledger"])
        self.assertEqual(len(shown(page, ".timeline .card")), 1)
        page.keyboard.press("Escape")
        self.assertEqual(len(shown(page, ".tiles a")), 5)

    def test_the_keyboard_leads_from_the_search_through_the_fleet_to_a_card(self) -> None:
        page = self.open(*PLAN)
        page.keyboard.press("/")
        expect(page.locator("#query")).to_be_focused()
        for _ in range(page.locator("#controls button").count() + 1):
            page.keyboard.press("Tab")
        self.assertEqual(focused(page), "data/warehouse")
        for key, expected in [
            ("ArrowRight", "retail/checkout"),
            ("End", "finance/ledger"),
            ("ArrowUp", "data/warehouse"),
        ]:
            page.keyboard.press(key)
            self.assertEqual(focused(page), expected)
        page.keyboard.press("Tab")
        self.assertEqual(page.locator(".tiles :focus").count(), 0)
        for key in ["Shift+Tab", "ArrowDown", "Enter"]:
            page.keyboard.press(key)
        expect(page.locator(".card[open] > summary:focus")).to_contain_text("finance/ledger")

    def test_a_small_tile_is_named_when_it_has_the_focus(self) -> None:
        base, change = [self.write(f"{side}.yaml", *pools(70, side, alike=True)) for side in ["old", "new"]]
        page = self.open("plan", "--base", base, "-f", change)
        self.assertEqual(shown(page, ".clusters .title"), ["retail/store-0000, and 69 clusters with the same result"])
        page.locator(".dense a").first.focus()
        page.keyboard.press("End")
        self.assertEqual(shown(page, "#tip"), ["retail/store-0069"])

    def test_both_themes_can_be_read_and_switched(self) -> None:
        light, dark = [self.open(*PLAN, "--max-replace=3", color_scheme=scheme) for scheme in ["light", "dark"]]
        for page in [light, dark]:
            self.assertGreaterEqual(page.evaluate(LOWEST_CONTRAST), 4.5)
        self.assertNotEqual(background(light), background(dark))
        light.get_by_role("button", name="Dark theme").click()
        self.assertEqual(background(light), background(dark))

    def test_nothing_is_wider_than_a_phone(self) -> None:
        base = self.write("base.yaml", cluster("a" * 40, "v1.30.0", registryMirror="m" * 300))
        upgrade = self.write("change.yaml", cluster("a" * 40, "v1.31.0", registryMirror="n" * 300))
        mistake = ("plan", "--base", FLEET, "-f", ROOT / "examples/mistake")
        for command in [(*PLAN, "--max-replace=3"), mistake, ("plan", *CLASS, "--base", base, "-f", upgrade, "-v")]:
            page = self.open(*command, viewport={"width": 320, "height": 640})
            page.get_by_role("button", name="Unfold all").click()
            self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 320, command)

    def test_paper_has_every_card_whatever_is_filtered_or_folded(self) -> None:
        page = self.open(*PLAN, color_scheme="dark")
        page.fill("#query", "warehouse")
        page.emulate_media(media="print")
        self.assertEqual(len(shown(page, ".clusters .card")), 3)
        self.assertIn("No Machine was found to come or go", page.inner_text(".clusters"))
        self.assertEqual(background(page), "rgb(255, 255, 255)")
        self.assertFalse(page.is_visible("#query"))
