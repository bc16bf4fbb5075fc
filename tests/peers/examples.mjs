// node examples.mjs: answers every valid request with one of the description's example replies.
// Under the prefix /OPERATION/N, that operation gives its Nth example, and any other its first.
// GET /OPERATION lists the names of its examples, and GET /served tells the operations that have answered.

import { findOperation, namedOperation, resolve } from "./description.mjs";
import { requestFaults } from "./faults.mjs";
import { serve } from "./shared.mjs";

// An example can be a reference, and so can its value.
function content(example) {
  const { value } = resolve(example);
  return value?.$ref ? content(value) : value;
}

function examples(operation) {
  const successes = Object.entries(operation.responses).filter(([status]) => status.startsWith("2"));
  return successes.flatMap(([status, response]) => {
    const named = Object.entries(resolve(response).content?.["application/json"]?.examples ?? { empty: {} });
    return named.map(([name, example]) => ({ name, status: Number(status), value: content(example) }));
  });
}

const json = (status, value) => ({ status, headers: {}, body: Buffer.from(JSON.stringify(value) ?? "") });
const served = [];

serve(({ method, url, body }) => {
  if (url === "/served") return json(200, served.splice(0));
  const [, wanted, index, path, query] = /^\/([^/]+\/[^/]+)(?:\/(\d+)([^?]*)(.*))?/.exec(url);
  if (!path) return json(200, examples(namedOperation(wanted)).map(({ name }) => name));
  const operation = findOperation(method, path);
  if (!operation) return json(400, { message: "no such operation" });
  const faults = [...requestFaults(operation, path, query, `${body}`)];
  if (faults.length > 0) return json(400, { message: faults.join("; ") });
  served.push(operation.operationId);
  const { status, value } = examples(operation)[operation.operationId === wanted ? index : 0];
  return json(status, value);
});
