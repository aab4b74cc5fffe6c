import { z } from 'zod';
import type { Config } from '../../config/config.js';
import { matchText } from '../../views/match-text.js';
import { overview as loadOverview } from '../../views/overview.js';
import { pullReport as loadPullReport } from '../../views/pull-report.js';
import { quarantine as loadQuarantine } from '../../views/quarantine.js';
import { configuredRepo } from '../../views/scope.js';
import { refusal } from '../problem.js';
import { type AddOperation, operation } from './operation.js';
import { overviewQuery, pullPath, quarantineQuery, repoQuery } from './parameters.js';
import { presentOverview, presentPullReport, presentQuarantine, presentTextMatch } from './present.js';
import { pullReport, quarantine } from './schemas/advice.js';
import { textMatch } from './schemas/extraction.js';
import { overview } from './schemas/flakes.js';

const MAX_TEXT_BYTES = 2 * 1024 * 1024;

function onlyRepo({ repos: [first, ...others] }: Config): string {
  if (first && others.length === 0) return first.repo;
  throw refusal(400, 'repo: is required, since several repositories are configured', { parameter: 'repo' });
}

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
      const repo = configuredRepo(context.config, `${path.owner}/${path.repo}`);
      const report = await loadPullReport(context, repo, path.number);
      if (!report)
        throw refusal(404, `number: no run of PR ${path.number} in ${repo} has been read`, { parameter: 'number' });
      return presentPullReport(site, report);
    },
  }),
  operation({
    id: 'getQuarantine',
    tag: 'Questions',
    summary: 'The specs worth skipping on a job',
    path: '/v1/quarantine',
    query: quarantineQuery,
    result: quarantine,
    async answer({ context, site, query }) {
      const repo = configuredRepo(context.config, query.repo ?? onlyRepo(context.config));
      return presentQuarantine(site, await loadQuarantine(context, repo, query.job));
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
