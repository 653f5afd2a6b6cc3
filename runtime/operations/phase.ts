import { commandAgent } from "../agents/agent";
import { claudeAgent } from "../agents/claude";
import { run } from "../agents/run";
import { protocol } from "../briefs/protocol";
import { writeReviewerBrief } from "../briefs/reviewer";
import { excerpt } from "../gates/evidence";
import { showAnswer, showAsk } from "../phases/answers";
import { readApproval } from "../phases/approval";
import { approve, branchToOffer, propose, showApproval } from "../phases/approve";
import { OPTIONS } from "../phases/asks";
import { execute } from "../phases/execute";
import { finish, planIdFrom } from "../phases/finish";
import { caller } from "../phases/leases";
import { preview } from "../phases/preview";
import { type Choice, resolve, subjectOfChoice } from "../phases/resolve";
import { survey } from "../phases/situation";
import { editedFiles, reportPath, verify } from "../phases/verify";
import { planId } from "../plans/ids";
import { modelFor } from "../project/config";
import { readState } from "../project/history";
import { needRepository } from "../project/locate";
import { overview } from "../project/overview";
import { findPhase, phaseIdFrom } from "../project/planning";
import { misuse } from "../state/problem";
import { bullets, clipped, count, listed, oneLine, paragraphs } from "../state/words";
import { type Input, needAgreement, operation, secondsFrom, YES } from "./operation";

const phaseOf = ({ project, args }: Input) => findPhase(needRepository(project), args[0] ?? "");
const phaseId = ({ args }: Input) => phaseIdFrom(args[0] ?? "");
const planIn = (input: Input, word: string) =>
  /^\d+[a-z]?$/i.test(word) ? planId(phaseId(input), word) : planIdFrom(word);
const namedPlans = (input: Input) =>
  input.args.length > 1
    ? input.args
        .slice(1)
        .flatMap((arg) => arg.split(","))
        .map((word) => planIn(input, word))
    : undefined;

function approvalText(input: Input, room: number): string {
  const phase = phaseOf(input);
  const approval = propose(input.project, phase);
  return showApproval(
    phase,
    { ...approval, branch: String(input.flags.branch ?? approval.branch) },
    { room, earlier: readApproval(input.project, phase.id) },
  );
}

function choiceOf(input: Input): Choice {
  const { plan, note } = input.flags;
  const option = OPTIONS.find((each) => each === input.args[1]);
  if (!option) throw misuse(`"${input.args[1]}" is not an option.`, `The options are ${OPTIONS.join(", ")}.`);
  return { option, plan: plan ? planIn(input, String(plan)) : undefined, note: note ? String(note) : undefined };
}

