// GitHub's OpenAPI description: finding an operation, and checking a value against a schema.

import { require } from "./shared.mjs";

const description = require("./node_modules/@octokit/openapi/generated/api.github.com.json");
const Ajv = require("ajv");

// OpenAPI 3.0 has `nullable` where JSON Schema has a null type, and examples that look like schemas.
function translate(node) {
  if (Array.isArray(node)) return node.map(translate);
  if (node === null || typeof node !== "object") return node;
  const { nullable, example, examples, discriminator, properties, ...rest } = node;
  const each = (object) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, translate(value)]));
  const schema = { ...each(rest), ...(properties && { properties: each(properties) }) };
  if (schema.$ref) schema.$ref = schema.$ref.replace("#/components/schemas/", "");
  return nullable ? { if: { type: "null" }, else: schema } : schema;
}

const ajv = new Ajv({ strict: false, allErrors: true, logger: false, validateSchema: false, inlineRefs: false });
require("ajv-formats")(ajv);
for (const [name, schema] of Object.entries(description.components.schemas)) ajv.addSchema(translate(schema), name);

export const resolve = (node) => node?.$ref?.split("/").slice(1).reduce((at, key) => at[key], description) ?? node;
export const ERROR = description.components.schemas["basic-error"];

const validators = new Map();

// What is wrong with `value`, with the indices of lists left out.
export function check(schema, value) {
  if (!validators.has(schema)) validators.set(schema, ajv.compile(translate(schema)));
  const validate = validators.get(schema);
  const errors = validate(value) ? [] : validate.errors.filter((error) => error.keyword !== "if");
  return errors.map((error) => `${error.instancePath.replace(/\/\d+/g, "/*")} ${error.message}`.trim());
}

const operations = Object.entries(description.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => {
    const parameters = (operation.parameters ?? []).map(resolve);
    const spans = (name) => parameters.find((each) => each.name === name)?.["x-multi-segment"];
    const group = (_, name) => `(?<${name.replaceAll("-", "_")}>${spans(name) ? ".*" : "[^/]+"})`;
    const pattern = new RegExp(`^${path.replaceAll(".", "\\.").replace(/\{(.+?)\}/g, group)}$`);
    return { ...operation, method: method.toUpperCase(), parameters, pattern, fixed: path.replace(/\{.+?\}/g, "").length };
  }),
);
// `/issues/comments/1` also fits `/issues/{issue_number}/…`, so the most literal path wins.
operations.sort((one, other) => other.fixed - one.fixed);

export function findOperation(method, path) {
  return operations.find((operation) => operation.method === method && operation.pattern.test(path));
}

export const namedOperation = (id) => operations.find((operation) => operation.operationId === id);
