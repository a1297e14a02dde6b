/** `@patchbay` in the chat: the question goes to the chosen model with its attachments, and its mentions expanded. */
import * as vscode from "./vscode";
import { callForValue } from "./commands/call";
import type { expand_mentions } from "./generated/tools";
import type { Workspaces } from "./workspaces";

const MAX_ATTACHMENT_CHARS = 100_000;

export function chatParticipant(workspaces: Workspaces): { dispose(): unknown } {
  // Some forks of the editor lack this API.
  if (!(vscode.chat as unknown)) return vscode.Disposable.from();

  return vscode.chat.createChatParticipant("patchbay.chat", async (request, { history }, stream, token) => {
    const workspace = await workspaces.choose();
    if (!workspace) return {};
    const expansion = await callForValue(workspace, "expand_mentions", { text: request.prompt });
    const { text, errors } = expansion as expand_mentions.Result;
    for (const { mention, message } of errors) {
      stream.markdown(
        new vscode.MarkdownString("> ").appendText(`${mention}: ${message}`).appendMarkdown("\n\n"),
      );
    }
    const attachments = await Promise.all(request.references.map(quote));
    const asked = [...attachments, text].filter(Boolean).join("\n\n");
    const messages = [...history.flatMap(recall), vscode.LanguageModelChatMessage.User(asked)];
    for await (const part of (await request.model.sendRequest(messages, {}, token)).text)
      stream.markdown(part);
    return { metadata: { expanded: asked } };
  });
}

/** An attached file, part of a file or text, as the model reads it. It is not searched for mentions. */
async function quote({ id, value }: vscode.ChatPromptReference): Promise<string> {
  const wrap = (name: string, text: string) => {
    const cut = text.length > MAX_ATTACHMENT_CHARS ? "\n(cut short)" : "";
    return `<attachment name=${JSON.stringify(name)}>\n${text.slice(0, MAX_ATTACHMENT_CHARS)}${cut}\n</attachment>`;
  };
  if (typeof value === "string") return wrap(id, value);
  if (!(value instanceof vscode.Uri || value instanceof vscode.Location)) return "";
  const { uri, range } = value instanceof vscode.Location ? value : { uri: value, range: undefined };
  const lines = range ? `:${range.start.line + 1}-${range.end.line + 1}` : "";
  const name = vscode.workspace.asRelativePath(uri) + lines;
  try {
    return wrap(name, (await vscode.workspace.openTextDocument(uri)).getText(range));
  } catch {
    return wrap(name, "(This is a folder, or a file that cannot be read as text.)");
  }
}

/** An earlier exchange, with the resources as they were when it took place. */
function recall(turn: vscode.ChatRequestTurn | vscode.ChatResponseTurn): vscode.LanguageModelChatMessage[] {
  if (!(turn instanceof vscode.ChatResponseTurn)) return [];
  const asked: unknown = turn.result.metadata?.expanded;
  const parts = turn.response.filter((part) => part instanceof vscode.ChatResponseMarkdownPart);
  const answer = parts.map(({ value }) => value.value).join("");
  if (typeof asked !== "string" || !answer) return [];
  return [vscode.LanguageModelChatMessage.User(asked), vscode.LanguageModelChatMessage.Assistant(answer)];
}
