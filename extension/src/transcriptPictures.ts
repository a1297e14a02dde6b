/** Draws a transcript's pictures in its document, each in blank lines below the line that names its file. */
import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import * as vscode from "./vscode";

/** What code prints is indented, so it cannot pass for this line. */
const PICTURE_LINE = /(?<=\n)Picture: (.+)/g;
const HEIGHT_IN_LINES = 14;
/** Earlier ones keep their link. */
const MAX_DRAWN = 30;

export function withRoomForPictures(transcript: string): string {
  return transcript.replace(PICTURE_LINE, (line) => line + "\n".repeat(HEIGHT_IN_LINES));
}

export class TranscriptPictures implements vscode.Disposable {
  /** By the picture's file. */
  private readonly decorations = new Map<string, Promise<vscode.TextEditorDecorationType>>();
  private readonly registrations: vscode.Disposable;

  constructor(private readonly scheme: string) {
    const draw = () => void this.draw();
    this.registrations = vscode.Disposable.from(
      vscode.languages.registerDocumentLinkProvider({ scheme }, { provideDocumentLinks: linksIn }),
      vscode.window.onDidChangeVisibleTextEditors(draw),
      vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === scheme && draw()),
    );
  }

  dispose(): void {
    this.registrations.dispose();
    this.keepOnly(new Set());
  }

  private async draw(): Promise<void> {
    const editors = vscode.window.visibleTextEditors.filter(
      ({ document }) => document.uri.scheme === this.scheme,
    );
    const shown = editors.flatMap((editor) =>
      picturesIn(editor.document)
        .slice(-MAX_DRAWN)
        .map(({ path, range }) => ({ editor, path, line: range.start.line + 1 })),
    );
    this.keepOnly(new Set(shown.map(({ path }) => path)));
    for (const { path } of shown)
      if (!this.decorations.has(path)) this.decorations.set(path, decorationOf(path));
    for (const { editor, path, line } of shown) {
      const decoration = await this.decorations.get(path);
      // The editor draws only the lines in view, so the picture shows while its first line does.
      if (decoration) editor.setDecorations(decoration, [new vscode.Range(line, 0, line, 0)]);
    }
  }

  private keepOnly(paths: Set<string>): void {
    for (const [path, decoration] of this.decorations) {
      if (paths.has(path)) continue;
      this.decorations.delete(path);
      void decoration.then((it) => it.dispose());
    }
  }
}

function picturesIn(document: vscode.TextDocument): { path: string; range: vscode.Range }[] {
  return [...document.getText().matchAll(PICTURE_LINE)].map(({ 0: line, 1: path = "", index }) => {
    const end = document.positionAt(index + line.length);
    return { path, range: new vscode.Range(end.translate(0, -path.length), end) };
  });
}

function linksIn(document: vscode.TextDocument): vscode.DocumentLink[] {
  return picturesIn(document).map(({ path, range }) => new vscode.DocumentLink(range, vscode.Uri.file(path)));
}

/** A decoration shows an image at its own size, so an SVG around it sets the size. */
async function decorationOf(path: string): Promise<vscode.TextEditorDecorationType> {
  const data = await readFile(path, "base64").catch(() => undefined);
  if (data === undefined)
    return vscode.window.createTextEditorDecorationType({ before: { contentText: "(deleted)" } });
  const settings = vscode.workspace.getConfiguration("editor");
  // A line is at least this high, unless the user has set it lower.
  const height = Math.floor(HEIGHT_IN_LINES * 1.35 * settings.get("fontSize", 14));
  const type = extname(path) === ".jpg" ? "jpeg" : extname(path).slice(1);
  const image = `<image href="data:image/${type};base64,${data}" width="100%" height="100%" preserveAspectRatio="xMinYMin"/>`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${2 * height}" height="${height}">${image}</svg>`;
  const contentIconPath = vscode.Uri.parse(
    `data:image/svg+xml;base64,${Buffer.from(svg).toString("base64")}`,
  );
  return vscode.window.createTextEditorDecorationType({ before: { contentIconPath, margin: "0 0 0 2ch" } });
}
