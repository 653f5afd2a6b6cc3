// What runtime.cjs offers to the small files that start it.
export { onHostEvent } from "./host/events";
export { commandLine } from "./operations/command-line";
export { performJob } from "./phases/perform-job";
