/** Plots, other rich values and data frames, in Python and Jupyter sessions. */
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { text } from "../support/agents";
import { dataProject } from "../support/jupyter";
import { program } from "../support/programs";
import { Project } from "../support/project";
import { PATIENCE_MS } from "../support/waiting";

const SET_UP = `import io, os, pandas as pd, matplotlib.pyplot as plt
from PIL import Image
def png(side):
    buffer = io.BytesIO()
    Image.new("RGB", (side, side)).save(buffer, "PNG")
    return buffer.getvalue()
def having(method, form):
    return type("Rich", (), {method: lambda self, **options: form})()`;

const widthOf = (png?: Buffer) => png?.readUInt32BE(16);

for (const session of ["python", "jupyter"]) {
  test(`pictures in a ${session} session`, async (t) => {
    const project = dataProject(t, {});
    if (!project) return;
    const agent = await project.stdio();
    const run = async (code: string) => {
      const { content } = await agent.callTool({
        name: "execute_code",
        arguments: { session, code, timeout: PATIENCE_MS },
      });
      return {
        said: content.map((it) => (it.type === "text" ? it.text : "")).join(""),
        images: content.flatMap((it) => (it.type === "image" ? [Buffer.from(it.data, "base64")] : [])),
      };
    };
    assert.equal((await run(SET_UP)).said, `[${session}-1, newly started]`);

    await t.test("a figure comes once, however it is shown", async () => {
      for (const code of [
        "plt.plot([1, 3]); plt.show()",
        "figure, axes = plt.subplots(); axes.bar([1], [2]); figure",
        "plt.close('all'); figure",
        "pd.Series([1, 2]).plot()",
        "plt.plot([3, 1]); plt.show(); 1 / 0",
      ]) {
        const { images, said } = await run(code);
        assert.equal(images.length, 1, `${code}: ${said}`);
        assert.ok(Number(widthOf(images[0])) > 300);
      }
      assert.deepEqual((await run("plt.show()")).images, []);
    });

    await t.test("any value with a rich form is shown", async () => {
      for (const code of [
        "Image.new('RGB', (7, 7))",
        "having('_repr_png_', png(7))",
        "having('_repr_mimebundle_', {'image/png': png(7)})",
        "display(Image.new('RGB', (7, 7)))",
      ])
        assert.deepEqual((await run(code)).images.map(widthOf), [7], code);
      assert.match((await run("having('_repr_markdown_', '# Sales')")).said, /^# Sales\n/);
      assert.match((await run("having('_repr_svg_', '<svg/>')")).said, /SVG is left out/);
      const broken = await run("having('_repr_png_', png(7)[:40])");
      assert.deepEqual(broken.images, []);
      assert.match(broken.said, /a picture is left out/);
    });

    await t.test("their size and number are bounded", async () => {
      assert.deepEqual((await run("Image.new('RGB', (4000, 100))")).images.map(widthOf), [1568]);
      const [noise] = (await run("Image.frombytes('RGB', (2000, 2000), os.urandom(12_000_000))")).images;
      assert.ok(noise && noise.length <= 1 << 20);
      const { images, said } = await run(
        "for side in range(1, 21): display(having('_repr_png_', png(side)))",
      );
      assert.deepEqual(images.map(widthOf), [1, 2, 3, 4, 5, 6]);
      assert.match(said, /only the first 6 of 20 pictures/);
    });

    await t.test("a data frame is a bounded table", async () => {
      assert.equal(
        (await run("pd.DataFrame({'item': ['a|b'], 'eur': [1.5]}).set_index('item')")).said,
        `DataFrame: 1 rows × 1 columns\n| item | eur (float64) |\n| - | - |\n| a\\|b | 1.5 |\n[${session}-1]`,
      );
      const { said } = await run(`pd.options.display.max_rows = None
pd.DataFrame({column: ["x" * 999] * 5000 for column in range(100)})`);
      assert.match(said, /^DataFrame: 5000 rows × 100 columns, of which 20 × 20 are shown\n[^]*\n\| 4999 \|/);
      assert.ok(said.length < 20_000);
    });

    await t.test(
      "the command line and the transcript give its file, which goes with the session",
      async () => {
        const { stdout } = await project.run([
          "session",
          "eval",
          "--session",
          session,
          "Image.new('L', (9, 9))",
        ]);
        const path = /^\[picture: (.*)\]\n\[\w+-1\]\n$/m.exec(stdout)?.[1] ?? stdout;
        assert.equal(widthOf(readFileSync(path)), 9);
        await project.json("stop");
        const transcript = await project.run(["session", "transcript", `${session}-1`]);
        assert.ok(transcript.stdout.endsWith(`\nPicture: ${path}\n`), transcript.stdout);
        await text(agent, "stop_session", { session });
        assert.ok(!existsSync(path));
      },
    );
  });
}

test("without Pillow, what no model could take is left out", async (t) => {
  const python = program(t, "python", "python/bin");
  if (!python) return;
  const project = Project.for(t, {});
  await project.json("session", "start", "python", "--interpreter", python);
  const show = (bytes: string) =>
    project.json("session", "eval", `type("Rich", (), {"_repr_png_": lambda self: ${bytes}})()`);
  for (const [bytes, why] of [
    ["b'plain text'", /not a PNG, JPEG, GIF or WebP image/],
    ["bytes(2_000_000)", /too large, and Pillow is not installed/],
  ] as const) {
    const { pictures, output } = await show(bytes);
    assert.equal(pictures, undefined);
    assert.match(output, why);
  }
});
