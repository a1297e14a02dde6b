/** Using a tool or a prompt by hand: pick one, fill in its arguments, and see the result. */
import * as vscode from "../vscode";
import type { Parameter, Tool } from "../generated/addon";
import { titleIn, type Workspace } from "../workspaces";
import { callUntilCancelled, type Typed } from "./call";
import type { Reports } from "./reports";

export async function listTools(workspace: Workspace, reports: Reports, name?: string): Promise<void> {
  const tools = await workspace.hub.tools();
  const tool = tools.find((tool) => tool.name === name) ?? (await pickTool(tools));
  const typed = tool && (await fillArguments(tool));
  if (!tool || !typed) return;
  const { text } = await callUntilCancelled(workspace, `Patchbay: ${tool.name}`, tool.name, typed);
  await reports.show(titleIn(workspace, tool.name), text, typed.format === "json" ? ".json" : "");
}

export async function showPrompt(workspace: Workspace, reports: Reports, name?: string): Promise<void> {
  const prompt = (await workspace.hub.prompts()).find((prompt) => prompt.name === name);
  if (!prompt) throw new Error(`No server offers the prompt ${name ?? ""} any more.`);
  const typed = prompt.parameters.length > 0 ? await fillArguments(prompt) : {};
  if (typed)
    await reports.show(titleIn(workspace, prompt.name), await workspace.hub.readPrompt(prompt.name, typed));
}

async function pickTool(tools: Tool[]): Promise<Tool | undefined> {
  const items = tools.map((tool) => ({ label: tool.name, detail: tool.description, tool }));
  return (await vscode.window.showQuickPick(items, { title: "Patchbay tools", matchOnDetail: true }))?.tool;
}

/** Asks for the required arguments, then offers the others until the user runs the tool or gives up. */
async function fillArguments({ name: title, parameters }: Tool): Promise<Typed | undefined> {
  const typed: Typed = {};
  for (const parameter of parameters.filter(({ required }) => required)) {
    const text = await ask(title, parameter);
    if (text === undefined) return undefined;
    typed[parameter.name] = text;
  }
  for (;;) {
    const fields = parameters.map((parameter) => ({
      label: parameter.name,
      description: typed[parameter.name],
      detail: parameter.description,
      parameter,
    }));
    const run = { label: "$(play) Run", parameter: undefined };
    const picked = await vscode.window.showQuickPick([run, ...fields], {
      title,
      placeHolder: "Run it, or set an argument",
      ignoreFocusOut: true,
    });
    if (!picked) return undefined;
    if (!picked.parameter) return Object.fromEntries(Object.entries(typed).filter(([, text]) => text !== ""));
    const text = await ask(title, picked.parameter, typed[picked.parameter.name]);
    if (text !== undefined) typed[picked.parameter.name] = text;
  }
}

function ask(
  tool: string,
  { name, description, choices }: Parameter,
  value?: string,
): Thenable<string | undefined> {
  const options = { title: `${tool}: ${name}`, ignoreFocusOut: true };
  return choices.length > 0
    ? vscode.window.showQuickPick(choices, { ...options, placeHolder: description })
    : vscode.window.showInputBox({ ...options, prompt: description, value });
}
