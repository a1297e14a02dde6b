/** OpenAI's Chat Completions API, which most other vendors offer too. */
import { type ModelApi, textOf } from "./api";

function completion(id: string, delta: object, finishReason: string) {
  const chunk = (choice: object) => ({
    data: { id: `chat_${id}`, object: "chat.completion.chunk", choices: [{ index: 0, ...choice }] },
  });
  return [
    chunk({ delta: { role: "assistant", ...delta } }),
    chunk({ delta: {}, finish_reason: finishReason }),
    { data: "[DONE]" },
  ];
}

export const openaiChat: ModelApi = {
  path: /^\/v1\/chat\/completions$/,
  offersTools: ({ tools = [] }) => tools.length > 0,
  toolResults: ({ messages }) =>
    messages.filter(({ role }) => role === "tool").map(({ content }) => textOf(content)),
  callTool({ name, input }, id) {
    const called = { name, arguments: JSON.stringify(input) };
    const call = { index: 0, id: `call_${id}`, type: "function", function: called };
    return completion(id, { tool_calls: [call] }, "tool_calls");
  },
  say: (text, id) => completion(id, { content: text }, "stop"),
};
