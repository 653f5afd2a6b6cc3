// `mindforge install`, from a clone: `npx tsx install.ts [dir] [--dry-run]`, after `npm ci` has built the bundles.
process.argv.splice(2, 0, "install");
require("./dist/bin/mindforge.cjs");
