import { findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { RUNS_A_FLAKE } from '../explain/history/choose.js';
import { onsetToShow, type ShownOnset } from '../explain/history/onset.js';
import { namedRecurrencesOf, type Recurrence, steadyPredecessor } from '../explain/history/recurrence.js';
import type { Background, ExplainedFailure } from '../model/explanation.js';
import { loadFlakeExplanation, loadRunExplanations } from '../store/explanations/read.js';
import { findFlake } from '../store/queries/flakes.js';
import { flakeIdNamed, runNamed } from './names.js';

/** `whyNone` is set when there are no `failures`. */
export type RunExplanationView = { failures: ExplainedFailure[]; whyNone: string | null };

export type FlakeExplanationView = RunExplanationView &
  Omit<Background, 'onset'> & {
    onset: ShownOnset | null;
    id: string;
    repo: string;
    title: string;
    /** Set when some failures were explained, but not the newest. */
    whyNotNewest: string | null;
    recurring: Recurrence[];
    predecessor: { name: string; failures: number } | null;
  };

const WHICH_ARE = `Only runs that failed as a whole are: a flake's latest ${RUNS_A_FLAKE}, two of one author, within the repository's allowance for a day.`;

function withReason(
  { config }: Context,
  repo: string | null,
  failures: ExplainedFailure[],
  reason: string,
): RunExplanationView {
  const isOff = findRepo(config, repo ?? '')?.explain.budget_mb === 0;
  return {
    failures,
    whyNone: failures.length > 0 ? null : isOff ? 'Explaining is turned off for this repository.' : reason,
  };
}

/** All that is stored, whoever's runs it comes from. After a merge the old id gives the survivor. */
export async function explainedFlake(context: Context, name: string): Promise<FlakeExplanationView | null> {
  const named = await flakeIdNamed(context, name);
  const flake = named === null ? null : await findFlake(context.db, named);
  if (!flake) return null;
  const { id, repo, title } = flake;
  const { failures, background } = await loadFlakeExplanation(context.db, id);
  return {
    ...withReason(context, repo, failures, `None of its runs has been explained yet. ${WHICH_ARE}`),
    ...(background ?? { formerNames: [], owners: null }),
    onset: onsetToShow(flake, background),
    id,
    repo,
    title,
    whyNotNewest:
      failures[0] && failures[0].run.startedAt < flake.lastSeen
        ? `Its newest failure has not been explained. ${WHICH_ARE}`
        : null,
    recurring: namedRecurrencesOf(failures),
    predecessor: steadyPredecessor(failures),
  };
}

export async function explainedRun(
  context: Context,
  name: string,
): Promise<(RunExplanationView & { id: number }) | null> {
  const run = await runNamed(context, name);
  if (!run) return null;
  const reason = `This run has not been explained. ${WHICH_ARE}`;
  return { id: run.id, ...withReason(context, run.repo, await loadRunExplanations(context.db, run.id), reason) };
}
