/** Anthropic's Messages API. */
import { type ModelApi, textOf, typedEvent } from "./api";

function message(id: string, block: object, delta: object, stopReason: string) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  return [
    typedEvent("message_start", {
      message: { id: `msg_${id}`, type: "message", role: "assistant", content: [], usage },
    }),
    typedEvent("content_block_start", { index: 0, content_block: block }),
    typedEvent("content_block_delta", { index: 0, delta }),
    typedEvent("content_block_stop", { index: 0 }),
    typedEvent("message_delta", { delta: { stop_reason: stopReason }, usage }),
    typedEvent("message_stop"),
  ];
}

export const anthropicMessages: ModelApi = {
  path: /^\/v1\/messages$/,
  offersTools: ({ tools = [] }) => tools.length > 0,
  toolResults: ({ messages }) =>
    messages
      .flatMap(({ content }) => (Array.isArray(content) ? content : []))
      .filter(({ type }) => type === "tool_result")
      .map(({ content }) => textOf(content)),
  callTool: ({ name, input }, id) =>
    message(
      id,
      { type: "tool_use", id: `toolu_${id}`, name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input) },
      "tool_use",
    ),
  say: (text, id) => message(id, { type: "text", text: "" }, { type: "text_delta", text }, "end_turn"),
};
