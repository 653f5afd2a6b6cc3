import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { cpSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { approved, emptyFolder, PACKAGE, plan, repoWith } from "./support/repo";

const INSTALLED = ".mindforge/bin/mindforge.cjs";
const SETTINGS = ".claude/settings.json";

const contents = (repo) =>
  Object.fromEntries(
    readdirSync(repo.dir, { recursive: true })
      .filter((path) => !/^\.git(\/|$)/.test(path))
      .map((path) => [
        path,
        statSync(join(repo.dir, path)).isFile() && createHash("sha1").update(repo.read(path)).digest("hex"),
      ]),
  );

/** A later release: the same package with one more line in each command, and one command fewer. */
function nextRelease(repo) {
  const release = repo.at("../release");
  cpSync(join(PACKAGE, "dist"), release.dir, { recursive: true });
  for (const name of ["next", "status"])
    release.write({ [`pack/commands/${name}.md`]: `${release.read(`pack/commands/${name}.md`)}New.\n` });
  release.remove("pack/commands/help.md");
  return (...args) => JSON.parse(repo.exec("node", [join(release.dir, "bin/mindforge.cjs"), ...args, "--json"]).stdout);
}

test("a dry run changes nothing, and neither does a second install", () => {
  const repo = repoWith();
  const before = contents(repo);
  const { changes } = repo.ok("install", "--dry-run");
  assert.deepEqual(contents(repo), before);
  assert.deepEqual(repo.ok("install").changes, changes);
  repo.ok("init");
  const installed = contents(repo);
  assert.deepEqual(repo.ok("install").changes, []);
  assert.equal(JSON.parse(repo.exec("node", [INSTALLED, "update", "--json"]).stdout).changes.length, 0);
  repo.ok("init");
  repo.ok("uninstall", "--dry-run");
  assert.deepEqual(contents(repo), installed);
  assert.ok(repo.ok("doctor").ok);
});

const THEIR_SETTINGS = {
  "one line": '{"permissions":{"allow":["Bash(ls)","Bash(mindforge *)"]},"hooks":{"Stop":[]}}',
  "tabs, CRLF and a BOM": '\uFEFF{\r\n\t"model": "opus"\r\n}\r\n',
  "comments and hooks": `{
  // Ours
  "permissions": {
    "allow": [
      "Bash(ls)" // safe
    ],
  },
  "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "./mine.sh" }] }] } /* end */
}
`,
};
for (const [style, settings] of Object.entries(THEIR_SETTINGS)) {
  test(`uninstall gives back settings with ${style} byte for byte`, () => {
    const repo = repoWith({
      [SETTINGS]: settings,
      "CLAUDE.md": "Mine, with no last newline",
      ".prettierignore": "dist\n",
    });
    const before = contents(repo);
    repo.ok("install");
    repo.ok("init");
    assert.ok(repo.ok("doctor").ok);
    for (const kept of settings.match(/\/\/.*|mine\.sh|"opus"|Bash\(ls\)/g))
      assert.ok(repo.read(SETTINGS).includes(kept), kept);
    repo.ok("uninstall");
    for (const theirs of [".planning", ".mindforge/config.yml"]) repo.remove(theirs);
    assert.equal(repo.read(SETTINGS), settings);
    assert.deepEqual(contents(repo), { ...before, ".mindforge": false });
  });
}

test("settings that are cut short are refused by line, and nothing is written", () => {
  const repo = repoWith({ [SETTINGS]: '{\n  "permissions": {\n    "allow": [' });
  const before = contents(repo);
  const { exit, file, line } = repo.mf("install");
  assert.deepEqual([exit, file, line, contents(repo)], [1, SETTINGS, 3, before]);
});

test("an update keeps a file that the user added and one that they edited, and reports the edit", () => {
  const repo = repoWith();
  repo.ok("install");
  const command = (name) => `.claude/commands/mindforge/${name}.md`;
  repo.write({ [command("mine")]: "Mine.", [command("next")]: "Edited.", ".mindforge/personas/qa.md": "Mine." });
  const release = nextRelease(repo);
  assert.deepEqual(release("update").kept, [command("next")]);
  assert.deepEqual(
    [repo.read(command("mine")), repo.read(command("next")), repo.has(command("help"))],
    ["Mine.", "Edited.", false],
  );
  assert.match(repo.read(command("status")), /New\.\n$/);
  assert.deepEqual(release("uninstall").kept, [command("next")]);
  assert.deepEqual(
    Object.entries(contents(repo))
      .flatMap(([path, isFile]) => (isFile ? path : []))
      .sort(),
    [command("mine"), command("next"), ".mindforge/personas/qa.md", "README.md"],
  );
});

test("uninstall removes its worktrees, and keeps the plans and the work in them", () => {
  const repo = approved([plan("a")]);
  repo.ok("install");
  repo.at(repo.execute().plans[0].dir).write({ "a.txt": "unsaved" });
  repo.ok("uninstall");
  assert.equal(repo.git("worktree", "list").split("\n").length, 1);
  assert.equal(
    repo.git("show", `${repo.git("for-each-ref", "--format=%(refname)", "refs/mindforge")}:a.txt`),
    "unsaved",
  );
  assert.ok(repo.has(".planning/phases/1/PLAN-1-01.md"));
});

test("a manifest cannot make uninstall delete a file that is not ours", () => {
  const repo = repoWith();
  repo.ok("install");
  const manifest = JSON.parse(repo.read(".mindforge/manifest.json"));
  manifest.files["README.md"] = createHash("sha256").update(repo.read("README.md")).digest("hex").slice(0, 16);
  repo.write({ ".mindforge/manifest.json": JSON.stringify(manifest) });
  repo.ok("uninstall");
  assert.ok(repo.has("README.md"));
});

test("doctor names a missing bundle, lost hooks and a broken config", () => {
  const repo = repoWith();
  assert.equal(repo.mf("doctor").exit, 1);
  repo.ok("install");
  repo.remove(".mindforge/bin/hook.cjs");
  repo.write({ [SETTINGS]: "{}", ".mindforge/config.yml": "profile: best" });
  const failures = repo.mf("doctor").checks.filter(({ level }) => level === "FAIL");
  assert.match(failures.map(({ message }) => message).join("\n"), /hook\.cjs[\s\S]*settings\.json[\s\S]*config\.yml:1/);
});

test("in an empty folder, init offers git init and a first commit, and makes them when told to", () => {
  const place = emptyFolder();
  place.ok("install");
  assert.deepEqual([place.ok("init").needsCommit, place.has(".git")], [true, false]);
  place.ok("init", "--yes");
  assert.equal(place.git("status", "--porcelain"), "");
  assert.equal(place.git("rev-list", "--count", "HEAD"), "1");
});

const PROJECTS = {
  npm: [
    {
      "package.json": '{"scripts":{"test":"vitest","lint":"eslint ."},"devDependencies":{"typescript":"5"}}',
      "package-lock.json": "{}",
      "tsconfig.json": "{}",
    },
    {
      setup: "npm ci",
      lock: "npm install --package-lock-only",
      test: "npm test",
      lint: "npm run lint",
      typecheck: "npx tsc --noEmit",
    },
  ],
  pnpm: [
    {
      "package.json": '\uFEFF{"scripts":{"test":"echo \\"Error: no test specified\\"","type-check":"tsc"}}',
      "pnpm-lock.yaml": "",
    },
    {
      setup: "pnpm install --frozen-lockfile",
      lock: "pnpm install --lockfile-only --no-frozen-lockfile",
      typecheck: "pnpm run type-check",
    },
  ],
  uv: [
    { "pyproject.toml": '[project]\n[dependency-groups]\ndev = ["pytest", "ruff", "mypy"]', "uv.lock": "" },
    {
      setup: "uv sync --locked",
      lock: "uv lock",
      test: "uv run python -m pytest",
      lint: "uv run ruff check .",
      typecheck: "uv run mypy .",
    },
  ],
  pip: [
    { "requirements.txt": "flask", "tests/test_app.py": "import unittest" },
    {
      setup: "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt",
      test: ".venv/bin/python -m unittest discover -s tests",
    },
  ],
  Go: [
    { "go.mod": "module x" },
    {
      setup: "go mod download",
      lock: "go mod tidy",
      test: "go test ./...",
      lint: "go vet ./...",
      typecheck: "go build ./...",
    },
  ],
  Rust: [
    { "Cargo.toml": "[package]" },
    {
      setup: "cargo fetch",
      lock: "cargo update --workspace",
      test: "cargo test --workspace --no-fail-fast",
      lint: "cargo clippy --workspace",
      typecheck: "cargo check --workspace",
    },
  ],
};
for (const [kind, [files, commands]] of Object.entries(PROJECTS)) {
  test(`init detects the commands of a ${kind} project`, () => {
    const repo = repoWith({ ...files, ".mindforge/config.yml": "# Mine\nmax_parallel: 2\n" });
    assert.deepEqual(repo.ok("init").commands, commands);
    assert.deepEqual(repo.ok("init").commands, commands, "as read back from the file");
    assert.match(repo.read(".mindforge/config.yml"), /^# Mine\nmax_parallel: 2\n/);
  });
}

test("the packed tarball installs into a repo that is no Node project, and leaves no node_modules", () => {
  const repo = repoWith({ "main.py": "" });
  const source = repo.at("../source");
  cpSync(join(PACKAGE, "dist"), join(source.dir, "dist"), { recursive: true });
  // Without its scripts, so that packing does not rebuild dist/ under the other tests.
  source.write({
    "package.json": JSON.stringify({ ...JSON.parse(repo.at(PACKAGE).read("package.json")), scripts: {} }),
  });
  const tarball = join(source.dir, source.exec("npm", ["pack", "--silent"]).stdout.trim());
  const { status, stderr } = repo.exec("npx", ["--offline", "--yes", "--package", tarball, "mindforge", "install"]);
  assert.equal(status, 0, stderr);
  assert.deepEqual(readdirSync(repo.dir).sort(), [".claude", ".git", ".mindforge", "README.md", "main.py"]);
  assert.equal(repo.exec(".mindforge/bin/mindforge", ["doctor"]).status, 0);
});

for (const runner of ["tsx", "ts-node"]) {
  test(`install.ts runs under ${runner}`, () => {
    const repo = repoWith();
    const { status, stderr } = repo.exec(join(PACKAGE, "node_modules/.bin", runner), [
      join(PACKAGE, "install.ts"),
      repo.dir,
    ]);
    assert.equal(status, 0, stderr);
    assert.ok(repo.has(INSTALLED));
  });
}

test("the README's demo catches the false claim, and ends verified", () => {
  const place = emptyFolder();
  const { status, stdout } = place.exec("node", [join(PACKAGE, "examples/demo.mjs")], { env: { TMPDIR: place.dir } });
  assert.equal(status, 0, stdout);
  assert.match(stdout, /1-03 failed[\s\S]*1-03 passed[\s\S]*PASS: phase 1, measured[\s\S]*\n7\n/);
});
