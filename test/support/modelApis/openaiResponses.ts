/** OpenAI's Responses API. */
import { type ModelApi, textOf, typedEvent } from "./api";

function response(id: string, item: object) {
  return [
    typedEvent("response.output_item.done", { item }),
    typedEvent("response.completed", { response: { id: `resp_${id}` } }),
  ];
}

export const openaiResponses: ModelApi = {
  path: /^\/v1\/responses$/,
  // For its newer models, Codex lists the tools in an item of the input.
  offersTools: (request) => [request, ...request.input].some(({ tools = [] }) => tools.length > 0),
  toolResults: ({ input }) =>
    input
      .filter(({ type }) => type === "function_call_output" || type === "custom_tool_call_output")
      .map(({ output }) => textOf(output)),
  callTool({ name, input }, id) {
    const call =
      typeof input === "string"
        ? { type: "custom_tool_call", input }
        : { type: "function_call", arguments: JSON.stringify(input) };
    return response(id, { ...call, name, call_id: `call_${id}` });
  },
  say: (text, id) =>
    response(id, { type: "message", role: "assistant", content: [{ type: "output_text", text }] }),
};
