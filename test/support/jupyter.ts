/** A real Jupyter server, and a client that stands where the user's notebook would. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { TestContext } from "node:test";
import { program } from "./programs";
import { Project } from "./project";
import { eventually } from "./waiting";

const RUN_CELL = `
import sys
from jupyter_client import BlockingKernelClient
client = BlockingKernelClient()
client.load_connection_file(sys.argv[1])
client.start_channels()
client.wait_for_ready()
sys.exit(client.execute_interactive(sys.argv[2])["content"]["status"] != "ok")
`;

export const NOTEBOOK = JSON.stringify({ cells: [], metadata: {}, nbformat: 4, nbformat_minor: 5 });
export const pythonOf = (project: Project) => join(project.root, ".venv/bin/python");
export const runtimeOf = (project: Project) => join(project.home, "runtime");

/** A project whose environment has ipykernel, matplotlib and pandas. Nothing if the test was skipped. */
export function dataProject(t: TestContext, files: Record<string, string>): Project | undefined {
  const python = program(t, "python", "jupyter/bin");
  if (!python) return undefined;
  const project = Project.for(t, { ".gitignore": ".venv\n", ...files });
  symlinkSync(dirname(dirname(python)), join(project.root, ".venv"));
  Object.assign(project.env, { PATH: "/usr/bin:/bin", JUPYTER_RUNTIME_DIR: runtimeOf(project) });
  project.configure({ policy: { host: "allow" } });
  return project;
}

/** Starts a Python module that runs until the project is removed. */
function startModule(project: Project, module: string, ...args: string[]) {
  const options = { cwd: project.root, env: project.env, stdio: "ignore" } as const;
  const child = spawn(pythonOf(project), ["-m", module, ...args], options);
  const exited = once(child, "exit");
  project.closing({ close: () => child.kill() && exited });
  return child;
}

/** Runs a cell as the user, and gives what it prints. */
export async function runCell(project: Project, connectionFile: string, code: string): Promise<string> {
  const exit = await project.run(["-c", RUN_CELL, connectionFile, code], { program: pythonOf(project) });
  assert.equal(exit.code, 0, exit.stderr);
  return exit.stdout.trim();
}

/** Starts a notebook's kernel as VS Code's Jupyter extension does, and gives its connection file. */
export async function startEditorKernel(project: Project, notebook: string): Promise<string> {
  const file = join(runtimeOf(project), `kernel-v3${randomUUID()}.json`);
  mkdirSync(runtimeOf(project), { recursive: true });
  startModule(project, "ipykernel_launcher", `--f=${file}`);
  await eventually(() => JSON.parse(readFileSync(file, "utf8")));
  await runCell(project, file, `__vsc_ipynb_file__ = ${JSON.stringify(join(project.root, notebook))}`);
  return file;
}

/** Gives a function that calls the server's REST API. */
export async function startJupyterServer(project: Project) {
  startModule(project, "jupyter_server", "--ip=127.0.0.1", "--port=0", "--allow-root", "--no-browser");
  const api = async (method: string, path: string, body?: object): Promise<any> => {
    const file = readdirSync(runtimeOf(project)).find((name) => /^jpserver-\d+\.json$/.test(name));
    const { url, token } = JSON.parse(readFileSync(join(runtimeOf(project), file ?? ""), "utf8"));
    const headers = { authorization: `token ${token}` };
    const response = await fetch(`${url}api/${path}`, { method, headers, body: JSON.stringify(body) });
    assert.ok(response.ok, `${method} ${path}: ${response.status}`);
    return response.status === 204 ? undefined : response.json();
  };
  await eventually(() => api("GET", "status"));
  return api;
}
