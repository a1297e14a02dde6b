/** Show Architecture, driven by mouse and keyboard. */
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Repository } from "../support/repository";
import { eventually, skipWithout } from "../support/waiting";
import { CodeServer, REQUIREMENTS } from "./codeServer";
import { personAt, STATUS_BAR } from "./person";

const MARKUP = process.platform === "win32" ? "&lt;b&gt;" : "<img src=x>";
const rate = (percent: number) => `\nexport function rate() {\n  return ${percent};\n}\n`;

/** `cart` and `tax` are in a cycle, and each of 300 plugins imports `cart`. */
function shop(): Record<string, string> {
  const files: Record<string, string> = {
    "app/main.ts": 'import { total } from "../cart/total";\nexport const main = () => total();\n',
    "cart/total.ts":
      '// Adds up.\n\nimport { rate } from "../tax/rate";\nexport const total = () => rate();\n',
    "cart/total.test.ts": 'import { total } from "./total";\ntotal();\n',
    "tax/rate.ts": rate(19),
    "tax/report.ts": 'import { total } from "../cart/total";\nexport const report = () => total();\n',
    [`${MARKUP}/odd.ts`]: "export const odd = 1;\n",
  };
  for (let number = 100; number < 400; number++) {
    files[`plugins/plugin${number}/index.ts`] =
      'import { total } from "../../cart/total";\nexport const run = () => total();\n';
  }
  return files;
}

test("the architecture map", async (t) => {
  const repository = Repository.for(t, {});
  if (!repository) return;
  const { project } = repository;
  const server = await CodeServer.start(project);
  if (!server) {
    skipWithout(t, REQUIREMENTS);
    return;
  }
  const page = await server.newPage();
  const { sees, clicks, command, photograph } = personAt(page);
  const map = page.frameLocator("iframe.webview").frameLocator("#active-frame");
  const details = map.getByRole("complementary", { name: "Details" });
  const box = (path: string) => map.getByRole("treeitem", { name: new RegExp(`^${path}(,|$)`) });
  const press = (name: string | RegExp) => map.getByRole("button", { name }).first().click();
  const isSelected = (path: string) => box(path).and(map.locator("[aria-selected=true]")).waitFor();
  const place = async (path: string) => (await box(path).boundingBox()) ?? assert.fail(`${path} is hidden`);
  /** In pixels on the screen. */
  const nameSize = () =>
    map.locator(".diagram").evaluate((diagram: any) => {
      const { fontSize, transform } = diagram.ownerDocument.defaultView.getComputedStyle(diagram);
      return parseFloat(fontSize as string) * parseFloat((transform as string).slice("matrix(".length));
    });
  await server.open(page);

  await t.test("says that an empty project has nothing to draw", async () => {
    await sees("Patchbay", STATUS_BAR);
    await command("Show Architecture");
    await map.getByText("There is no source code to draw.").waitFor();
    await photograph("architecture-empty");
  });

  await t.test("draws a single file, with no history to read", async () => {
    project.write({ "one.py": "def one(): ...\n" });
    await eventually(async () => {
      await press("Refresh");
      await box("one.py").waitFor({ timeout: 2000 });
    });
    await details.getByText(/^No hotspots/).waitFor();
    await page.keyboard.press("Tab");
    await isSelected("one.py");
    rmSync(join(project.root, "one.py"));
  });

  await t.test("marks cycles and hotspots, and keeps names as text", async () => {
    repository.commit(shop());
    for (const percent of [20, 21]) repository.commit({ "tax/rate.ts": rate(percent) });
    await eventually(async () => {
      await command("Show Architecture");
      await details.getByText(/^305 files/).waitFor({ timeout: 3000 });
    });
    assert.equal(await page.locator(".tab").count(), 1);
    await map.getByRole("treeitem", { name: "tax, in a cycle, 1 hotspot", exact: true }).waitFor();
    await map.getByRole("treeitem", { name: "cart, in a cycle", exact: true }).waitFor();
    await map.getByRole("treeitem", { name: "app", exact: true }).waitFor();
    assert.equal(await box(MARKUP).locator(".name").textContent(), MARKUP);
    assert.ok((await place("app")).y < (await place("cart")).y, "a module is above what it imports");
    const isCut = (names: any[]) => names.some((name) => name.scrollWidth > name.clientWidth);
    assert.ok(!(await map.locator(".box .name").evaluateAll(isCut)), "every name fits its box");
    await photograph("architecture");
  });

  await t.test("stays legible with 300 modules, and finds one that is not drawn", async () => {
    await box("plugins").getByText("plugins", { exact: true }).click();
    if ((await box("plugins").getAttribute("aria-expanded")) === "false") await press("Expand");
    await map.getByRole("treeitem", { name: "270 more… in plugins" }).waitFor();
    assert.ok((await nameSize()) >= 10);
    await page.keyboard.press("/");
    await page.keyboard.type("plugin377");
    await page.keyboard.press("Enter");
    await isSelected("plugins/plugin377");
    assert.ok((await nameSize()) >= 10);
    assert.deepEqual(await map.locator(".box.outgoing .name").allTextContents(), ["cart"]);
    await photograph("architecture-large");
  });

  await t.test("opens and closes folders by keyboard", async () => {
    await page.keyboard.press("Enter");
    await box("plugins/plugin377/index.ts").waitFor();
    await page.keyboard.press("Backspace");
    await box("plugins/plugin377").waitFor({ state: "detached" });
    await isSelected("plugins");
    await page.keyboard.press("ArrowDown");
    await isSelected("cart");
  });

  await t.test("pans and zooms, and keeps the view while its tab is hidden", async () => {
    const before = await place("cart");
    await page.mouse.move(before.x + 40, before.y + 30);
    await page.mouse.down();
    await page.mouse.move(before.x + 90, before.y + 50, { steps: 4 });
    await page.mouse.up();
    assert.equal(Math.round((await place("cart")).x - before.x), 50);
    await press("Zoom In");
    const zoomed = await place("cart");
    assert.ok(zoomed.width > before.width * 1.2);

    await command("New Untitled Text File", "File");
    await box("cart").waitFor({ state: "hidden" });
    await clicks("Architecture of shop", ".tabs-container");
    await isSelected("cart");
    await eventually(async () => assert.deepEqual(await place("cart"), zoomed));
  });

  await t.test("leads to the line of an import, to a hotspot and to a file", async () => {
    await details.locator("summary .mark").first().click();
    await press("total.ts → rate.ts imported at line 3");
    await sees("Ln 3, Col 1", STATUS_BAR);
    await sees("total.ts", ".tab.active");
    await photograph("architecture-beside");

    await press(/^tax$/);
    await press("rate 2 commits");
    await sees("Ln 2, Col 1", STATUS_BAR);
    await sees("rate.ts", ".tab.active");

    await press("report.ts");
    await box("tax/report.ts").dblclick();
    await sees("report.ts", ".tab.active");
  });

  await t.test("adds the tests when asked", async () => {
    await press("Reset");
    await map.getByRole("checkbox", { name: "Tests" }).check();
    await details.getByText(/^306 files/).waitFor();
  });

  await t.test("says why it failed, and tries again", async () => {
    project.configure({ policy: { get_import_map: "deny" } });
    await eventually(async () => {
      await press("Refresh");
      await map
        .getByRole("alert")
        .getByText(/^policy denies `get_import_map`/)
        .waitFor({ timeout: 2000 });
    });
    await photograph("architecture-failed");
    project.configure({});
    await eventually(async () => {
      await press(/Try Again|Refresh/);
      await box("cart").waitFor({ timeout: 2000 });
    });
  });
});
