/** Stands where a vendor's model would, so that a real agent makes the calls that a test lists. */
import { json } from "node:stream/consumers";
import type { ModelApi, ServerEvent, ToolCall } from "./modelApis/api";
import type { Project } from "./project";
import { listen } from "./servers";

/** An agent that asks for this many turns more than the script has is going in circles, and is refused. */
const SPARE_TURNS = 10;

export interface ScriptedModel {
  origin: string;
  /** The whole body of each request that offered tools. The first comes before any call. */
  requests: any[];
  /** The text that the agent sent back for each call. */
  results: string[];
}

/** Makes one of `calls` in each turn, and then says "Done." */
export async function scriptedModel(
  project: Project,
  api: ModelApi,
  calls: ToolCall[],
): Promise<ScriptedModel> {
  const requests: any[] = [];
  const results: string[] = [];

  function nextTurn(request: any): ServerEvent[] {
    if (!api.offersTools(request)) return api.say("Done.", "aside");
    requests.push(request);
    // The request says how far the conversation is, so an agent that repeats one gets the same answer.
    const answered = api.toolResults(request);
    Object.assign(results, answered);
    const call = calls[answered.length];
    const id = String(answered.length);
    return call ? api.callTool(call, id) : api.say("Done.", id);
  }

  const { origin } = await listen(project, async (request, response) => {
    const [path] = (request.url ?? "").split("?");
    if (request.method !== "POST" || !api.path.test(path)) return void response.writeHead(404).end();
    if (requests.length > calls.length + SPARE_TURNS)
      return void response.writeHead(400).end("The script has ended.");
    const events = nextTurn(await json(request));
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const { event, data } of events) {
      if (event) response.write(`event: ${event}\n`);
      response.write(`data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`);
    }
    response.end();
  });
  return { origin, requests, results };
}
