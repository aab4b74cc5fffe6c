import type { Coverage } from '../issues/coverage.js';
import type { FixOutcome } from '../issues/fix.js';
import { isInForce } from '../issues/quarantine.js';
import { STAGE_NAMES, STAGES, type Stage } from '../issues/stage.js';
import { citePull, issueReference } from '../issues/text/citations.js';
import { cut } from '../issues/text/inert.js';
import type { TextOptions } from '../issues/text/options.js';
import type { BriefJudgement } from '../model/judgement.js';
import { count } from '../model/phrases.js';
import type { FlakeQuarantine } from '../model/quarantine.js';
import { DAY, type Instant } from '../model/time.js';
import type { AdviceDocument, FlakeNote, Text } from './document.js';
import { commitOf, flakeLink, joined, listing, text, verdictBadge } from './document.js';
import { printMarkdown } from './markdown.js';
import { workOn } from './work.js';

const WEEK = 7 * DAY;
const MAX_NAME_LENGTH = 200;
const ROWS_A_STAGE = 64;
/** Leaves people a third of what GitHub allows in a body. */
export const MAX_BOARD_LENGTH = 44_000;

export type BoardFlake = FlakeNote &
  Pick<BriefJudgement, 'firstSeen' | 'lastSeen' | 'progress'> & {
    repo: string;
    stage: Stage;
    coverage: Pick<Coverage, 'wants'>;
    fix: FixOutcome | null;
    quarantine: FlakeQuarantine | null;
    company: { lead: object | null; followers: number };
  };

/** The board is written to the tracker, so it lists only what has an issue there or deserves one. */
function isOnBoard(flake: BoardFlake, now: Instant): boolean {
  const { issue, stage, fix, progress, lastSeen, coverage, company } = flake;
  if (company.lead) return false;
  if (!issue || coverage.wants) return coverage.wants !== null;
  if (issue.closedAs === 'not-planned' || issue.closedAs === 'duplicate') return false;
  if (stage === 'done') return now - (fix?.heldAt ?? progress.goneAt ?? issue.closedAt ?? lastSeen) < WEEK;
  // One that people closed with no fix is off their list, until it is back.
  return issue.state === 'open' || (stage === 'awaiting-proof' && fix !== null);
}

function describeEnding({ repo, stage, fix }: BoardFlake): Text {
  const merged = fix && (fix.pull === null ? commitOf(repo, fix.commit) : citePull(repo, fix.pull));
  if (stage === 'done')
    return fix?.state === 'held' ? text`fixed by ${merged}, which has held` : 'it has stopped failing';
  if (fix?.state === 'failed') return text`back after ${merged}`;
  if (fix) return text`fix merged in ${merged}${fix.state === 'needs-backport' && ', which needs a backport'}`;
  return stage === 'awaiting-proof' && 'it has not failed lately';
}

/** It holds no figure, so it changes only when something happens to a flake. */
function boardDocument(flakes: BoardFlake[], rows: number, options: TextOptions, title?: string): AdviceDocument {
  const columns: Record<string, (flake: BoardFlake) => Text> = {
    Flake: ({ id, title, issue }) =>
      joined(' ', [issue && issueReference(issue, options), flakeLink({ id, title: cut(title, MAX_NAME_LENGTH) })]),
    Verdict: (flake) => flake.stage !== 'done' && flake.stage !== 'awaiting-proof' && verdictBadge(flake),
    Issue: ({ issue }) => !issue && 'not filed yet',
    Company: ({ company: { followers } }) => followers > 0 && `with ${count(followers, 'other')}`,
    Quarantine: ({ quarantine }) => isInForce(quarantine) && 'quarantined',
    Ending: describeEnding,
    Work: workOn,
  };
  const live = flakes.filter(({ stage }) => stage !== 'done').length;
  return {
    ...(title && { title }),
    summary: live === 0 ? 'No flake is live.' : `${count(live, 'live flake')}.`,
    tone: 'plain',
    blocks: STAGES.map((stage) => {
      const there = flakes.filter((flake) => flake.stage === stage);
      const heading = stage === 'done' ? 'Done this week' : STAGE_NAMES[stage];
      return listing({ id: stage, title: heading, total: there.length }, there.slice(0, rows), columns);
    }),
  };
}

/** One repo's flakes by stage: breakages first, then by issue. With `title`, it is one list of several. */
export function renderBoard(
  flakes: readonly BoardFlake[],
  { now, room, title }: { now: Instant; room: number; title?: string | undefined },
  options: TextOptions,
): string {
  const place = ({ issue }: BoardFlake): number => issue?.number ?? Number.MAX_SAFE_INTEGER;
  const listed = flakes
    .filter((flake) => isOnBoard(flake, now))
    .sort(
      (a, b) =>
        Number(b.verdict === 'broken') - Number(a.verdict === 'broken') ||
        place(a) - place(b) ||
        a.firstSeen - b.firstSeen ||
        a.id.localeCompare(b.id),
    );
  for (let rows = ROWS_A_STAGE; ; rows /= 2) {
    const markdown = printMarkdown(boardDocument(listed, rows, options, title), options);
    if (markdown.length <= room || rows === 1) return markdown;
  }
}
