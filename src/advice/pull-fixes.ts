import type { TextOptions } from '../issues/text/options.js';
import { repeatCommand } from '../issues/text/reproduce.js';
import type { Story } from '../issues/text/story.js';
import type { PullProgress } from '../judge/pull-progress.js';
import type { IssueLink } from '../model/issue.js';
import { count, times } from '../model/phrases.js';
import type { Rerun } from '../model/source.js';
import type { Block, Text } from './document.js';
import { historyLink, isFitToShow, joined, quote, text } from './document.js';

/** How a PR stands with the flake of an issue that it cites. */
export type PullFix = PullProgress & {
  issue: IssueLink;
  flakeId: string;
  /** What runs the jobs that count once more. */
  reruns: Rerun[];
  /** For a command that repeats its test. Null once its failures have been pruned. */
  story: Story | null;
};

const JOBS_NAMED = 3;

const cite = ({ issue: { repo, number, url } }: PullFix): Text => ({
  issue: { repo, number, url, title: null, assignees: [] },
});
const wantsRuns = ({ state }: PullFix): boolean => state === 'waiting' || state === 'not-run' || state === 'skipped';

/** One clause, for the answer's first line. */
export function summariseFix(fix: PullFix): Text {
  const { state, passes, missing } = fix;
  const ran = text`The test of ${cite(fix)} ran ${times(passes)} with no failure`;
  switch (state) {
    case 'failed':
      return text`The flake of ${cite(fix)} failed again here.`;
    case 'skipped':
      return text`The test of ${cite(fix)} is skipped here.`;
    case 'not-run':
      return text`The test of ${cite(fix)} has no pass here that counts.`;
    case 'waiting':
      return text`${ran}; ${missing} more would rule out luck.`;
    case 'unknown':
      return text`${ran}, but ${missing === null ? 'its rate is not known' : 'some runs have not been read'}.`;
    case 'proven':
      return text`${ran}, which rules out luck.`;
  }
}

function detailsOf(fix: PullFix): Text {
  const { state, passes, failures, needed, skippedBy, otherPasses, lastFailure, counting } = fix;
  const skipping = joined(', ', skippedBy.slice(0, JOBS_NAMED).map(quote));
  return joined(' ', [
    lastFailure &&
      text`It failed ${failures} of ${count(passes + failures, 'run')} of this commit, last in ${{ run: lastFailure }}, so this does not fix it yet.`,
    state !== 'failed' &&
      needed !== null &&
      `At its rate so far, it takes ${count(needed, 'pass')} of this commit, and it has ${passes}.`,
    skippedBy.length > 0 &&
      text`${skipping} ${skippedBy.length > 1 ? 'skip' : 'skips'} the spec, which proves nothing. Take the skip out; a job that asks for the quarantine list has to name its PR.`,
    otherPasses > 0 && `Its ${count(otherPasses, 'pass')} on jobs that it has never failed cannot show it gone.`,
    state === 'not-run' && counting.length === 0 && 'No job of this PR is known to run it where it fails.',
  ]);
}

/** A command that gives it the passes that it lacks. Null when more runs would not help. */
function repeatOf(fix: PullFix, options: TextOptions): string | null {
  const { story, missing } = fix;
  return wantsRuns(fix) && story && missing ? repeatCommand(story, options, missing) : null;
}

export const rerunsOf = (fix: PullFix): Rerun[] =>
  wantsRuns(fix) ? fix.reruns.filter(({ text }) => isFitToShow(text)).slice(0, JOBS_NAMED) : [];

export function describeFix(fix: PullFix, options: TextOptions): Block {
  const [reruns, repeat] = [rerunsOf(fix), repeatOf(fix, options)];
  const how = reruns.every(({ kind }) => kind === 'comment') ? 'comment' : 'run';
  return {
    id: `fix-${fix.issue.number}`,
    title: text`As a fix for ${cite(fix)}`,
    blocks: [
      { paragraph: joined(' ', [detailsOf(fix), text`${historyLink(fix.flakeId)}.`]) },
      reruns.length > 0 && { paragraph: `For one more run${reruns.length > 1 ? ' of each job' : ''}, ${how}:` },
      { commands: reruns.map(({ text }) => text) },
      repeat !== null && {
        paragraph: `To run it ${times(fix.missing ?? 0)} yourself, which is not counted here:`,
      },
      { commands: repeat === null ? [] : [repeat] },
    ],
  };
}
