/** Seeded random JSON Schemas, each with a value that fits it. */
import { seeded } from "./random";

const NAMES = ["a", "new", "constructor", "sort-by", "1st", "é", "a b", 'q"\u2028', "then"];
const DEFINITIONS = ["Node", "node", "Promise", "3d", "a/b"];

export function randomTools(seed: number, count: number) {
  const random = seeded(seed);
  const pick = <T>(items: T[]): T => items[Math.floor(random() * items.length)] as T;
  const some = <T>(make: () => T, least = 0) =>
    Array.from({ length: least + Math.floor(random() * 3) }, make);

  function object(depth: number, definitions: Record<string, unknown>): [any, any] {
    const fields = [...new Map(some(() => [pick(NAMES), any(depth + 1, definitions)] as const))];
    const given = fields.filter(() => random() < 0.7);
    const others = pick([undefined, true, false, { type: "number" }]);
    const schema = {
      type: "object",
      description: pick([undefined, "Ends */ early", "Two\nlines"]),
      properties: Object.fromEntries(fields.map(([name, [schema]]) => [name, schema])),
      required: given.filter(() => random() < 0.7).map(([name]) => name),
      additionalProperties: others,
    };
    const extra = others !== false && random() < 0.5 ? [["extra", 1]] : [];
    return [schema, Object.fromEntries([...given.map(([name, [, value]]) => [name, value]), ...extra])];
  }

  function any(depth: number, definitions: Record<string, unknown>): [any, any] {
    const inner = () => any(depth + 1, definitions);
    const leaves: (() => [any, any])[] = [
      () => [{ type: "string" }, "text"],
      () => [{ type: ["integer", "null"] }, pick([1, null])],
      () => [{ enum: ["a", -1, true, null, "*/"] }, pick(["a", -1, true, null, "*/"])],
      () => [{ const: { k: [1] } }, { k: [1] }],
      () => [pick([{}, true, { not: { type: "string" } }]), 5],
      () => [pick([{ type: "colour" }, { $ref: "#/nowhere" }, { enum: [] }, { properties: 3 }]), {}],
    ];
    const branches: typeof leaves = [
      () => object(depth, definitions),
      () => {
        const [items, value] = inner();
        return [{ type: "array", items }, some(() => value)];
      },
      () => {
        const items = some(inner, 1);
        const [keyword, rest] = pick([
          ["prefixItems", "items"],
          ["items", "additionalItems"],
        ]) as [string, string];
        const schema = {
          type: "array",
          [keyword]: items.map(([it]) => it),
          [rest]: pick([false, undefined]),
          minItems: pick([0, 1]),
        };
        return [schema, items.map(([, it]) => it)];
      },
      () => {
        const choices = some(inner, 1);
        return [{ [pick(["anyOf", "oneOf"])]: choices.map(([it]) => it) }, pick(choices)[1]];
      },
      () => {
        const [schema, value] = inner();
        return [{ allOf: [schema, pick([{}, schema])] }, value];
      },
      () => {
        const name = DEFINITIONS.find((it) => !(it in definitions));
        if (!name) return inner();
        definitions[name] = true;
        const [[schema, value], self] = [inner(), { $ref: `#/$defs/${name.replace("/", "~1")}` }];
        const again = pick([
          self,
          { type: "array", items: self },
          { type: "array", prefixItems: [self], items: self },
          { properties: { self } },
        ]);
        definitions[name] = { anyOf: [schema, again] };
        return [self, value];
      },
    ];
    return pick(depth > 3 || random() < 0.3 ? leaves : branches)();
  }

  return Array.from({ length: count }, (_, at) => {
    const $defs = {};
    const [schema, args] = object(0, $defs);
    return { name: `${pick(NAMES)}${at < 5 ? "" : at}`, schema: { ...schema, $defs }, args };
  }).filter(({ name }, at, all) => all.findIndex((it) => it.name === name) === at);
}
