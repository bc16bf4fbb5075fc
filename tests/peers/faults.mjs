// The ways in which a request or a reply departs from its operation.

import { ERROR, check, resolve } from "./description.mjs";

// GitHub documents these for the whole API, and the description repeats them on only some operations.
const isUniversal = (status) => [304, 401, 403, 404, 429].includes(status) || status >= 500;

const jsonSchema = (message) => resolve(message)?.content?.["application/json"]?.schema;

function fieldNames(reference) {
  const schema = resolve(reference);
  return [...Object.keys(schema.properties ?? {}), ...(schema.oneOf ?? schema.anyOf ?? []).flatMap(fieldNames)];
}

function* parameterFaults(operation, place, given) {
  const declared = operation.parameters.filter((parameter) => parameter.in === place);
  for (const [name, text] of Object.entries(given)) {
    const schema = resolve(declared.find((parameter) => parameter.name === name)?.schema);
    const value = schema?.type === "integer" && /^\d+$/.test(text) ? Number(text) : text;
    yield* (schema ? check(schema, value) : ["is not declared"]).map((fault) => `${place} parameter ${name} ${fault}`);
  }
  for (const { name, required } of declared) if (required && !(name in given)) yield `${place} lacks ${name}`;
}

export function* requestFaults(operation, path, query, text) {
  yield* parameterFaults(operation, "path", operation.pattern.exec(path).groups ?? {});
  yield* parameterFaults(operation, "query", Object.fromEntries(new URLSearchParams(query)));
  const schema = jsonSchema(operation.requestBody);
  if (!text) {
    if (operation.requestBody?.required) yield "the request has no body";
  } else if (!schema) {
    yield "the request takes no body";
  } else {
    const body = JSON.parse(text);
    yield* check(schema, body).map((fault) => `request ${fault}`);
    // The schemas allow any further field, which would hide a misspelt one.
    const strangers = Object.keys(body).filter((name) => !fieldNames(schema).includes(name));
    yield* strangers.map((name) => `request field ${name} is not declared`);
  }
}

export function* replyFaults(operation, { status, reply, raw }) {
  const response = operation.responses[status];
  if (!response && !isUniversal(status)) yield `status ${status} is not declared`;
  const schema = jsonSchema(response) ?? (status >= 400 ? ERROR : undefined);
  if (!schema) {
    if (reply) yield `reply ${status} takes no body`;
  } else if (reply) {
    yield* check(schema, JSON.parse(reply)).map((fault) => `reply ${status} ${fault}`);
  } else if (!raw && status < 500) {
    yield `reply ${status} is not JSON`;
  }
}
