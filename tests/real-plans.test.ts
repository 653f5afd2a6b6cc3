import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { emptyFolder, PACKAGE } from "./support/repo";

const corpus = join(PACKAGE, "../shared/plans");
const skip =
  !existsSync(join(corpus, "expected.json")) &&
  "needs the public GSD plans in ../shared/plans, which are not part of this repo";

test("real GSD phases give their declared dependencies and files, and no wave lists a file twice", { skip }, () => {
  const place = emptyFolder();
  const refused = [];
  for (const expected of JSON.parse(readFileSync(join(corpus, "expected.json"), "utf8"))) {
    const { plans, findings, waves } = place.mf("check", join(corpus, expected.dir));
    const byId = new Map(plans.map((plan) => [plan.id, plan]));
    assert.deepEqual(plans.map(({ file }) => basename(file)).sort(), expected.plans.map(({ file }) => file).sort());
    for (const plan of plans) {
      if (findings.some(({ code, file, line }) => code === "unreadable_plan" && file === plan.file && line > 1)) {
        refused.push(basename(plan.file));
        continue;
      }
      const { dependsOn, files } = expected.plans.find(({ file }) => file === basename(plan.file));
      assert.deepEqual(plan.dependsOn.map((id) => basename(byId.get(id).file)).sort(), dependsOn.toSorted(), plan.file);
      assert.deepEqual(plan.files, files, plan.file);
    }
    for (const wave of waves) {
      const files = wave.flatMap((id) => [...new Set(byId.get(id).files)]);
      assert.equal(new Set(files).size, files.length, expected.dir);
    }
  }
  assert.deepEqual(refused, ["01-02-PLAN.md", "01-04-PLAN.md"]);
});
