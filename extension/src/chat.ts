/** `@patchbay` in the chat: the question goes to the chosen model with its mentions expanded. */
import * as vscode from "./vscode";
import { callForValue } from "./commands/call";
import type { expand_mentions } from "./generated/tools";
import type { Workspaces } from "./workspaces";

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
    const messages = [...history.flatMap(recall), vscode.LanguageModelChatMessage.User(text)];
    for await (const part of (await request.model.sendRequest(messages, {}, token)).text)
      stream.markdown(part);
    return { metadata: { expanded: text } };
  });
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
