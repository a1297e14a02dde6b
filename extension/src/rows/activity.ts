import type { status } from "../generated/tools";
import type { Workspace } from "../workspaces";
import { describeActor, type Row } from "./row";

const CALL_ICONS: Record<status.RecentCall["outcome"], string> = {
  started: "sync~spin",
  ok: "check",
  error: "error",
  denied: "circle-slash",
  cancelled: "close",
  inputRequired: "question",
};

/** The calls that wait for an answer, then the latest, newest first. */
export function activityRows({ root, state: { status } }: Workspace): Row[] {
  const questions = (status?.questions ?? []).map(({ id, client, action }): Row => ({
    key: `question ${id}`,
    label: `${client} is waiting`,
    description: `to ${action}`,
    icon: "question",
    tone: "warning",
    command: ["patchbay.answer", root, String(id)],
  }));
  const calls = (status?.recentCalls ?? []).map(({ id, time, client, tool, outcome, durationMs }): Row => {
    const took = typeof durationMs === "number" ? `${Math.ceil(durationMs)} ms` : undefined;
    const facts = [
      describeActor(client),
      outcome === "ok" || outcome === "started" ? undefined : outcome,
      took,
      new Date(time).toLocaleTimeString(),
    ];
    return { key: id, label: tool, description: facts.filter(Boolean).join(", "), icon: CALL_ICONS[outcome] };
  });
  return [...questions, ...calls.reverse()];
}
