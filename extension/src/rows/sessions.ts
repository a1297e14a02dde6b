import { posix } from "node:path";
import type { status } from "../generated/tools";
import type { Workspace } from "../workspaces";
import { describeActor, lastWords, type Row } from "./row";

export type Session = status.Result["sessions"][number];

const ICONS: Partial<Record<Session["state"], string>> = {
  busy: "sync~spin",
  lost: "error",
};

export function sessionsOf({ state }: Workspace): Session[] {
  return state.status?.sessions ?? [];
}

/** The sessions whose state ends with the hub. */
export function hostedSessions(workspace: Workspace): Session[] {
  return sessionsOf(workspace).filter(({ state, outlivesHub }) => state !== "lost" && !outlivesHub);
}

/** Whether the user started it in the editor, rather than an agent with the tool `debug`. */
export function isEditorsDebugger({ kind, outlivesHub }: Session): boolean {
  return kind === "debug" && outlivesHub;
}

export function sessionIcon({ state }: Session, otherwise: string): string {
  return ICONS[state] ?? otherwise;
}

export function describeSession(session: Session): string {
  const { kind, state, startedBy, detail } = session;
  if (state === "lost") return `lost: ${lastWords(detail)}`;
  if (kind !== "debug") return `${state}, started by ${describeActor(startedBy)}`;
  const [target = "", place] = detail.split(", at ");
  const doing = place
    ? `paused at ${posix.basename(place)}`
    : `${state === "paused" ? "paused in" : "running"} ${target}`;
  return `${doing}, started by ${describeActor(startedBy)}`;
}

export function sessionRows(workspace: Workspace): Row[] {
  return sessionsOf(workspace).map((session) =>
    (session.state === "lost" ? lostRow : liveRow)(workspace.root, session),
  );
}

function liveRow(root: string, session: Session): Row {
  const { id, active, detail } = session;
  const description = describeSession(session);
  const hint = active ? "This is the active session." : "Click to make it the active session.";
  return {
    label: id,
    description,
    tooltip: [`${id}: ${description}`, detail, hint].filter(Boolean).join("\n"),
    icon: sessionIcon(session, active ? "pass-filled" : "circle-large-outline"),
    tone: active ? "good" : undefined,
    command: ["patchbay.selectSession", root, id],
    actions: {
      offered: ["evaluate", "transcript", ...(isEditorsDebugger(session) ? [] : ["stop"])],
      root,
      subjects: [id],
    },
  };
}

function lostRow(root: string, session: Session): Row {
  const { id, kind, detail } = session;
  return {
    key: `lost ${id}`,
    label: id,
    description: describeSession(session),
    tooltip: `${id} has lost its state: ${detail}`,
    icon: "error",
    tone: "error",
    command: ["patchbay.showTranscript", root, id],
    actions: { offered: ["transcript", "dismiss"], root, subjects: [id] },
    expanded: true,
    children: [
      { label: `Start a new ${kind} session`, icon: "add", command: ["patchbay.session.replace", root, id] },
    ],
  };
}
