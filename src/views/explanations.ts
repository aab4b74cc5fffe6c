import { findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { type Recurrence, recurrencesOf, steadyPredecessor } from '../explain/history/recurrence.js';
import type { Background, ExplainedFailure } from '../model/explanation.js';
import { loadFlakeExplanation, loadRunExplanations } from '../store/explanations/read.js';
import { findFlake } from '../store/queries/flakes.js';
import { flakeIdNamed, runNamed } from './names.js';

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
export async function explainedFlake(context: Context, name: string): Promise<FlakeExplanationView | null> {
  const named = await flakeIdNamed(context, name);
  const flake = named === null ? null : await findFlake(context.db, named);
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

export async function explainedRun(
  context: Context,
  name: string,
): Promise<(RunExplanationView & { id: number }) | null> {
  const run = await runNamed(context, name);
  if (!run) return null;
  const reason = 'It has not been explained. Only a few failed runs of each flake are.';
  return { id: run.id, ...withReason(context, run.repo, await loadRunExplanations(context.db, run.id), reason) };
}
