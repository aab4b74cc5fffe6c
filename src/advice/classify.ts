import type { Attribution, Breakage, BriefJudgement } from '../model/judgement.js';
import { breakagesOn, isFailing } from '../model/judgement.js';
import { count, day } from '../model/phrases.js';
import type { RunRef } from '../model/run.js';
import type { Text } from './document.js';
import { joined, quote, text } from './document.js';

/**
 * What one failure is, the most urgent first.
 * - `new`: nothing shows that it fails without this change.
 * - `repeated`: a known flake, but it failed this head more often than its rate explains.
 * - `unknown`: it may be known or new, and what we have does not tell which.
 * - `broken`: it fails without this change too, and will again.
 * - `flaky`: a known flake, or a breakage that has ended. A rerun should pass.
 * - `ignored`: a rule of the configuration ignores it.
 */
export const STANDINGS = ['new', 'repeated', 'unknown', 'broken', 'flaky', 'ignored'] as const;
export type FailureStanding = (typeof STANDINGS)[number];

export type Classification = { standing: FailureStanding; why: Text };

/** A stored run tells where and when it failed, and judging has attributed it, or will. A file tells at most where. */
export type Origin =
  | { run: Pick<RunRef, 'job' | 'branch' | 'startedAt'>; attribution: Attribution | null }
  | { branch: string | null; mainBranch: string | null; job: string | null; hasMessage: boolean };

const NEW: Classification = { standing: 'new', why: 'Nothing shows that it fails without this change.' };
const FLAKY: Classification = { standing: 'flaky', why: 'It fails without this change too.' };
const unknown = (why: Text): Classification => ({ standing: 'unknown', why });

const branchOf = ({ firstBad: { branch } }: Breakage): Text => (branch === null ? 'its branch' : quote(branch));

const jobsOf = ({ jobs }: Breakage): Text =>
  joined(', ', [...jobs.slice(0, 3).map(quote), jobs.length > 3 && 'and others']);

function ofBreakage(breakage: Breakage): Classification {
  const where = text`on ${branchOf(breakage)} since ${day(breakage.since)}`;
  if (breakage.unreadRuns > 0)
    return unknown(
      text`It seems broken ${where}, but ${count(breakage.unreadRuns, 'run')} of that time may have passed unread.`,
    );
  if (breakage.isOngoing) return { standing: 'broken', why: text`It has failed every time ${where}.` };
  return { standing: 'flaky', why: text`It was broken on ${branchOf(breakage)} then, and that has ended.` };
}

function inRun(flake: BriefJudgement, { run, attribution }: Extract<Origin, { run: unknown }>): Classification {
  if (attribution === null) return unknown('It has not been judged yet.');
  if (attribution === 'own') {
    const why = 'A known flake, but its rate does not explain so many failures of one commit.';
    return flake.attributions.proven > 0 ? { standing: 'repeated', why } : NEW;
  }
  const here = breakagesOn(flake, run);
  const ongoing = here.find(({ isOngoing }) => isOngoing);
  if (attribution === 'breakage') {
    const breakage = ongoing ?? here.findLast(({ since }) => since <= run.startedAt);
    // One whose jobs or test went away never ended, so nothing says that a rerun will pass.
    return breakage && (breakage.isOngoing || breakage.endedAt !== null) ? ofBreakage(breakage) : NEW;
  }
  const isStillFlake =
    isFailing(flake.verdict) || flake.resolution?.kind === 'passes' || flake.resolution?.kind === 'quiet';
  if (attribution !== 'proven' && !(isStillFlake && flake.attributions.proven > 0)) return NEW;
  return ongoing ? ofBreakage(ongoing) : FLAKY;
}

function inFile(flake: BriefJudgement, origin: Exclude<Origin, { run: unknown }>): Classification {
  const { verdict, breakages, attributions, unwatchedSince } = flake;
  const { branch, mainBranch, job } = origin;
  if (!origin.hasMessage) return unknown('Its test has failed before, but a name alone does not tell in which way.');
  const here = breakages
    .filter(({ firstBad }) => (firstBad.branch ?? mainBranch) === (branch ?? mainBranch))
    .filter((breakage) => job === null || breakage.jobs.includes(job) || !breakage.passesNearby);
  const ongoing = here.find(({ isOngoing }) => isOngoing);
  if (ongoing && unwatchedSince !== null)
    return unknown(
      text`It was broken on ${branchOf(ongoing)}, but its jobs' runs since ${day(unwatchedSince)} have not all been read.`,
    );
  if (ongoing && (job !== null || !ongoing.passesNearby)) return ofBreakage(ongoing);
  if (isFailing(verdict) && attributions.proven > 0) return FLAKY;
  if (ongoing) return unknown(text`It is broken on ${jobsOf(ongoing)} alone. Name the job that this is from.`);
  const elsewhere = breakages.find(({ isOngoing }) => isOngoing);
  if (elsewhere && branch === null && elsewhere.firstBad.branch !== mainBranch)
    return unknown(text`It is broken on ${branchOf(elsewhere)} alone. Name the branch that this is from.`);
  if (here.length > 0 || attributions.proven > 0)
    return unknown(
      `It failed without this change until ${day(flake.lastSeen)}, and has stopped. A file does not tell whether it is from before then.`,
    );
  return elsewhere
    ? {
        standing: 'new',
        why: text`It is broken on ${jobsOf(elsewhere)} of ${branchOf(elsewhere)}, which is no excuse here.`,
      }
    : NEW;
}

/** Decides whether one failure is known, is new, or cannot be told. `flake` is the judged flake that it belongs to. */
export function classify(flake: BriefJudgement | 'ignored' | null, origin: Origin): Classification {
  if (flake === 'ignored')
    return { standing: 'ignored', why: 'A rule of the configuration keeps it from being judged.' };
  // Having been seen is not enough: a suspect may be the same author's last attempt.
  if (!flake || flake.verdict === 'suspect' || flake.onlyInPull !== null) return NEW;
  const found = 'run' in origin ? inRun(flake, origin) : inFile(flake, origin);
  const isExcused = found.standing === 'flaky' || found.standing === 'broken';
  return isExcused && flake.unfit === 'no-cause'
    ? unknown('Other runs have ended with the same words, but those name no cause.')
    : found;
}
