/** One line of a benchmark's table. */
export interface Row {
  what: string;
  value: number;
  unit: string;
  /** What it is compared with, measured in the same run. */
  baseline?: { name: string; value: number };
  /** The most that the value may be: as a multiple of the baseline if there is one. */
  target?: number;
}

export function printTable(title: string, rows: Row[]): void {
  const round = (value: number) => String(Number(value.toPrecision(3)));
  const cells = rows.map(({ what, value, unit, baseline, target }) => {
    const judged = baseline ? value / baseline.value : value;
    const limit = `≤ ${String(target)}${baseline ? "×" : ` ${unit}`}`;
    return [
      what,
      `${round(value)} ${unit}`,
      baseline ? `${baseline.name}: ${round(baseline.value)} ${unit}` : "",
      baseline ? `${round(judged)}×` : "",
      target === undefined ? "" : `${limit}, ${judged <= target ? "met" : "MISSED"}`,
    ];
  });
  const header = ["", "Patchbay", "baseline", "ratio", "target"];
  const widths = header.map((_, column) =>
    Math.max(...[header, ...cells].map((row) => row[column]?.length ?? 0)),
  );
  const line = (row: string[]) =>
    `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`;
  const rule = widths.map((width) => "-".repeat(width));
  console.log([`\n## ${title}\n`, ...[header, rule, ...cells].map(line)].join("\n"));
}
