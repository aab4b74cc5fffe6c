import { renderFlake } from '../advice/flake-text.js';
import type { Context } from '../context.js';
import { NotFoundError } from '../model/errors.js';
import type { Verdict } from '../model/judgement.js';
import { explainedFlake } from './explanations.js';
import { getFlake } from './flakes.js';
import { textOptions } from './repo.js';

export async function flakeInWords(
  context: Context,
  name: string,
  repo?: string,
): Promise<{ id: string; verdict: Verdict; markdown: string }> {
  const flake = await getFlake(context, name, repo);
  if (!flake) throw new NotFoundError('id', `there is no flake ${name}`);
  const explained = (await explainedFlake(context, flake.id))?.failures ?? [];
  const markdown = renderFlake({ ...flake, explained }, textOptions(context, flake.repo));
  return { id: flake.id, verdict: flake.verdict, markdown };
}
