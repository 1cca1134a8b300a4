// What the manual's dashboard asks of a live server that has the example's Cluster.

import assert from "node:assert/strict";
import createClient from "openapi-fetch";
import type { paths } from "./capi-check.js";

const headers = { Authorization: `Bearer ${process.env.CAPI_CHECK_TOKEN}` };
const api = createClient<paths>({ baseUrl: process.env.CAPI_CHECK_URL, headers });

const { data, error, response } = await api.GET("/v1/clusters", {
  params: { query: { namespace: "retail", selector: "!canary", verdict: ["held", "rolling"] } },
});
assert(data, error?.detail);
assert.deepEqual(
  data.items.map((cluster) => [cluster.name, cluster.verdict, cluster.reason?.code]),
  [["shop", "rolling", "version-changed"]],
);

const again = await api.GET("/v1/clusters", {
  params: {
    query: { namespace: "retail", selector: "!canary", verdict: ["held", "rolling"] },
    header: { "If-None-Match": response.headers.get("ETag") ?? "" },
  },
});
assert.equal(again.response.status, 304);

const fleet = await api.GET("/v1/clusters/totals", { params: { query: { namespace: "retail" } } });
assert.equal(fleet.data?.totals.verdicts.rolling, 1);

const path = { namespace: "retail", name: "shop" };
const { data: report } = await api.GET("/v1/clusters/{namespace}/{name}/rollout", { params: { path } });
assert(report && typeof report !== "string");
assert.equal(report.summary.replace, 1);
