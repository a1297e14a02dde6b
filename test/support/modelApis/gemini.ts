/** Google's Gemini API. */
import type { ModelApi } from "./api";

function candidate(part: object) {
  return [{ data: { candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] } }];
}

export const gemini: ModelApi = {
  path: /^\/v1beta\/models\/[^/]+:streamGenerateContent$/,
  offersTools: ({ tools = [] }) => tools.length > 0,
  toolResults: ({ contents }) =>
    contents
      .flatMap(({ parts }) => parts)
      .filter((part) => part.functionResponse)
      .map(({ functionResponse: { response } }) => response.output ?? JSON.stringify(response)),
  callTool: ({ name, input }) => candidate({ functionCall: { name, args: input } }),
  say: (text) => candidate({ text }),
};
