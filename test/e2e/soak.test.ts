import { test } from "node:test";
import { soak } from "../soak/soak";
import { Project } from "../support/project";

test(
  "a short soak: one reply for each call, no write twice, nothing left",
  { skip: process.platform !== "linux" },
  async (t) => {
    t.diagnostic(
      JSON.stringify(await soak(Project.for(t), { clients: 20, calls: 6000, killEvery: 600, seed: 1 })),
    );
  },
);
