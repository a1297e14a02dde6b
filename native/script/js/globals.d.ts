// What every runtime gives a script, beside `mcp`.
declare const args: any;
declare const console: Record<
  "log" | "info" | "warn" | "error" | "debug" | "dir" | "table",
  (...values: any[]) => void
>;
declare function setTimeout(callback: (...args: any[]) => void, delay?: number, ...args: any[]): number;
declare function setInterval(callback: (...args: any[]) => void, delay?: number, ...args: any[]): number;
declare function clearTimeout(id: number | undefined): void;
declare function clearInterval(id: number | undefined): void;
declare function queueMicrotask(callback: () => void): void;
declare function atob(base64: string): string;
declare function btoa(text: string): string;
declare const performance: { now(): number };
