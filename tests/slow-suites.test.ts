import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { approved, plan, planned, planPath } from "./support/repo";

const PYTHON = "/usr/bin/python3";
const PGHOST = process.env.MINDFORGE_TEST_PGHOST;
const skip =
  (!PGHOST || spawnSync(PYTHON, ["-c", "import pytest, psycopg2, venv"]).status !== 0) &&
  "needs PostgreSQL at MINDFORGE_TEST_PGHOST, and Python with pytest and psycopg2; .ci/run provides them";

const CONFTEST = `import os, pathlib, psycopg2, pytest

@pytest.fixture
def db():
    env = dict(line.split("=") for line in pathlib.Path(".env").read_text().split())
    connection = psycopg2.connect(host=env["PGHOST"], user="postgres", dbname="slot" + os.environ["MINDFORGE_SLOT"])
    yield connection.cursor()
    connection.close()
`;
const pythonTest = (name) =>
  `from shop import ${name}\n\ndef test_${name}(db):\n    db.execute(${name}.QUERY)\n    assert db.fetchone() == ("${name}",)\n`;

test("a Python monorepo with known failures, a .env and a database runs its full suite twice in three waves", {
  skip,
}, () => {
  const psql = `psql -q -h ${PGHOST} -U postgres -c`;
  const pytest = "python -m pytest -q --junitxml=report.xml";
  const commands = {
    // What `pip install -e packages/shop` leaves, without needing a package index.
    setup: `${PYTHON} -m venv --system-site-packages --without-pip .venv && echo "$PWD/packages/shop" > "$(echo .venv/lib/*/site-packages)/shop.pth"`,
    up: `${psql} "create database slot$MINDFORGE_SLOT"`,
    down: `${psql} "drop database slot$MINDFORGE_SLOT"`,
    test: `echo full >> ~/runs; ${pytest}`,
    test_fast: `echo fast >> ~/runs; ${pytest} -k 'not slow'`,
  };
  const feature = (name, depends_on = []) =>
    plan(name, {
      depends_on,
      files: [`packages/shop/shop/${name}.py`, `packages/shop/test_${name}.py`],
      verify: `python -m pytest -q packages/shop/test_${name}.py`,
    });
  const files = {
    ".gitignore": ".env\n.venv\n.pytest_cache\n__pycache__\n",
    "pytest.ini": "[pytest]\naddopts = --import-mode=importlib\n",
    "conftest.py": CONFTEST,
    "packages/shop/shop/__init__.py": "",
    "packages/old/test_old.py":
      "import importlib.util\n\ndef test_broken():\n    assert False\n\ndef test_slow_needs_tax():\n    assert importlib.util.find_spec('shop.tax')\n",
  };
  const repo = planned([feature("cart"), feature("price"), feature("tax", [1, 2]), feature("bill", [3])], {
    files,
    config: { commands, junit: "report.xml" },
  });
  repo.write({ ".env": `PGHOST=${PGHOST}\n` });
  // The user works with their own environment active, which points at their checkout.
  assert.equal(repo.exec("bash", ["-c", commands.setup]).status, 0);
  Object.assign(repo.env, {
    VIRTUAL_ENV: `${repo.dir}/.venv`,
    PATH: `${repo.dir}/.venv/bin:${repo.env.PATH}`,
    PYTHONPATH: `${repo.dir}/packages/shop`,
  });
  assert.deepEqual(repo.ok("init").envFiles, [".env"]);
  assert.deepEqual(repo.ok("init", "--include-env").envFiles, []);
  repo.ok("approve", "1", "--yes");

  assert.equal(repo.execute().kind, "baseline");
  repo.resolve("accept");
  assert.deepEqual(repo.ok("status").acceptedFailures, [
    "packages.old.test_old › test_broken",
    "packages.old.test_old › test_slow_needs_tax",
  ]);
  const before = repo.head();
  const work = (name) => ({
    [`packages/shop/shop/${name}.py`]: `QUERY = "select '${name}'::text"\n`,
    [`packages/shop/test_${name}.py`]: pythonTest(name),
  });
  const results = [
    ...repo.work({ "1-01": work("cart"), "1-02": work("price") }),
    ...repo.work({ "1-03": work("tax") }),
    ...repo.work({ "1-04": work("bill") }),
  ];
  assert.deepEqual(
    results.map(({ status }) => status),
    Array(4).fill("passed"),
  );
  assert.equal(repo.head(), before);
  assert.equal(repo.execute().action, "done");
  assert.equal(repo.ok("verify", "1").verdict, "PASS");
  assert.equal(repo.read("../home/runs"), "full\nfast\nfast\nfull\n");
  assert.deepEqual(repo.ok("status").acceptedFailures, ["packages.old.test_old › test_broken"]);
});

