import { z } from 'zod';
import { onsetInWords } from '../../explain/history/onset.js';
import { presentExplanation } from '../../explain/present.js';
import type { ExplainedFailure } from '../../model/explanation.js';
import { compareUrl } from '../../model/links.js';
import type { RunAddress } from '../../model/run.js';
import { sourceOf } from '../../model/source.js';
import { explainedFlake, explainedRun, type FlakeExplanationView } from '../../views/explanations.js';
import { refusal } from '../problem.js';
import { type AddOperation, operation } from './operation.js';
import { linksTo, presentRunRef, type Site } from './present.js';
import * as schemas from './schemas/explanations.js';

const byId = z.object({
  id: z
    .string()
    .max(1000)
    .regex(/^[^\0]*$/, 'must not hold a NUL'),
});

function presentFailure(
  site: Site,
  { id, name, run, explanation }: ExplainedFailure,
): z.output<typeof schemas.explainedFailure> {
  const urlOf = (of: RunAddress, file: string): string | null => sourceOf(site.sources, run).fileUrl(of, file);
  return { id, name, run: presentRunRef(site, run), ...presentExplanation(explanation, run, urlOf) };
}

function linksOf(site: Site, collection: 'flakes' | 'runs', id: string): ReturnType<typeof linksTo> {
  const { self, page } = linksTo(site, collection, id);
  return { self: `${self}/explanation`, page: `${page}#findings` };
}

function presentFlakeExplanation(site: Site, view: FlakeExplanationView): z.output<typeof schemas.flakeExplanation> {
  const { id, repo, onset, failures } = view;
  return {
    ...view,
    onset: onset && {
      ...onset,
      text: onsetInWords(onset),
      firstFailure: presentRunRef(site, onset.firstFailure),
      compareUrl: onset.range && compareUrl(repo, onset.range),
    },
    failures: failures.map((failure) => presentFailure(site, failure)),
    links: linksOf(site, 'flakes', id),
  };
}

export const explanations: AddOperation[] = [
  operation({
    id: 'explainFlake',
    tag: 'Flakes',
    summary: "Findings and timelines from a flake's runs, what recurs in them, its onset and its owners",
    path: '/v1/flakes/{id}/explanation',
    pathParameters: byId,
    result: schemas.flakeExplanation,
    async answer({ context, site, path }) {
      const view = await explainedFlake(context, path.id);
      if (!view) throw refusal(404, 'id: no flake has this id', { parameter: 'id' });
      return presentFlakeExplanation(site, view);
    },
  }),
  operation({
    id: 'explainRun',
    tag: 'Runs',
    summary: "Findings and a timeline for each of a run's failures",
    path: '/v1/runs/{id}/explanation',
    pathParameters: byId,
    result: schemas.runExplanation,
    async answer({ context, site, path }) {
      const view = await explainedRun(context, path.id);
      if (!view) throw refusal(404, 'id: no run has this id', { parameter: 'id' });
      return {
        ...view,
        failures: view.failures.map((failure) => presentFailure(site, failure)),
        links: linksOf(site, 'runs', String(view.id)),
      };
    },
  }),
];
