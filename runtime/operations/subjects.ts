import { planIdFrom } from "../phases/finish";
import { planId } from "../plans/ids";
import { needRepository } from "../project/locate";
import { findPhase, phaseIdFrom } from "../project/planning";
import type { Input } from "./operation";

// The phase and the plans that a call's arguments name.

export const phaseOf = ({ project, args }: Input) => findPhase(needRepository(project), args[0] ?? "");
export const phaseId = ({ args }: Input) => phaseIdFrom(args[0] ?? "");
export const planIn = (input: Input, word: string) =>
  /^\d+[a-z]?$/i.test(word) ? planId(phaseId(input), word) : planIdFrom(word);
export const namedPlans = (input: Input) =>
  input.args.length > 1
    ? input.args
        .slice(1)
        .flatMap((arg) => arg.split(","))
        .map((word) => planIn(input, word))
    : undefined;