const CHAIN = [plan("a"), plan("b", { depends_on: [1] }), plan("c", { depends_on: [2] })];

test("what only the full suite catches is traced to a gathered plan, and nothing lands until it is mended", () => {
  const repo = approved(CHAIN, { config: { commands: { test: "! grep -qs 1-02 b.txt", test_fast: "true" } } });
  assert.deepEqual([repo.run().plan, repo.has("a.txt")], ["1-02", false]);
  repo.resolve("debug");
  assert.equal(repo.run("echo mended > b.txt").action, "done");
  assert.deepEqual([repo.read("b.txt"), repo.has("c.txt")], ["mended\n", true]);
});

test("a gathered plan that is skipped does not land inside the plans built on it", () => {
  const plans = [plan("a"), plan("b"), plan("c", { depends_on: [2] })];
  const repo = approved(plans, { config: { commands: { test: "test ! -f a.txt", test_fast: "true" } } });
  assert.equal(repo.run().plan, "1-01");
  repo.resolve("debug");
  repo.run("rm a.txt");
  repo.resolve("skip");
  assert.deepEqual(repo.run().open, ["1-01 (skipped)"]);
  assert.deepEqual(["a.txt", "b.txt", "c.txt"].map(repo.has), [false, true, true]);
});

test("a commit, and a rewrite of the branch, between gathered waves are both honoured", () => {
  const repo = approved(CHAIN, { config: { commands: { test: "true", test_fast: "true" } } });
  repo.commit({ "regret.txt": "" });
  repo.work({ "1-01": { "a.txt": "" } });
  repo.work({ "1-02": { "b.txt": "" } });
  repo.git("reset", "-q", "--hard", "HEAD~");
  repo.commit({ "mine.txt": "" });
  assert.equal(repo.run().action, "done");
  assert.equal(repo.git("ls-files", "*.txt"), "a.txt\nb.txt\nc.txt\nmine.txt");
});

test("a scope's commands run in its folder, and only when it, what it uses or a shared file has changed", () => {
  const test = 'basename "$PWD" >> ~/runs';
  const scopes = [
    { path: "api", uses: ["lib"], test },
    { path: "web", test },
    { path: "lib", test },
  ];
  const steps = ["web/x", "lib/x", "shared"].map((name, index) => plan(name, { depends_on: index ? [index] : [] }));
  const repo = approved(steps, { files: { "api/a": "", "web/a": "", "lib/a": "" }, config: { scopes } });
  assert.equal(repo.run().action, "done");
  assert.equal(
    repo.read("../home/runs").replaceAll("\n", " "),
    ["api web lib", "web", "api lib", "api web lib", ""].join(" "),
  );
});

test("checks that share a resource run one at a time, each with its own slot and port", () => {
  const verify = "mkdir ~/in-use; sleep 0.4; echo $MINDFORGE_SLOT $PORT >> ~/seen; rmdir ~/in-use";
  const repo = approved(["a", "b", "c"].map((name) => plan(name, { verify, resources: ["db"] })));
  assert.equal(repo.run().action, "done");
  const seen = repo
    .read("../home/seen")
    .split("\n")
    .slice(0, 3)
    .map((row) => row.split(" "));
  assert.deepEqual(
    [seen.map(([slot]) => slot).sort(), new Set(seen.map(([, port]) => Number(port))).size],
    [["1", "2", "3"], 3],
  );
});

test("a server that `up` leaves in the background lives until the checks end, and a failing `up` blames no plan", () => {
  const up = `test -f ~/ready; node -e 'require("http").createServer((_, to) => to.end()).listen(process.env.PORT, () => require("fs").writeFileSync(process.env.HOME + "/up", ""))' & until [ -f ~/up ]; do sleep 0.05; done`;
  const repo = approved([plan("a", { verify: `node -e 'fetch("http://localhost:" + process.env.PORT)'` })], {
    config: { commands: { up, down: "rm -f ~/up" } },
  });
  assert.match(repo.run().reason, /commands.up exited 1/);
  repo.write({ "../home/ready": "" });
  assert.equal(repo.execute().action, "done");
  assert.ok(!repo.has("../home/up") && repo.has(planPath(1)));
});
