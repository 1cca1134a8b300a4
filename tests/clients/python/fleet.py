"""What the manual's dashboard asks of a live server that has the example's Cluster."""

import os

from capi_check_client import AuthenticatedClient
from capi_check_client.api.clusters import fleet_totals, list_clusters
from capi_check_client.models import ClusterList, Fleet, Verdict

client = AuthenticatedClient(base_url=os.environ["CAPI_CHECK_URL"], token=os.environ["CAPI_CHECK_TOKEN"])
verdicts = [Verdict.HELD, Verdict.ROLLING]

page = list_clusters.sync_detailed(client=client, namespace="retail", verdict=verdicts)
assert isinstance(page.parsed, ClusterList), page
[shop] = page.parsed.items
assert shop.verdict == Verdict.ROLLING and shop.reason and shop.reason.code == "version-changed", shop

tag = page.headers["ETag"]
again = list_clusters.sync_detailed(client=client, namespace="retail", verdict=verdicts, if_none_match=tag)
assert again.status_code == 304, again

fleet = fleet_totals.sync(client=client, namespace="retail")
assert isinstance(fleet, Fleet) and fleet.totals.verdicts.rolling == 1, fleet
