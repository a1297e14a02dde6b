/** Small real projects that are changed and then checked. Each function gives a folder, to be copied. */
import { cpSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { debianPackage } from "./corpora";
import { output } from "./measure";
import { downloads, needs, npmPeer } from "./peers";

export function rxjs(): string {
  return prepared("rxjs-7.8.2", (folder) => {
    const filter = (path: string) => !/\.(json|js)$/.test(path);
    cpSync(join(npmPeer("rxjs@7.8.2"), "src"), folder, { recursive: true, filter });
    // As the name of a method, a `string | symbol` would make the compiler accept any member of an Observable.
    const symbol = "export declare const observable: unique symbol;\n";
    writeFileSync(join(folder, "internal/symbol/observable.ts"), symbol);
    const compilerOptions = { strict: true, noEmit: true, target: "es2020", module: "preserve", types: [] };
    writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  });
}

export function goldmark(): string {
  return join(
    debianPackage("golang-github-yuin-goldmark-dev"),
    "usr/share/gocode/src/github.com/yuin/goldmark",
  );
}

export function pipAudit(): string {
  return prepared("pip-audit-2.7.3", (folder) => {
    python(["-m", "pip", "download", "--no-deps", "--dest", downloads, "pip-audit==2.7.3"]);
    python(["-m", "zipfile", "--extract", join(downloads, "pip_audit-2.7.3-py3-none-any.whl"), folder]);
  });
}

/** From its source distribution, which has the tests. */
export function sqlparse(): string {
  return prepared("sqlparse-0.5.3", (folder) => {
    python([
      "-m",
      "pip",
      "download",
      "--no-deps",
      "--no-binary",
      "sqlparse",
      "--dest",
      downloads,
      "sqlparse==0.5.3",
    ]);
    output("tar", ["-xf", join(downloads, "sqlparse-0.5.3.tar.gz"), "--strip-components=1"], { cwd: folder });
  });
}

export function fst(): string {
  return prepared("fst-0.4.7", (folder) => {
    // Cargo downloads a crate only as a dependency, so a package is made that has just this one.
    const manifest = [
      '[package]\nname = "download"\nedition = "2021"',
      '[lib]\npath = "lib.rs"',
      '[dependencies]\nfst = "=0.4.7"',
      "[workspace]",
    ];
    writeFileSync(join(folder, "Cargo.toml"), manifest.join("\n"));
    const { packages } = JSON.parse(output("cargo", ["metadata", "--format-version=1"], { cwd: folder }));
    rmSync(folder, { recursive: true });
    cpSync(dirname(packages.find(({ name }: any) => name === "fst").manifest_path), folder, {
      recursive: true,
    });
  });
}

/** The module `jdk.httpserver` of OpenJDK 17. */
export function httpServer(): string {
  const unpacked = prepared("jdk.httpserver", (folder) => {
    const archive = join(debianPackage("openjdk-17-source"), "usr/lib/jvm/openjdk-17/lib/src.zip");
    output(needs("unzip", "unzip"), ["-q", archive, "jdk.httpserver/*"], { cwd: folder });
  });
  return join(unpacked, "jdk.httpserver");
}

function python(args: string[]): void {
  output(needs("python3", "python3-pip"), args);
}

/** `fill` runs on first use. The folder gets its name only once it is complete. */
function prepared(name: string, fill: (folder: string) => void): string {
  const folder = join(downloads, "packages", name);
  if (!existsSync(folder)) {
    const partial = `${folder}.partial`;
    rmSync(partial, { recursive: true, force: true });
    mkdirSync(partial, { recursive: true });
    fill(partial);
    renameSync(partial, folder);
  }
  return folder;
}
