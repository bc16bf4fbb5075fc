// node record.mjs UPSTREAM FOLDER: a proxy that writes each exchange with the API to a file of JSON lines.

import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { isJson, relay, serve } from "./shared.mjs";

const [upstream, folder] = process.argv.slice(2);
const file = `${folder}/${randomUUID()}.jsonl`;

serve(async (request) => {
  const reply = await relay(upstream, request);
  if (!request.url.startsWith("/_sandbox/")) {
    const exchange = {
      from_client: request.headers["user-agent"] === "octocrab",
      method: request.method,
      url: request.url,
      request: `${request.body}`,
      status: reply.status,
      reply: isJson(reply) ? `${reply.body}` : "",
      raw: /\.raw/.test(request.headers.accept),
    };
    appendFileSync(file, `${JSON.stringify(exchange)}\n`);
  }
  return reply;
});
