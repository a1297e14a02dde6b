// Written by `patchbay register --hooks`, and removed by `patchbay unregister --hooks`.
// It tells the model what each of its edits and shell commands has newly broken.
import { execFile } from "node:child_process";

const [program, ...args] = COMMAND;

/** Never fails: with no answer, there is nothing to tell. */
function ask(payload) {
  return new Promise((resolve) => {
    const child = execFile(program, args, { timeout: 10000 }, (error, output) => {
      resolve(error || !output ? "" : JSON.parse(output).hookSpecificOutput.additionalContext);
    });
    child.stdin?.on("error", () => resolve(""));
    child.stdin?.end(JSON.stringify(payload));
  });
}

export const Patchbay = async ({ directory }) => {
  const started = new Set();
  return {
    "tool.execute.before": async ({ sessionID }) => {
      if (started.has(sessionID)) return;
      started.add(sessionID);
      await ask({ hook_event_name: "SessionStart", session_id: sessionID, cwd: directory });
    },
    "tool.execute.after": async ({ tool, sessionID, args: input }, result) => {
      const step = { session_id: sessionID, cwd: directory, tool_name: tool, tool_input: input };
      const text = await ask({ hook_event_name: "PostToolUse", ...step });
      if (text) result.output += `\n\n${text}`;
    },
  };
};
