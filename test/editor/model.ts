/** A chat model that notes what it is sent, so that the chat can be used with no account. */
import * as vscode from "vscode";

export function recordingModel() {
  const heard: unknown[] = [];
  const model = {
    id: "recorder",
    name: "Recorder",
    family: "recorder",
    version: "1",
    capabilities: { toolCalling: true },
  };
  const limits = { maxInputTokens: 100_000, maxOutputTokens: 1000, isDefault: true, isUserSelectable: true };
  // This API is newer than the oldest editor that Patchbay supports, and so than its types.
  const provider = (vscode.lm as any).registerLanguageModelChatProvider("recorder", {
    provideLanguageModelChatInformation: () => [{ ...model, ...limits }],
    provideTokenCount: () => Promise.resolve(1),
    provideLanguageModelChatResponse(
      _: unknown,
      messages: vscode.LanguageModelChatMessage[],
      __: unknown,
      progress: vscode.Progress<unknown>,
    ) {
      heard.push(
        ...messages.flatMap(({ content }) =>
          content.map((part) => (part as vscode.LanguageModelTextPart).value),
        ),
      );
      progress.report(new vscode.LanguageModelTextPart("Noted."));
      return Promise.resolve();
    },
  }) as vscode.Disposable;
  return { heard: () => heard.join("\n"), dispose: () => void provider.dispose() };
}
