import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import Ajv from "ajv";
import standalone from "ajv/dist/standalone";
import { compile } from "json-schema-to-typescript";

/** YAML is read as strings, so that `01` and `1.10` survive; these validators convert what the schema asks for. */
const FROM_YAML = ["config", "plan", "persona"];

/** Writes a type and a validator for each schema. */
export async function generate(out: string) {
  rmSync(out, { recursive: true, force: true });
  mkdirSync(`${out}/validate`, { recursive: true });
  for (const name of readdirSync("schemas").map((file) => basename(file, ".json"))) {
    const schema = JSON.parse(readFileSync(`schemas/${name}.json`, "utf8"));
    const coerceTypes = FROM_YAML.includes(name) && "array";
    const ajv = new Ajv({ code: { source: true, esm: true }, allowUnionTypes: true, inlineRefs: false, coerceTypes });
    writeFileSync(`${out}/validate/${name}.js`, standalone(ajv, ajv.compile(schema)));
    writeFileSync(
      `${out}/validate/${name}.d.ts`,
      `export const validate: import("ajv").ValidateFunction<import("../${name}").${schema.title}>;\n`,
    );
    writeFileSync(`${out}/${name}.ts`, await compile(schema, name, { additionalProperties: false, format: false }));
  }
}
