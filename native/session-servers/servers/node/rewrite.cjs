// Adapts code to V8's REPL mode, keeping its lines. Patterns only propose places: V8's own parser decides
// whether each is code, or lies in a string, a comment or a regular expression.
"use strict";
const { Script } = require("node:vm");

/** As long as `import`, so that columns stay as they are. */
const IMPORT_FUNCTION = "$mport";

const STRING = String.raw`"[^"\n]*"|'[^'\n]*'`;
const CLAUSE = String.raw`(?:[\p{ID_Continue}$]+\s*,?\s*)?(?:\*\s*as\s+[\p{ID_Continue}$]+|\{[^{}]*\})?`;
const STATIC_IMPORT = new RegExp(
  String.raw`\bimport\b\s*(?:(${CLAUSE})\s*from\s*)?(${STRING})(?:\s*with\s*(\{[^{}]*\}))?`,
  "gu",
);

/** @param {string} code */
function rewrite(code) {
  const object = `(${code}\n)`;
  let source = /^\s*\{[^]*\}\s*$/.test(code) && compiles(object) ? object : code;
  source = replaceWhere(source, STATIC_IMPORT, isTopLevel, importStatement);
  source = replaceWhere(source, /\bimport(?=\s*\()/g, isKeyword, () => IMPORT_FUNCTION);
  // REPL mode lets a name be declared again only with the same keyword.
  if (compiles(source)) source = replaceWhere(source, /\bconst\b/g, isTopLevel, () => "let  ");
  // The inspector takes the very first position to be inside a function that starts there.
  return /^(async\b|function\b|class\b|\(.*=>|\w+\s*=>)/.test(source) ? ` ${source}` : source;
}

/**
 * @param {string} source
 * @param {RegExp} pattern
 * @param {(before: string, after: string) => boolean} applies
 * @param {(match: RegExpMatchArray) => string} replacement
 */
function replaceWhere(source, pattern, applies, replacement) {
  let done = "";
  let position = 0;
  for (const match of source.matchAll(pattern)) {
    done += source.slice(position, match.index);
    position = match.index + match[0].length;
    done += applies(done, source.slice(position)) ? replacement(match) : match[0];
  }
  return done + source.slice(position);
}

/** `enum` is an error wherever a keyword is one, and harmless in text and as a property's name. */
function isKeyword(/** @type {string} */ before, /** @type {string} */ after) {
  return !compiles(`${before}enum${after}`) && compiles(`${before}import${after}`);
}

function isTopLevel(/** @type {string} */ before) {
  return compiles(before) && !compiles(`${before}enum`);
}

/** @param {RegExpMatchArray} match */
function importStatement([whole, clause = "", specifier, attributes]) {
  const namespace = /\*\s*as\s+(\S+)/.exec(clause)?.[1];
  const defaultName = /^[^\s,{*]+/.exec(clause)?.[0];
  const listed = (/\{([^]*)\}/.exec(clause)?.[1] ?? "").replace(/\/\/.*|\/\*[^]*?\*\//g, "").split(",");
  const bindings = [...(defaultName ? [`default as ${defaultName}`] : []), ...listed]
    .map((it) => it.trim().split(/\s+as\s+/))
    .filter(([name]) => name);
  const named = bindings.map(([name = "", alias = name]) => [name.replace(/^["']|["']$/g, ""), alias]);
  const aliases = namespace ? [[null, namespace], ...named] : named;
  const options = attributes ? `{ with: ${attributes.replaceAll("\n", " ")} }` : "undefined";
  const load = `await ${IMPORT_FUNCTION}(${specifier}, ${options}, ${JSON.stringify(aliases)})`;
  const pattern = `{ ${bindings.map(([name, alias = name]) => `${name}: ${alias}`).join(", ")} }`;
  const declared = namespace ? `${namespace} = ${load}, ${pattern} = ${namespace}` : `${pattern} = ${load}`;
  return `let ${declared};${whole.replace(/[^\n]/g, "")}`;
}

/** @param {string} source */
function compiles(source) {
  return syntaxErrorIn(source, "") === undefined;
}

/**
 * The error, with the line and a mark under the place, as Node prints it.
 * @param {string} source @param {string} filename
 */
function syntaxErrorIn(source, filename) {
  try {
    new Script(`async () => {\n${source}\n}`, { filename, lineOffset: -1 });
    return undefined;
  } catch (error) {
    return error;
  }
}

module.exports = { IMPORT_FUNCTION, rewrite, syntaxErrorIn };
