/** The real command lines of coding agents, each set up to talk to a scripted model and to nothing else. */
import assert from "node:assert/strict";
import { anthropicMessages } from "./modelApis/anthropicMessages";
import type { ModelApi, ToolCall } from "./modelApis/api";
import { gemini } from "./modelApis/gemini";
import { openaiChat } from "./modelApis/openaiChat";
import { openaiResponses } from "./modelApis/openaiResponses";
import { FULL_PATH } from "./programs";
import type { Project } from "./project";
import { type ScriptedModel, scriptedModel } from "./scriptedModel";

export interface AgentCli {
  title: string;
  /** Its name in `patchbay register`. */
  id: string;
  program: string;
  api: ModelApi;
  /** The call by which this agent's model reaches one of Patchbay's tools. */
  patchbayCall(tool: string, input: object): ToolCall;
  /** Flags that let the model use Patchbay's tools with nobody there to ask. */
  allowPatchbay: string[];
  /** How to run one prompt against the model at `origin`. No file that `patchbay register` writes is touched. */
  launch(project: Project, origin: string): { args: string[]; env: Record<string, string> };
}

export const CLAUDE_CODE: AgentCli = {
  title: "Claude Code",
  id: "claude-code",
  program: "claude",
  api: anthropicMessages,
  patchbayCall: (tool, input) => ({ name: `mcp__patchbay__${tool}`, input }),
  allowPatchbay: ["--allowedTools", "mcp__patchbay"],
  launch: (_, origin) => ({
    args: ["-p", "hi"],
    env: {
      ANTHROPIC_BASE_URL: origin,
      ANTHROPIC_API_KEY: "scripted",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
    },
  }),
};

export const CODEX: AgentCli = {
  title: "Codex",
  id: "codex",
  program: "codex",
  api: openaiResponses,
  // Its default model calls every tool from a script.
  patchbayCall: (tool, input) => ({
    name: "exec",
    input: `text(await tools.mcp__patchbay__${tool}(${JSON.stringify(input)}));`,
  }),
  allowPatchbay: [],
  launch(_, origin) {
    const settings = [
      `model_provider="scripted"`,
      `model_providers.scripted={ name="scripted", base_url="${origin}/v1", wire_api="responses" }`,
      "check_for_update_on_startup=false",
      "analytics.enabled=false",
      "features.plugins=false",
      // By default it goes on without any server that takes about a second to start, as all do on a busy machine.
      "mcp_optional_startup_grace_ms=30000",
    ];
    const flags = settings.flatMap((setting) => ["--config", setting]);
    return { args: ["exec", "hi", "--skip-git-repo-check", ...flags], env: {} };
  },
};

export const GEMINI_CLI: AgentCli = {
  title: "Gemini CLI",
  id: "gemini",
  program: "gemini",
  api: gemini,
  patchbayCall: (tool, input) => ({ name: `mcp_patchbay_${tool}`, input }),
  allowPatchbay: ["--yolo"],
  launch(project, origin) {
    // These go in the workspace's settings, since Patchbay is registered in the user's.
    project.write({
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
    });
    return {
      // With no model named, it first asks a small model to choose one.
      args: ["--prompt", "hi", "--model", "gemini-2.5-pro"],
      env: { GOOGLE_GEMINI_BASE_URL: origin, GEMINI_API_KEY: "scripted", GEMINI_CLI_TRUST_WORKSPACE: "true" },
    };
  },
};

export const COPILOT_CLI: AgentCli = {
  title: "Copilot CLI",
  id: "copilot",
  program: "copilot",
  api: openaiChat,
  patchbayCall: (tool, input) => ({ name: `patchbay-${tool}`, input }),
  allowPatchbay: ["--allow-tool", "patchbay"],
  launch: (_, origin) => ({
    args: ["--prompt", "hi"],
    env: {
      COPILOT_PROVIDER_BASE_URL: `${origin}/v1`,
      COPILOT_MODEL: "scripted",
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
    },
  }),
};

export const OPENCODE: AgentCli = {
  title: "OpenCode",
  id: "opencode",
  program: "opencode",
  api: openaiChat,
  patchbayCall: (tool, input) => ({ name: `patchbay_${tool}`, input }),
  allowPatchbay: [],
  launch(_, origin) {
    const scripted = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${origin}/v1` },
      models: { scripted: {} },
    };
    return {
      args: ["run", "hi", "--model", "scripted/scripted"],
      env: {
        OPENCODE_CONFIG_CONTENT: JSON.stringify({ provider: { scripted } }),
        OPENCODE_DISABLE_AUTOUPDATE: "true",
        OPENCODE_DISABLE_DEFAULT_PLUGINS: "true",
        OPENCODE_DISABLE_LSP_DOWNLOAD: "true",
        OPENCODE_DISABLE_MODELS_FETCH: "true",
        // It installs its plugin library at every first start.
        npm_config_offline: "true",
      },
    };
  },
};

export const CLINE: AgentCli = {
  title: "Cline",
  id: "cline",
  program: "cline",
  api: openaiChat,
  patchbayCall: (tool, input) => ({ name: `patchbay__${tool}`, input }),
  allowPatchbay: [],
  launch(project, origin) {
    const provider = "openai-compatible";
    const settings = { provider, apiKey: "scripted", model: "scripted", baseUrl: `${origin}/v1` };
    project.write({
      "../home/.cline/data/settings/providers.json": JSON.stringify({
        version: 1,
        lastUsedProvider: provider,
        providers: { [provider]: { settings, updatedAt: new Date().toISOString() } },
      }),
    });
    return {
      // Without `--act` it goes on until the model calls `submit_and_exit`.
      args: ["--act", "say hi"],
      env: {
        CLINE_NO_AUTO_UPDATE: "1",
        CLINE_TELEMETRY_DISABLED: "1",
        // Only this keeps it from fetching feature flags.
        E2E_TEST: "true",
        // It must leave no daemon behind.
        CLINE_SESSION_BACKEND_MODE: "local",
      },
    };
  },
};

export const AGENT_CLIS = [CLAUDE_CODE, CODEX, GEMINI_CLI, COPILOT_CLI, OPENCODE, CLINE];

/** Runs the agent to its end, under a model that makes `calls`. `flags` say what the model is allowed. */
export async function converse(
  project: Project,
  agent: AgentCli,
  calls: ToolCall[],
  flags = agent.allowPatchbay,
): Promise<ScriptedModel> {
  const model = await scriptedModel(project, agent.api, calls);
  const { args, env } = agent.launch(project, model.origin);
  const { code, stdout, stderr } = await project.run([...args, ...flags], {
    program: agent.program,
    env: { PATH: FULL_PATH, ...env },
  });
  assert.equal(code, 0, stdout + stderr);
  assert.equal(model.results.length, calls.length, stdout + stderr);
  return model;
}
