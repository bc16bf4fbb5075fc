// node emulate.mjs: the `emulate` package's GitHub, with alice/staging, behind a front for what it lacks.

import { createServer } from "node:net";
import { once } from "node:events";
import { PEERS, relay, require, serve } from "./shared.mjs";

// Its command line needs a newer Node than its library does.
const entry = require("./node_modules/emulate/package.json").exports["."].import;
const { createEmulator } = await import(new URL(`node_modules/emulate/${entry}`, PEERS));

const probe = createServer().listen(0, "127.0.0.1");
await once(probe, "listening");
const { port } = probe.address();
await once(probe.close(), "close");

const baseUrl = `http://127.0.0.1:${port}`;
const github = { users: [{ login: "alice" }], repos: [{ owner: "alice", name: "staging", auto_init: true }] };
const seed = { tokens: { dummy: { login: "alice" } }, github };
await createEmulator({ service: "github", hostname: "127.0.0.1", port, baseUrl, seed });

// Reads that it has no route for. Each is answered with an empty list, and all else is its own.
const MISSING = [
  [/\/actions\/variables\?/, { total_count: 0, variables: [] }],
  [/\/rules\/branches\//, []],
];

serve((request) => {
  const missing = MISSING.find(([path]) => request.method === "GET" && path.test(request.url));
  return missing ? { status: 200, headers: {}, body: JSON.stringify(missing[1]) } : relay(baseUrl, request);
});
