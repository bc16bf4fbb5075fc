// What the scripts beside this one have in common.

import { createServer, request } from "node:http";
import { createRequire } from "node:module";
import { buffer } from "node:stream/consumers";

export const PEERS = new URL("../../target/peers/", import.meta.url);
export const require = createRequire(PEERS);

// Serves on loopback and prints the URL. It ends with its standard input, so it cannot outlive a test.
export function serve(answer) {
  const server = createServer(async (incoming, outgoing) => {
    try {
      const { method, url, headers } = incoming;
      const reply = await answer({ method, url, headers, body: await buffer(incoming) });
      const { "transfer-encoding": _, ...kept } = reply.headers;
      outgoing.writeHead(reply.status, { ...kept, "content-length": reply.body.length }).end(reply.body);
    } catch {
      // A reply that was dropped or cut short stays lost.
      outgoing.destroy();
    }
  });
  server.keepAliveTimeout = 0;
  server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
  process.stdin.on("end", () => process.exit()).resume();
}

// Passes a request to `upstream`, and makes the URLs in the reply lead back here.
export async function relay(upstream, { method, url, headers, body }) {
  const reply = await new Promise((resolve, reject) => {
    request(upstream + url, { method, headers }, resolve).on("error", reject).end(body);
  });
  const here = (text) => text.replaceAll(`${upstream}/`, `http://${headers.host}/`);
  if (reply.headers.link) reply.headers.link = here(reply.headers.link);
  const bytes = await buffer(reply);
  return { status: reply.statusCode, headers: reply.headers, body: isJson(reply) ? Buffer.from(here(`${bytes}`)) : bytes };
}

export const isJson = (message) => /^application\/json/.test(message.headers["content-type"]);
