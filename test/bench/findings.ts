/** What `diagnostics` reports as newly broken. */
import type { RawClient } from "../support/rawClient";
import { value } from "./measure";

export interface Finding {
  location: { fileId: string; startLine: number };
  message: string;
  code: string;
}

export async function findingsSince(client: RawClient, since: string): Promise<Finding[]> {
  const result = await value<{ diagnostics: Finding[] }>(client, "diagnostics", { since, limit: 10_000 });
  return result.diagnostics;
}

export function placeOf({ location }: Finding): string {
  return `${location.fileId}:${location.startLine}`;
}

export function describeFinding(finding: Finding): string {
  return `${placeOf(finding)} ${finding.code}: ${finding.message}`;
}
