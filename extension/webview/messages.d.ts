/** The page asks for its data whenever it loads, and reports clicks. */
export type PageMessage = { type: "ready" } | { type: "open"; module: string };
