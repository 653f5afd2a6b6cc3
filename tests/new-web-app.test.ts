import assert from "node:assert/strict";
import { test } from "node:test";
import { approved, emptyFolder, nodeTest, phaseFiles, plan, planned, planPath } from "./support/repo";

/** Like the real ones, it wants an empty folder, and makes a repository and a README of its own. */
const GENERATOR = `#!/bin/sh
set -e
mkdir -p "$1"; cd "$1"
[ -z "$(ls -A)" ] || { echo "The folder is not empty."; exit 1; }
git init -q; echo Generated > README.md; printf 'node_modules\\ndist\\n' > .gitignore
mkdir tarballs; cp ~/*.tgz tarballs
echo '{"name":"app","scripts":{"build":"mkdir -p dist && cp server.js dist","dev":"node server.js","test":"node --test"}}' > package.json
echo 'require("http").createServer((_, to) => to.end(require("./page")())).listen(process.env.PORT)' > server.js
npm install --offline --silent
`;

test("a new web app goes from an empty folder through a scaffold, tests first, two new dependencies and a preview", async () => {
  const repo = emptyFolder();
  const home = repo.at(repo.home);
  for (const name of ["hello", "world"]) {
    home.write({
      [`${name}/package.json`]: JSON.stringify({ name, version: "1.0.0" }),
      [`${name}/index.js`]: `module.exports = "${name}";`,
    });
    home.exec("npm", ["pack", "--silent", `./${name}`]);
  }
  home.write({ generate: GENERATOR });
  repo.ok("install");
  repo.ok("init", "--yes");
  const commands = {
    setup: "npm ci --offline",
    test: "npm test",
    dev: "npm run dev",
    lock: "npm install --offline --package-lock-only",
  };
  repo.write({
    "README.md": "Mine.\n",
    ...phaseFiles([
      plan("scaffold", { files: ["."], commands, verify: "npm run build" }),
      plan("tests", {
        files: ["page.test.js"],
        depends_on: [1],
        expect_fail: ["greets"],
        verify: "node --test page.test.js",
      }),
      plan("hello", { files: ["page.js"], depends_on: [2], verify: `node -e 'require("hello")'` }),
      plan("world", {
        files: ["name.js"],
        depends_on: [2],
        verify: `node -e 'require("./name")'`,
        confirm: "Does the page read well?",
      }),
    ]),
  });
  repo.commit({ "README.md": "Mine.\n" });
  assert.match(repo.ok("begin", "plan-phase").text, /branch to offer: phase-1/);
  assert.match(repo.ok("approve", "1", "--branch", "phase-1", "--yes").summary, /1-01 setup: npm ci --offline/);
  const main = repo.git("rev-parse", "main");

  repo.work({
    "1-01": (slot) => {
      assert.equal(slot.exec(`${repo.home}/generate`, ["."]).status, 1);
      assert.equal(slot.exec(`${repo.home}/generate`, ["app"]).status, 0);
      assert.deepEqual(slot.ok("unpack", "app").left, ["README.md"]);
    },
  });
  repo.work({ "1-02": { "page.test.js": nodeTest("greets", 'assert.equal(require("./page")(), "hello world")') } });
  const adding = (name, files) => (slot) => {
    assert.equal(slot.exec("npm", ["install", "--offline", `./tarballs/${name}-1.0.0.tgz`]).status, 0);
    slot.write(files);
  };
  repo.work({
    "1-03": adding("hello", { "page.js": 'module.exports = () => [require("hello"), require("./name")].join(" ");' }),
    "1-04": adding("world", { "name.js": 'module.exports = require("world");' }),
  });
  const waiting = repo.execute();
  assert.match(waiting.reason, /1-02, 1-03, 1-04 tested green[\s\S]*read well/);
  assert.deepEqual([repo.has("server.js"), repo.has("page.test.js")], [true, false]);

  const { url } = repo.ok("preview");
  assert.equal(await (await fetch(url)).text(), "hello world");
  assert.equal(repo.ok("preview").url, url);
  repo.resolve("confirm");
  await assert.rejects(fetch(url));
  assert.deepEqual(repo.execute().needs, ["package-lock.json changed: run `npm ci --offline`."]);

  assert.equal(repo.ok("verify", "1").verdict, "PASS");
  assert.equal(repo.exec("sh", ["-c", "npm ci --offline && npm test"]).status, 0);
  assert.deepEqual(
    [repo.git("rev-parse", "main"), repo.read("README.md"), repo.git("status", "--porcelain")],
    [main, "Mine.\n", ""],
  );
  repo.write(phaseFiles([plan("later")], 2));
  assert.deepEqual(repo.ok("approve", "2", "--yes").scaffolded, commands);
});

test("a scaffold passes on its build although its test runner finds no tests yet", () => {
  const repo = approved([plan("a", { commands: { test: "echo 'No test files found, exiting with code 1'; exit 1" } })]);
  assert.equal(repo.run().action, "done");
  assert.equal(repo.ok("verify", "1").verdict, "PASS");
});

test("a scaffold whose own commands are red does not land", () => {
  const repo = approved([plan("a", { commands: { lint: "false" } })]);
  assert.equal(repo.run().plan, "1-01");
});

const TESTS_FIRST = [
  plan("tests", { expect_fail: ["has b"], verify: "node --test x.test.js" }),
  plan("b", { depends_on: [1] }),
];
const HAS_B = nodeTest("has b", 'assert.equal(fs.readFileSync("b.txt", "utf8"), "right")');

test("a tests-first plan fails if its tests pass already, or if others fail", () => {
  const judged = (text) => approved(TESTS_FIRST).work({ "1-01": { "x.test.js": text } })[0].reason;
  assert.match(judged(nodeTest("has b", "")), /were to fail.*has b/);
  assert.match(judged(HAS_B + nodeTest("another", "assert.fail()")), /1 failure: another/);
  assert.equal(planned([TESTS_FIRST[0]]).mf("check", "1").findings[0].code, "never_green");
});

test("tests that stay red never land, and the plan that was to turn them green is named", () => {
  const repo = approved(TESTS_FIRST);
  repo.work({ "1-01": { "x.test.js": HAS_B } });
  repo.work({ "1-02": { "b.txt": "wrong" } });
  assert.deepEqual([repo.execute().plan, repo.has("x.test.js")], ["1-02", false]);
  repo.resolve("debug");
  assert.equal(repo.run("printf right > b.txt").action, "done");
});

test("when the plan that was to turn them green is skipped, the tests stay aside", () => {
  const repo = approved(TESTS_FIRST);
  repo.work({ "1-01": { "x.test.js": HAS_B } });
  repo.work({ "1-02": {} });
  repo.resolve("skip");
  assert.deepEqual([repo.execute().kind, repo.has("x.test.js"), repo.has(planPath(1))], ["skipped", false, true]);
});
