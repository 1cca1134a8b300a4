"""The manual's requests that need no cluster."""

import os
from io import BytesIO
from pathlib import Path

from capi_check_client import AuthenticatedClient
from capi_check_client.api.checks import plan, validate
from capi_check_client.models import Action, CheckRequest, InputFile, Options, PlanFilesBody, Problem, Report
from capi_check_client.types import File

# The generator asks for a token wherever one may be needed. A request with its own state does not use it.
client = AuthenticatedClient(base_url=os.environ["CAPI_CHECK_URL"], token="unused")
examples = Path(os.environ["EXAMPLES_DIR"])
before = "---\n".join((examples / name).read_text() for name in ("class.yaml", "cluster.yaml"))
after = before.replace("value: small", "value: large")

request = CheckRequest(
    files=[InputFile(name="clusters/shop.yaml", content=after)],
    base=[InputFile(name="clusters/shop.yaml", content=before)],
    options=Options(capi_version="v1.13", server_side=True),
)
report = plan.sync(client=client, body=request, max_replace="0")
assert isinstance(report, Report), report
assert report.summary.replace + report.summary.scheduled == 3
assert all(finding.severity != "error" for finding in report.findings)
assert report.gates and report.gates[0].crossed
assert report.machines and report.machines[0].action == Action.REPLACE
assert Report.from_dict(report.to_dict() | {"capiVersionSource": "ofALaterRelease"}).admitted

form = PlanFilesBody(
    base=[File(BytesIO(before.encode()), "old.yaml")],
    files=[File(BytesIO(after.encode()), "new.yaml")],
)
report = plan.sync(client=client, body=form)
assert isinstance(report, Report) and report.summary.replace == 3, report

refused = validate.sync(client=client, body=CheckRequest())
assert isinstance(refused, Problem) and refused.status == 422, refused
