/** What the architecture panel and its page, in `extension/webview`, say to each other. */
import type { get_architecture, get_import_map } from "../generated/tools";

export type Hotspot = get_architecture.Hotspot;

/** From the page. It says `ready` whenever it loads, which is also each time its tab is shown again. */
export type PageMessage =
  { type: "ready" } | { type: "load"; includeTests: boolean } | { type: "open"; path: string; line?: number };

/** To the page. The hotspots follow the map, because reading the history takes longer. */
export type HostMessage =
  | { type: "loading" }
  | { type: "failed"; reason: string }
  | { type: "map"; name: string; map: get_import_map.Result }
  | { type: "hotspots"; hotspots: Hotspot[]; note: string };
