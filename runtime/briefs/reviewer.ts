import type { Scene } from "../phases/situation";
import { reportPath } from "../phases/verify";
import { bullets, listed, paragraphs } from "../state/words";
import { persona } from "./personas";
import { protocol } from "./protocol";
import { decisionFiles, documents, section, writeBrief } from "./sources";

export function writeReviewerBrief({ project, phase, plans }: Scene): string {
  const rows = plans.map(({ file, files, record: { work } }) => {
    const undeclared = work?.undeclared.length ? ` (undeclared: ${listed(work.undeclared)})` : "";
    return `${file} changed ${listed(work?.changed ?? files, 30)}${undeclared}`;
  });
  const text = paragraphs(
    `# Review phase ${phase.id}`,
    protocol("context-injector", "Reviewer", { root: project.root }),
    section("Your role", persona(project, "qa")),
    section("The work", bullets(rows)),
    section(
      "Decisions and evidence",
      documents(project, [...decisionFiles(project, phase), reportPath(project, phase)]),
    ),
  );
  return writeBrief(project, `review-${phase.id}`, text);
}
