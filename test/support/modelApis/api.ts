/** What the scripted model must know of one vendor's API. Each sibling module holds the least that an agent accepts. */

export interface ToolCall {
  name: string;
  /** The arguments, or the text for a tool that takes free text, such as a patch. Only the Responses API has those. */
  input: object | string;
}

/** One server-sent event. `data` is sent as JSON unless it is a string. */
export interface ServerEvent {
  event?: string;
  data: object | string;
}

export interface ModelApi {
  /** Matches the path at which an agent asks for the model's next turn. */
  path: RegExp;
  /** An agent also asks for things such as a title for the chat. Those requests offer no tools. */
  offersTools(request: any): boolean;
  /** The text of each tool result in the conversation so far. */
  toolResults(request: any): string[];
  callTool(call: ToolCall, id: string): ServerEvent[];
  say(text: string, id: string): ServerEvent[];
}

/** The text of a result, which is a string or a list of blocks. A block without text is given as JSON. */
export function textOf(content: string | { text?: string }[] = ""): string {
  if (typeof content === "string") return content;
  return content.map((block) => block.text ?? JSON.stringify(block)).join("\n");
}

/** An event whose type is both its name and a field of its data. */
export function typedEvent(type: string, fields: object = {}): ServerEvent {
  return { event: type, data: { type, ...fields } };
}
