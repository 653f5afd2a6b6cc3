#!/usr/bin/env node
const { commandLine }: typeof import("./main") = require(`${__dirname}/runtime.cjs`);

commandLine(process.argv.slice(2)).then(({ stdout, stderr, exit }) => {
  if (stderr) console.error(stderr);
  // Leaving at once also ends any agent that `run` has given up on.
  process.stdout.on("error", () => {}).write(stdout ? `${stdout}\n` : "", () => process.exit(exit));
});

export {};
