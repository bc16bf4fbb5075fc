// node validate.mjs FOLDER: checks what record.mjs wrote against the description, and prints a report as JSON.

import { createReadStream, readdirSync } from "node:fs";
import { createInterface } from "node:readline";
import { findOperation } from "./description.mjs";
import { replyFaults, requestFaults } from "./faults.mjs";

const report = { requests: 0, replies: 0, bodies: 0 };
const [sent, answered, faults] = [new Set(), new Set(), new Set()];

function judge(exchange) {
  const [given, query] = exchange.url.split("?");
  // The description has no form for a repository named by its id, as in `Link`, or for the root folder.
  const path = given.replace(/^\/repositories\/\d+/, "/repos/owner/name").replace(/\/contents$/, "$&/");
  const operation = findOperation(exchange.method, path);
  if (!operation) {
    if (exchange.from_client || exchange.status < 400) faults.add(`${exchange.method} ${path}: no such operation`);
    return;
  }
  const found = [...replyFaults(operation, exchange)];
  report.replies += 1;
  report.bodies += Number(exchange.reply !== "");
  if (exchange.status < 400) answered.add(operation.operationId);
  // Tests send bad requests on purpose, so of theirs only the replies are judged.
  if (exchange.from_client) {
    found.push(...requestFaults(operation, path, query, exchange.request));
    report.requests += 1;
    if (exchange.status < 400) sent.add(operation.operationId);
  }
  for (const fault of found) faults.add(`${operation.operationId}: ${fault}`);
}

const folder = process.argv[2];
for (const file of readdirSync(folder)) {
  for await (const line of createInterface(createReadStream(`${folder}/${file}`))) judge(JSON.parse(line));
}
const sorted = (set) => [...set].sort();
console.log(JSON.stringify({ ...report, sent: sorted(sent), answered: sorted(answered), faults: sorted(faults) }));
