import { z } from 'zod';
import { checkOfPull } from '../../views/check.js';
import { matchText } from '../../views/match-text.js';
import { overview as loadOverview } from '../../views/overview.js';
import { configuredRepo } from '../../views/scope.js';
import { refusal } from '../problem.js';
import { type AddOperation, operation } from './operation.js';
import { overviewQuery, pullPath, repoQuery } from './parameters.js';
import { presentOverview, presentPullReport, presentTextMatch } from './present.js';
import { pullReport } from './schemas/advice.js';
import { textMatch } from './schemas/extraction.js';
import { overview } from './schemas/flakes.js';

const MAX_TEXT_BYTES = 2 * 1024 * 1024;

export const questions: AddOperation[] = [
  operation({
    id: 'getOverview',
    tag: 'Questions',
    summary: 'What is broken, new, back, in need of a backport, worst and gone quiet',
    path: '/v1/overview',
    query: overviewQuery,
    result: overview,
    answer: async ({ context, site, query }) => presentOverview(site, await loadOverview(context, query)),
  }),
  operation({
    id: 'getPullReport',
    tag: 'Questions',
    summary: "Which of a PR's failures are known flakes and which are new, with the /test lines",
    path: '/v1/pulls/{owner}/{repo}/{number}',
    pathParameters: pullPath,
    result: pullReport,
    async answer({ context, site, path }) {
      const check = await checkOfPull(context, `${path.owner}/${path.repo}`, path.number, 'number');
      return presentPullReport(site, check, path.number);
    },
  }),
  operation({
    id: 'extract',
    tag: 'Questions',
    summary: 'The failures in pasted text, and the flakes that they match',
    description: 'The body is the text itself, up to 2 MB, whatever its declared type. Stores nothing: it is a read.',
    path: '/v1/extract',
    query: repoQuery,
    body: { mediaType: 'text/plain', schema: z.string(), maxBytes: MAX_TEXT_BYTES },
    result: textMatch,
    async answer({ context, site, query, c }) {
      const repo = query.repo && configuredRepo(context.config, query.repo);
      const text = await c.req.text();
      if (text.trim() === '') throw refusal(400, 'body: is empty; send the text of a log', { parameter: 'body' });
      return presentTextMatch(site, await matchText(context, text, repo));
    },
  }),
];
