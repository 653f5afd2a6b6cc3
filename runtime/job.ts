import { loadRuntime } from "./bundles";

loadRuntime("job").performJob(process.argv[2] ?? "");
