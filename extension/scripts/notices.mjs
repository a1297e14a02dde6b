// The licences of the libraries that are compiled into a package.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { root, run } from "./common.mjs";

/** What the architecture view bundles. */
const BUNDLED = ["@dagrejs/dagre", "@dagrejs/graphlib"];

/** @typedef {{ name: string, version: string, license: string | null, source: string | null, manifest_path: string }} Crate */

/**
 * Each distinct text once, after the libraries that it covers.
 * @param {string} cargo
 */
export function notices(cargo) {
  const options = /** @type {const} */ ({ maxBuffer: Infinity, stdio: "pipe" });
  const host = /^host: (.*)/m.exec(run(cargo, ["-vV"], options))?.[1] ?? "";
  /** @type {unknown} */
  const metadata = JSON.parse(
    run(cargo, ["metadata", "--format-version=1", "--locked", "--filter-platform", host], options),
  );
  const crates = /** @type {{ packages: Crate[] }} */ (metadata).packages.filter(({ source }) => source);
  const libraries = [
    ...crates.map((it) => ({
      title: `${it.name} ${it.version} (${it.license ?? "see its text"})`,
      folder: dirname(it.manifest_path),
    })),
    ...BUNDLED.map((name) => ({ title: name, folder: join(root, "node_modules", name) })),
  ];
  /** @type {Map<string, string[]>} */
  const covered = new Map();
  for (const { title, folder } of libraries) {
    const files = readdirSync(folder)
      .filter((name) => /^(licen[cs]e|copying|notice)/i.test(name))
      .map((name) => join(folder, name));
    const texts = files
      .filter((file) => statSync(file).isFile())
      .map((file) => readFileSync(file, "utf8").trim());
    for (const text of texts.length > 0
      ? texts
      : ["These are published with no text beside the licence's name."]) {
      covered.set(text, [...(covered.get(text) ?? []), title]);
    }
  }
  return [...covered]
    .map(([text, titles]) => `${titles.join("\n")}\n\n${text}\n`)
    .join(`\n${"=".repeat(80)}\n\n`);
}