export const PHASE = [
  operation({
    name: "approve",
    args: "<phase>",
    summary: "Let the runtime run a phase's commands, and pin them.",
    flags: { ...YES, branch: { value: "name", help: "Create this branch first, and have the phase land on it." } },
    person: approvalText,
    changesState: true,
    async run(call) {
      const phase = phaseOf(call);
      const offer =
        call.flags.branch || readApproval(call.project, phase.id) ? undefined : branchToOffer(call.project, phase.id);
      if (offer && !call.flags.yes)
        call.say(`This is the default branch. To give the phase its own, add: --branch ${offer}`);
      await needAgreement(call);
      const { approval, earlier, uncommitted } = await approve(
        call.project,
        phase,
        call.flags.branch ? String(call.flags.branch) : undefined,
      );
      return { phase: phase.id, ...approval, uncommitted, offer, summary: showApproval(phase, approval, { earlier }) };
    },
    text: ({ uncommitted, summary, offer, phase }) =>
      paragraphs(
        `Approved. ${summary}`,
        offer &&
          `This is the default branch. To give the phase its own instead: mindforge approve ${phase} --branch ${offer} --yes`,
        uncommitted.length &&
          `Plans start from your last commit, so they will lack your uncommitted changes to: ${listed(uncommitted)}.`,
        "Next: /mindforge:next",
      ),
  }),
  operation({
    name: "execute",
    args: "<phase> [plan...]",
    summary: "Land what is ready, start what can start, and say what comes next.",
    flags: { wait: { value: "seconds", help: "How long to wait for running checks before answering wait (15)." } },
    changesState: true,
    run: (call) =>
      execute(call.project, phaseOf(call).id, { holder: caller(), only: namedPlans(call) }, secondsFrom(call, 15)),
    text: (answer, input) =>
      showAnswer(
        input.project,
        phaseId(input),
        answer,
        `mindforge execute ${[phaseId(input), ...(namedPlans(input) ?? [])].join(" ")} --wait 100`,
      ),
    failed: ({ action }) => action === "ask",
  }),
  operation({
    name: "finish",
    args: "<plan>",
    summary: "Commit what is left of a plan's work, and run its gates.",
    changesState: true,
    run: ({ project, args: [plan = ""] }) => finish(needRepository(project), planIdFrom(plan)),
    text: ({ plan, status, waiting, reason, failure }, { project }) =>
      paragraphs(`${plan} ${waiting ? "waits" : status}. ${reason}`, failure && excerpt(project, failure)),
    failed: ({ status }) => status === "failed",
  }),
  operation({
    name: "resolve",
    args: "<phase> <option>",
    summary: "Answer what execute asked.",
    flags: {
      ...YES,
      plan: { value: "id", help: "The plan it applies to, if not the one asked about." },
      note: { value: "text", help: "A reason, or a hint for the next worker." },
    },
    person(input, room) {
      const choice = choiceOf(input);
      const { ask, plan } = subjectOfChoice(survey(input.project, phaseOf(input)), choice);
      if (choice.option === "approve") return approvalText(input, room);
      const meaning = protocol("wave-executor", ask?.kind ?? "unasked", {
        phase: phaseId(input),
        dir: ask?.dir ?? "its worktree",
      })
        .split("\n")
        .find((line) => line.startsWith(`- \`${choice.option}\``));
      const why = (ask?.reason.split("\n") ?? []).slice(0, room - 1).map((line) => clipped(oneLine(line), 600));
      return [
        `${plan ? `Plan ${plan.id}` : `Phase ${phaseId(input)}`}, ${meaning?.slice(2) ?? choice.option}`,
        ...why,
      ].join("\n");
    },
    changesState: true,
    async run(call) {
      const choice = choiceOf(call);
      await needAgreement(call);
      return { phase: phaseId(call), option: choice.option, plan: await resolve(call.project, phaseOf(call), choice) };
    },
    text: ({ phase, option, plan }) =>
      option === "abort" || option === "revert"
        ? `Phase ${phase} is stopped. Unlanded work is kept on the mindforge/${phase}-* branches and under refs/mindforge/kept/.\nNext, when you want to go on: /mindforge:next`
        : `Recorded: ${option}${plan ? ` ${plan}` : ""}.\nNext: mindforge execute ${phase} --wait 100`,
  }),
  operation({
    name: "preview",
    args: "[phase]",
    summary: "Serve the merge that waits for a person, and print its address.",
    run(call) {
      const waiting = Object.entries(readState(needRepository(call.project)).phases).find(
        ([, { stop }]) => stop?.kind === "review",
      );
      return preview(
        call.project,
        findPhase(call.project, call.args[0] ?? waiting?.[0] ?? overview(call.project).next.phase ?? "1"),
      );
    },
    text: ({ url, dir }) => `${url}\nIt serves ${dir} until you land the merge or send it back.`,
  }),
  operation({
    name: "verify",
    args: "<phase>",
    summary: "Run a landed phase's checks again, and trace each requirement to them.",
    flags: { wait: { value: "seconds", help: "How long to wait before answering RUNNING (no limit)." } },
    changesState: true,
    async run(call) {
      const { project } = call;
      const phase = phaseOf(call);
      const { verdict, gaps, failure, commit } = await verify(project, phase.id, secondsFrom(call, Infinity));
      const brief = commit && verdict !== "FAIL" ? writeReviewerBrief(survey(project, phase)) : undefined;
      const measured = commit
        ? { commit, report: reportPath(project, phase), uncommitted: editedFiles(project) }
        : undefined;
      return { verdict, phase: phase.id, gaps, failure, ...measured, brief };
    },
    text: ({ verdict, phase, gaps, failure, commit, report, uncommitted, brief = "" }, { project }) =>
      paragraphs(
        `${verdict}: phase ${phase}${commit ? `, measured on ${commit.slice(0, 7)}. The evidence is in ${report}` : ""}.`,
        bullets(gaps.slice(0, 20)) + (gaps.length > 20 ? `\nand ${count(gaps.length - 20, "more gap")}` : ""),
        failure && excerpt(project, failure),
        uncommitted?.length && `Your uncommitted edits were not part of it: ${listed(uncommitted)}.`,
        protocol("verification-pipeline", brief ? "Holds" : verdict, {
          phase,
          brief,
          model: modelFor(project, "review") ?? "none",
        }),
      ),
    failed: ({ verdict }) => verdict === "FAIL" || verdict === "RUNNING",
  }),
  operation({
    name: "run",
    args: "<phase> [plan...]",
    summary: "Execute a phase with headless agents. Approves it if it never was.",
    flags: {
      ...YES,
      "agent-command": {
        value: "command",
        help: "The agent: a shell command that gets the brief on stdin. Default: headless Claude Code.",
      },
    },
    person(input, room) {
      const agent = clipped(
        oneLine(String(input.flags["agent-command"] ?? "headless Claude Code, with no limit on cost")),
        600,
      );
      const approved = readApproval(input.project, phaseOf(input).id);
      return `Run phase ${phaseId(input)} unattended and unconfined, with: ${agent}${approved ? "" : `\n${approvalText(input, room - 2)}`}`;
    },
    changesState: true,
    async run(call) {
      const { project, flags } = call;
      const phase = phaseOf(call);
      await needAgreement(call);
      const agent = flags["agent-command"]
        ? commandAgent(String(flags["agent-command"]))
        : claudeAgent(modelFor(project, "execute"));
      if (!readApproval(project, phase.id)) call.say(showApproval(phase, (await approve(project, phase)).approval));
      return run(project, phase.id, agent, namedPlans(call), call.say);
    },
    text: (answer, input) =>
      answer.action === "ask"
        ? showAsk(input.project, phaseId(input), answer)
        : showAnswer(input.project, phaseId(input), answer, ""),
    failed: ({ action }) => action === "ask",
  }),
];
