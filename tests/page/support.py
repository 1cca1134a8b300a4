"""Runs the plugin, and opens what it writes in headless Chromium. PLUGIN and CHROMIUM name the two programs."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
PLUGIN = Path(os.environ.get("PLUGIN", ROOT / "target/debug/kubectl-capi_check")).resolve()
FLEET, CHANGE = ROOT / "examples/fleet", ROOT / "examples/change"
PLAN = ("plan", "--base", FLEET, "-f", CHANGE)
CLASS = ("--base", FLEET / "class.yaml", "--base", FLEET / "templates.yaml")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def run(*arguments: str | Path, folder: Path = ROOT) -> str:
    done = subprocess.run([PLUGIN, *arguments], cwd=folder, capture_output=True, encoding="utf-8", check=False)
    assert done.stdout, done.stderr
    return done.stdout


def cluster(name: str, version: str = "v1.33.4", **variables: object) -> dict[str, Any]:
    """One of the example's class."""
    workers = [{"name": "web", "class": "general", "replicas": 2}]
    topology = {
        "classRef": {"name": "standard", "namespace": "platform"},
        "version": version,
        "controlPlane": {"replicas": 1},
        "workers": {"machineDeployments": workers},
        "variables": [{"name": key, "value": value} for key, value in variables.items()],
    }
    metadata = {"name": name, "namespace": "retail"}
    return {
        "apiVersion": "cluster.x-k8s.io/v1beta2",
        "kind": "Cluster",
        "metadata": metadata,
        "spec": {"topology": topology},
    }


def pools(count: int, secret: str, alike: bool = False) -> list[dict[str, Any]]:
    """A MachineDeployment for each of so many Clusters. Without a class, a debug build plans them quickly."""

    def pool(number: int) -> dict[str, Any]:
        name = f"store-{number:04}"
        machine = {
            "clusterName": name,
            "bootstrap": {"dataSecretName": secret if alike else f"{secret}-{number}"},
            "infrastructureRef": {
                "apiGroup": "infrastructure.cluster.x-k8s.io",
                "kind": "AWSMachineTemplate",
                "name": "web",
            },
        }
        metadata = {"name": f"{name}-web", "namespace": "retail"}
        spec = {"clusterName": name, "replicas": 2, "selector": {}, "template": {"spec": machine}}
        return {
            "apiVersion": "cluster.x-k8s.io/v1beta2",
            "kind": "MachineDeployment",
            "metadata": metadata,
            "spec": spec,
        }

    return [pool(number) for number in range(count)]


class PageTest(unittest.TestCase):
    """A test fails too if its page asks for anything, logs an error or breaks its own policy."""

    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        chromium = (
            os.environ.get("CHROMIUM") or shutil.which("chromium") or sys.exit("Install chromium, or set CHROMIUM.")
        )
        playwright = sync_playwright().start()
        cls.addClassCleanup(playwright.stop)
        cls.browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        cls.addClassCleanup(cls.browser.close)

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.faults: list[str] = []

    def tearDown(self) -> None:
        self.assertEqual(self.faults, [])

    def write(self, name: str, *objects: dict[str, Any]) -> Path:
        path = self.folder / name
        path.write_text("\n---\n".join(json.dumps(it) for it in objects), encoding="utf-8")
        return path

    def show(self, html: str, **options: Any) -> Page:
        path = self.folder / "report.html"
        path.write_text(html, encoding="utf-8")
        page = self.browser.new_page(**options)
        self.addCleanup(page.close)
        page.set_default_timeout(120_000)
        page.on("request", lambda it: None if it.url == path.as_uri() else self.faults.append(it.url))
        page.on("pageerror", lambda it: self.faults.append(it.message))
        page.on("console", lambda it: self.faults.append(it.text))
        page.goto(path.as_uri())
        return page

    def open(self, *arguments: str | Path, **options: Any) -> Page:
        return self.show(run(*arguments, "-o", "html"), **options)


def shown(page: Page, selector: str) -> list[str]:
    return page.locator(selector).filter(visible=True).all_text_contents()
