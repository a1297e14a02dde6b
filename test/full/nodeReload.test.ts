/** A Node session picks up changed modules, and says what stays old. Node has two kinds of module hooks. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { program } from "../support/programs";
import { SessionServer } from "../support/sessionServer";

for (const which of ["the tests' Node", "the newest Node"]) {
  test(`${which} reloads`, async (t) => {
    const node =
      which === "the newest Node" ? program(t, "node") : (process.env.TEST_NODE ?? process.execPath);
    const files = {
      "rate.mjs": "export const rate = 1;",
      "fee.cjs": "exports.fee = require('./base.cjs');",
      "base.cjs": "module.exports = 0;",
      "state.mjs": "export const log = [];",
      "cart.mjs": `import { rate } from './rate.mjs'; import { fee } from './fee.cjs'; import { log } from './state.mjs';
        log.push(rate); export const total = () => 10 * rate + fee; export class Cart {}`,
      "node_modules/money/index.js": "exports.unit = 'EUR';",
    };
    const server = node && (await SessionServer.start(t, "node", files, {}, node));
    if (!server) return;
    const output = async (code: string) => (await server.evaluate(code)).output;

    await t.test("an ES module, what imports it, and the names that were imported", async () => {
      await server.gives(
        "import { total as sum } from './cart.mjs'; import * as all from './cart.mjs'; sum()",
        10,
      );
      await server.value("import { log } from './state.mjs'; function twice() { return 2 * sum() }");
      server.write({ "rate.mjs": "export const rate = 2;" });
      assert.deepEqual(await server.evaluate("[twice(), all.total(), log]"), {
        value: [40, 20, [1, 2]],
        output: "[rate.mjs changed, and will be loaded afresh]\n",
      });
      await server.gives("all === await import('./cart.mjs')", true);
    });

    await t.test("through CommonJS", async () => {
      server.write({ "base.cjs": "module.exports = 5;" });
      await server.gives("sum()", 25);
    });

    await t.test("names what old code made, whenever it is used, until it is made again", async () => {
      await server.value("const cart = new all.Cart(), due = sum()");
      await server.value("const { total } = await import('./cart.mjs')");
      await server.value("const apart = 1");
      server.write({ "rate.mjs": "export const rate = 3;" });
      assert.match(await output("1"), /may hold old code, or what it computed: cart, due, total\]/);
      assert.equal(await output("apart"), "");
      assert.match(await output("const more = due + 1"), /computed: due\]/);
      assert.match(await output("more"), /computed: more\]/);
      assert.deepEqual(await server.evaluate("const due = sum(); due"), { value: 35, output: "" });
    });

    await t.test("keeps the old code while the new does not load, and says so", async () => {
      server.write({ "rate.mjs": "export const rate = ;" });
      const broken = await server.evaluate("sum()");
      assert.equal(broken.value, 35);
      assert.match(broken.output, /sum was not imported again: SyntaxError/);
      assert.match(await output("twice()"), /computed: sum\]/);
      server.write({ "rate.mjs": "export const rate = 4;" });
      await server.gives("sum()", 45);
    });

    await t.test("a module whose import was missing", async () => {
      server.write({ "early.mjs": "export { late } from './late.mjs';" });
      await server.fails("await import('./early.mjs')", /Cannot find module/);
      server.write({ "late.mjs": "export const late = 1;" });
      await server.gives("(await import('./early.mjs')).late", 1);
    });

    await t.test("an ES module that was required, or says that it cannot", async () => {
      server.write({ "once.mjs": "export const n = 1;" });
      if ((await server.evaluate("require('./once.mjs').n")).error) return;
      server.write({ "once.mjs": "export const n = 2;" });
      assert.match(await output("require('./once.mjs').n"), /`require` keeps the old code of once.mjs/);
      await server.gives("(await import('./once.mjs')).n", 2);
    });

    await t.test("no package, and says so", async () => {
      await server.gives("require('money').unit", "EUR");
      server.write({ "node_modules/money/index.js": "exports.unit = 'euro';" });
      assert.match(
        await output("require('money').unit"),
        /keeps the old code of node_modules\/money\/index.js/,
      );
    });
  });
}
