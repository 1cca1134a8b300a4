"""What the page says, and what it must not."""

import json
import re
import shutil

from support import CHANGE, CLASS, FLEET, PLAN, ROOT, PageTest, cluster, pools, run, shown

HOSTILE = "</pre></title></script><img src=x onerror=alert(1)>\"'><!-- &amp; {0}"
OCM = ROOT / "examples/ocm"


def words(text: str) -> str:
    return " ".join(text.split())


class Content(PageTest):
    def test_it_has_every_line_of_the_text(self) -> None:
        commands = [
            (*PLAN, "--max-replace", "3"),
            ("plan", "--base", FLEET, "--delete", FLEET / "clusters/shop.yaml"),
            ("plan", "--base", FLEET, "-f", ROOT / "examples/mistake"),
            ("validate", "--state", FLEET, "-f", ROOT / "examples/mistake"),
            ("render", "-f", FLEET, "--cluster", "shop"),
            ("ocm", "check", "-f", OCM / "hub.yaml", "--state", OCM / "hub-state.yaml"),
            ("ocm", "apply", "-f", OCM / "agent", "--owner", OCM / "klusterlet.yaml", "--state", OCM / "state.yaml"),
        ]
        for command in commands:
            page = words(self.open(*command).text_content("body") or "")
            for line in run(*command).splitlines():
                # A badge has a finding's severity, and a card's heading the Cluster of an object.
                line = re.sub(r"^(error|warning|note)\[.*?\]: |^# .*?: |…$", "", line)
                # A chart has a step's stage and owner in its headings.
                line = re.sub(r"^ +\d+  \S.*?  +", "", line)
                self.assertIn(words(line), page, command)

    def test_the_chart_has_each_step_in_its_stage(self) -> None:
        command = (*PLAN, "-f", ROOT / "examples/upgrade")
        page = self.open(*command)
        chart = page.locator(".timeline .card", has_text="Timeline of data/warehouse")
        cells = {
            row.locator("th").inner_text(): row.locator("td").all_inner_texts()
            for row in chart.locator("tr:has(td)").all()
        }
        self.assertEqual(
            cells,
            {
                "machineDeployment/web": [
                    "v1.33.4 replace up to 2, 2 rounds, 1 spare host",
                    "",
                    "v1.34.1 replace 2, 2 rounds, 1 spare host",
                    "",
                ],
                "controlPlane": ["", "v1.34.1 replace 3, 3 rounds, 1 spare host", "", ""],
                "machineDeployment/batch": ["", "", "", "v1.34.1 stops: the strategy is OnDelete"],
            },
        )
        self.assertEqual(chart.locator("line.open").count(), 1)
        self.assertIn("spare hosts at the peak", page.inner_text("header"))

    def test_the_verdict_needs_neither_script_nor_style(self) -> None:
        html = run(*PLAN, "--max-replace", "3", "-o", "html")
        page = self.show(re.sub(r"<(script|style)\b.*?</\1>", "", html, flags=re.DOTALL))
        top = page.inner_text("header")
        self.assertTrue(top.startswith("capi-check failed"), top)
        for expected in ["Plan: 11 to replace", "Gate crossed (--max-replace 3)", "--approve "]:
            self.assertIn(expected, top)
        self.assertIn('"10" → "20"', page.inner_text(".clusters"))
        self.assertFalse(page.is_visible("#query"))

    def test_a_pass_with_a_blind_spot_says_so_at_the_top(self) -> None:
        page = self.open("plan", *CLASS, "-f", CHANGE)
        self.assertEqual(page.inner_text("h1"), "capi-check passed, but not all is known")
        self.assertRegex(page.inner_text(".concerns"), r"(?s)Blind spot.*\[nothing-checked\]")
        self.assertIn("No gate was set", page.inner_text("header"))

    def test_a_refused_cluster_is_not_among_the_unchanged(self) -> None:
        page = self.open("plan", "--base", FLEET, "-f", ROOT / "examples/mistake")
        self.assertEqual(shown(page, ".row.Error a"), ["retail/shop"])
        self.assertNotIn("retail/shop", shown(page, ".row.Unchanged a"))
        self.assertIn('no variable "auditBackup"', page.inner_text("header"))

    def test_several_targets_are_one_page_with_the_worst_first(self) -> None:
        shutil.copytree(FLEET, self.folder / "fleet")
        shutil.copytree(ROOT / "examples/mistake", self.folder / "mistake")
        files = {"good": ["fleet"], "bad": ["fleet/class.yaml", "fleet/templates.yaml", "mistake"], "lost": ["nowhere"]}
        targets = [{"name": name, "sources": {"files": paths}} for name, paths in files.items()]
        (self.folder / "capi-check.yaml").write_text(json.dumps({"targets": targets}))
        page = self.show(run("validate", "-o", "html", folder=self.folder))
        self.assertEqual(page.inner_text("h1"), "capi-check could not run")
        self.assertEqual(shown(page, "article h2"), ["lost could not run", "bad failed", "good passed"])
        self.assertIn('bad: the class defines no variable "auditBackup"', page.inner_text("body > header"))
        ids = page.evaluate("[...document.querySelectorAll('[id]')].map(it => '#' + it.id)")
        self.assertEqual(len(ids), len(set(ids)))
        self.assertLessEqual(set(page.evaluate("[...document.links].map(it => it.hash)")), set(ids))

    def test_hostile_names_and_values_stay_text(self) -> None:
        base = self.write("base.yaml", cluster("shop", registryMirror="old"), cluster(HOSTILE))
        misspelt = cluster("search", **{HOSTILE: HOSTILE})
        change = self.write(
            '<b>"&.yaml', cluster("shop", registryMirror=f"{HOSTILE}\u202e".replace("<!-- ", "")), misspelt
        )
        page = self.open("plan", *CLASS, "--base", base, "-f", change, "-v")
        text = page.text_content("body") or ""
        for expected in [
            f"retail/{HOSTILE}",
            "use-mirror http://</pre></title></script><img",
            r"\u{202e}",
            '<b>"&.yaml',
        ]:
            self.assertIn(expected, text)
        self.assertEqual(page.locator("img, [onerror], [src]").count(), 0)
        self.assertEqual(page.locator("script").count(), 1)
        page.fill("#query", "onerror=alert(1)>\"'><!--")
        self.assertIn(f"retail/{HOSTILE}", shown(page, ".tiles a"))

    def test_planted_secrets_are_nowhere_in_the_file(self) -> None:
        def side(name: str, password: str) -> str:
            metadata = {"name": "login", "namespace": "retail"}
            secret = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"key": password}}
            return str(self.write(name, cluster("shop", registryMirror=f"me:{password}@mirror.example:5000"), secret))

        base, change = side("base.yaml", "planted-before"), side("change.yaml", "planted-after")
        plan = ("plan", *CLASS, "--base", base, "-f", change)
        for command in [plan, (*plan, "-v"), ("render", "-f", CLASS[1], "-f", CLASS[3], "-f", change)]:
            html = run(*command, "-o", "html")
            self.assertNotIn("planted", html)
            self.assertIn("me:(withheld", self.show(html).text_content("main") or "")

    def test_its_policy_stops_markup_that_got_in(self) -> None:
        added = "<img src=added.png><script>document.title = 'ran'</script><main>"
        page = self.show(run(*PLAN, "-o", "html").replace("<main>", added))
        self.assertNotEqual(page.title(), "ran")
        self.assertEqual(len([fault for fault in self.faults if "Content Security Policy" in fault]), 2, self.faults)
        self.faults.clear()

    def test_2000_clusters_that_all_differ_fit_in_5_mb(self) -> None:
        base, change = [self.write(f"{side}.yaml", *pools(2000, side)) for side in ["old", "new"]]
        html = run("plan", "--base", base, "-f", change, "-o", "html")
        self.assertLessEqual(len(html.encode()), 5_000_000)
        page = self.show(html)
        self.assertEqual(page.locator(".row.Replace .dense a").count(), 2000)
        page.fill("#query", "new-1999")
        self.assertEqual(shown(page, ".tiles:not(.dense) a"), ["retail/store-1999"])
        self.assertEqual(shown(page, ".clusters .title"), ["retail/store-1999"])
