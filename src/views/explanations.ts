import { findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { type Recurrence, recurrencesOf, steadyPredecessor } from '../explain/history/recurrence.js';
import type { Background, ExplainedFailure } from '../model/explanation.js';
import { loadFlakeExplanation, loadRunExplanations } from '../store/explanations/read.js';
import { findFlake } from '../store/queries/flakes.js';
import { findRun } from '../store/queries/runs.js';
import { expandFlakeId } from './flakes.js';
import { readId } from './ids.js';
import { ifShown } from './scope.js';

/** `whyNone` is set when there are no `failures`. */
export type RunExplanationView = { failures: ExplainedFailure[]; whyNone: string | null };

export type FlakeExplanationView = RunExplanationView &
  Background & {
    id: string;
    repo: string;
    title: string;
    recurring: Recurrence[];
    predecessor: { name: string; failures: number } | null;
  };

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
export async function explainedFlake(context: Context, flakeId: string): Promise<FlakeExplanationView | null> {
  const flake = ifShown(context.config, await findFlake(context.db, await expandFlakeId(context, flakeId)));
  if (!flake) return null;
  const { id, repo, title } = flake;
  const { failures, background } = await loadFlakeExplanation(context.db, id);
  return {
    ...withReason(context, repo, failures, 'None of its runs has been explained yet. Only runs that failed are.'),
    ...(background ?? { onset: null, formerNames: [], owners: null }),
    id,
    repo,
    title,
    recurring: recurrencesOf(failures),
    predecessor: steadyPredecessor(failures),
  };
}

export async function explainedRun(context: Context, runId: string): Promise<RunExplanationView | null> {
  const id = readId(runId, 'bigint');
  const run = id === null ? null : ifShown(context.config, await findRun(context.db, id));
  if (!run) return null;
  const reason = 'It has not been explained. Only a few failed runs of each flake are.';
  return withReason(context, run.repo, await loadRunExplanations(context.db, run.id), reason);
}
