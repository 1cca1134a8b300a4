// The manual's requests that need no cluster.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import createClient from "openapi-fetch";
import type { components, paths } from "./capi-check.js";

const api = createClient<paths>({ baseUrl: process.env.CAPI_CHECK_URL });
const example = (name: string) => readFileSync(`${process.env.EXAMPLES_DIR}/${name}`, "utf8");
const before = `${example("class.yaml")}---\n${example("cluster.yaml")}`;
const after = before.replace("value: small", "value: large");

const { data: report, error } = await api.POST("/v1/plan", {
  params: { query: { maxReplace: "0" } },
  body: {
    files: [{ name: "clusters/shop.yaml", content: after }],
    base: [{ name: "clusters/shop.yaml", content: before }],
    state: [],
    options: { capiVersion: "v1.13", serverSide: true },
  },
});
assert(report && typeof report !== "string", error?.detail);
// What every answer has needs no check for undefined.
assert.equal(report.summary.replace + report.summary.scheduled, 3);
assert(report.findings.every((finding) => finding.severity !== "error"));
assert.equal(report.gates?.[0]?.crossed, true);
const action: components["schemas"]["Action"] | undefined = report.machines?.[0]?.action;
assert.equal(action, "replace");
assert.equal(report.clusters?.[0]?.variables?.[0]?.value, "large");

const form = await api.POST("/v1/plan", {
  body: { base: [before], files: [after] },
  bodySerializer: () => {
    const parts = new FormData();
    parts.append("base", new Blob([before]), "old.yaml");
    parts.append("files", new Blob([after]), "new.yaml");
    return parts;
  },
});
assert(form.data && typeof form.data !== "string", form.error?.detail);
assert.equal(form.data.summary.replace, 3);

const files = [{ name: "hub.yaml", content: example("hub.yaml") }];
const hub = await api.POST("/v1/ocm/check", { body: { files, options: { kubeVersion: "v1.34.0" } } });
assert(hub.data && typeof hub.data !== "string", hub.error?.detail);
assert.equal(hub.data.command, "ocmCheck");

const refused = await api.POST("/v1/validate", { body: {} });
assert.equal(refused.error?.status, 422);

const code = await api.GET("/v1/codes/{code}", { params: { path: { code: "paused" } } });
assert.equal(code.data?.severity, "note");
