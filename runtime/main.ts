// What runtime.cjs offers to the small files that start it.
export { onHostEvent } from "./host/events";
export { job } from "./job";
export { commandLine } from "./operations/command-line";
