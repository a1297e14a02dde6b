// The variables of a paused frame, and values as text.
const { inspect } = require("node:util");
const { post } = require("./inspector.cjs");
const { originOf } = require("./scripts.cjs");

const GROUP = "patchbay";
const SHOW = "patchbay.show";
const MAX_MEMBERS = 200;
const BRIEF = { depth: 3, maxArrayLength: 12, maxStringLength: 300, breakLength: Infinity, compact: true };
const IN_FULL = { depth: 4, maxArrayLength: 100, maxStringLength: 20_000, breakLength: 120 };
/** What CommonJS and the test runners put around a module's code. */
const WRAPPING = /^(exports|require|module|jest|__filename|__dirname|__vi_\w+|__vite_ssr_\w+)$/;

// Jest runs tests in another context, whose objects the inspector cannot pass to this one. It copies `process`, though.
process[Symbol.for(SHOW)] = (value, options) => inspect(value, options);

function textOf(remote, options = BRIEF) {
  if (remote.objectId === undefined) {
    return "value" in remote ? inspect(remote.value, options) : (remote.description ?? remote.type);
  }
  const { result, exceptionDetails } = post("Runtime.callFunctionOn", {
    objectId: remote.objectId,
    functionDeclaration: `function (options) { "use strict"; return process[Symbol.for("${SHOW}")](this, options); }`,
    arguments: [{ value: options }],
    silent: true,
  });
  return exceptionDetails ? remote.description : result.value;
}

function propertiesOf({ objectId }) {
  const { result, privateProperties = [] } = post("Runtime.getProperties", { objectId, ownProperties: true });
  // A getter has no value, and is not called.
  return [...result, ...privateProperties].filter(({ value }) => value !== undefined);
}

/** The variables of the function, and of those around it. A module's own are left out, unless it is paused there. */
function localsOf(frame) {
  const found = new Map();
  let isOutside = false;
  for (const { type, object, startLocation } of frame.scopeChain) {
    const isModule = type === "module" || !(startLocation?.columnNumber > 0) || !originOf(startLocation);
    if (type === "global" || (isOutside && isModule)) break;
    for (const { name, value } of propertiesOf(object)) {
      const isNoise = WRAPPING.test(name) || (isOutside && value.type === "function");
      if (!isNoise && !found.has(name)) found.set(name, value);
    }
    isOutside ||= type === "local";
  }
  const { className = "Object" } = frame.this;
  if (!["Object", "global", "Window", "Module"].includes(className)) found.set("this", frame.this);
  return [...found].map(([name, value]) => ({ name, value }));
}

/** Each number that the protocol was given for something with members, with the way to list those. */
let references = [];

const referenceTo = (list) => references.push(list);

function described(remote, options) {
  const hasMembers = remote.type === "object" && remote.objectId !== undefined;
  return {
    text: textOf(remote, options),
    variablesReference: hasMembers ? referenceTo(() => propertiesOf(remote)) : 0,
  };
}

function scopesOf(frame) {
  return [{ name: "Locals", variablesReference: referenceTo(() => localsOf(frame)), expensive: false }];
}

function variablesOf(reference) {
  return (references[reference - 1]?.() ?? []).slice(0, MAX_MEMBERS).map(({ name, value }) => {
    const { text, variablesReference } = described(value);
    return { name, value: text, variablesReference };
  });
}

/** A compiler turns the imported `total` into a member, such as `_cart.total`. This finds the `_cart`. */
function importHolding(name, frame) {
  const variables = frame.scopeChain
    .filter(({ type }) => type !== "global")
    .flatMap((it) => propertiesOf(it.object));
  const has = ({ objectId }) =>
    post("Runtime.getProperties", { objectId, ownProperties: true }).result.some((it) => it.name === name);
  return variables.find(
    (it) => /^_|^import_|^exports$|_\d+$/.test(it.name) && it.value.objectId && has(it.value),
  )?.name;
}

function evaluate(expression, frame, timeout) {
  const asked = { expression, objectGroup: GROUP, silent: true, timeout };
  const { result, exceptionDetails } = frame
    ? post("Debugger.evaluateOnCallFrame", { ...asked, callFrameId: frame.callFrameId })
    : post("Runtime.evaluate", asked);
  if (!exceptionDetails) {
    const { text, variablesReference } = described(result, IN_FULL);
    return { result: text, variablesReference };
  }
  const message = (result.description ?? String(result.value)).replace(/\n {4}at [^]*/, "");
  const missing = /^ReferenceError: ([\w$]+) is not defined$/.exec(message)?.[1];
  const holder =
    frame && missing && !expression.includes(`const ${missing} = `) && importHolding(missing, frame);
  if (!holder) throw new Error(frame && missing ? `${message}, or no function here uses it` : message);
  return evaluate(`{ const ${missing} = ${holder}.${missing}; ${expression}\n}`, frame, timeout);
}

function forgetValues() {
  references = [];
  post("Runtime.releaseObjectGroup", { objectGroup: GROUP });
}

module.exports = { evaluate, forgetValues, scopesOf, variablesOf };
