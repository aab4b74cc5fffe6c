import { z } from 'zod';
import { plainText } from '../../advice/document.js';
import { failuresToCheck } from '../../advice/failures-to-check.js';
import type { Listed } from '../../advice/report.js';
import { templateFor } from '../../issues/spec-pattern.js';
import { backtest } from '../../tasks/backtest.js';
import { publishedPlan } from '../../tasks/published-plan.js';
import { audit } from '../../views/audit.js';
import { checkOfFailures, checkOfPull, checkOfRun } from '../../views/check.js';
import { readPaste } from '../../views/paste.js';
import { quarantine } from '../../views/quarantine.js';
import { report } from '../../views/report.js';
import { refusal } from '../problem.js';
import { type AddOperation, operation } from './operation.js';
import { branch, job, parseParameters, pr, repo, time } from './parameters.js';
import { linksTo, presentCheck, presentRunRef, type Site } from './present.js';
import * as advice from './schemas/advice.js';
import * as schemas from './schemas/answers.js';
import { plan } from './schemas/plan.js';

const MAX_BODY_BYTES = 4 * 1024 * 1024;

export const ofRepo = z.strictObject({
  repo: repo.optional().describe('`owner/name`. May be left out when only one repository is configured.'),
});
const ofFiles = ofRepo.extend({
  branch: branch.optional().describe('The branch that was tested. By default the main one.'),
  job: job.optional().describe('The job that ran, which matters for a breakage that only some jobs have.'),
});
export const reportQuery = ofRepo.extend({
  branch: branch.optional().describe('Only this branch.'),
  since: time.optional().describe('The start of the period: a date, a time or an age. A week ago by default.'),
});
export const quarantineQuery = ofRepo.extend({
  branch: branch.optional().describe('By default `main` or `master`, or else the branch that the runs test most.'),
  job: job.optional().describe("The job to skip them on. Without it, each job's are listed."),
  pr: pr.optional().describe('The PR that the job tests. It runs the specs whose issues it cites.'),
});

const linked = <Flake extends { id: string }>(
  site: Site,
  flake: Flake,
): Flake & { links: ReturnType<typeof linksTo> } => ({
  ...flake,
  links: linksTo(site, 'flakes', flake.id),
});

export const answers: AddOperation[] = [
  operation({
    id: 'checkPull',
    tag: 'Questions',
    summary: 'Whether any failure of a PR is new',
    path: '/v1/check',
    query: ofRepo.extend({ pr: pr.describe("The PR's number.") }),
    result: schemas.check,
    answer: async ({ context, site, query }) => presentCheck(site, await checkOfPull(context, query.repo, query.pr)),
  }),
  operation({
    id: 'checkRun',
    tag: 'Questions',
    summary: 'Whether any failure of one stored run is new',
    path: '/v1/check/run',
    query: z.strictObject({ url: z.string().max(1000).describe('Any URL of the run, or its build id.') }),
    result: schemas.check,
    answer: async ({ context, site, query }) => presentCheck(site, await checkOfRun(context, query.url)),
  }),
  operation({
    id: 'checkText',
    tag: 'Questions',
    summary: 'Whether any failure in a log, a JUnit file or a Ginkgo report is new',
    description: 'The body is the text itself, up to 4 MB, whatever its declared type. Stores nothing: it is a read.',
    path: '/v1/check',
    query: ofFiles,
    body: { mediaType: 'text/plain', schema: z.string(), maxBytes: MAX_BODY_BYTES },
    result: schemas.check,
    async answer({ context, site, query, c }) {
      const failures = failuresToCheck(await readPaste(await c.req.text()), 'body:');
      return presentCheck(site, await checkOfFailures(context, failures, query));
    },
  }),
  operation({
    id: 'checkFailures',
    tag: 'Questions',
    summary: 'The same for failures that were extracted already, from files of any size',
    path: '/v1/check/failures',
    query: ofFiles,
    body: { mediaType: 'application/json', schema: schemas.failuresToCheck, maxBytes: MAX_BODY_BYTES },
    result: schemas.check,
    async answer({ context, site, query, c }) {
      const body: unknown = await c.req.json().catch(() => {
        throw refusal(400, 'body: is not JSON', { parameter: 'body' });
      });
      return presentCheck(site, await checkOfFailures(context, parseParameters(schemas.failuresToCheck, body), query));
    },
  }),
  operation({
    id: 'getReport',
    tag: 'Questions',
    summary: "A repository's or a branch's week: what is broken, costly, new, fixed or back",
    path: '/v1/report',
    query: reportQuery,
    result: schemas.report,
    async answer({ context, site, query }) {
      const view = await report(context, query);
      const all = <Flake extends { id: string }>(flakes: Flake[]) => flakes.map((flake) => linked(site, flake));
      const list = <Flake extends { id: string }>({ items, total }: Listed<Flake>) => ({ items: all(items), total });
      return {
        ...view,
        results: view.results.map(({ run, passed }) => ({ run: presentRunRef(site, run), passed })),
        red: view.red.map(({ run, flakes }) => ({ run: presentRunRef(site, run), flakes: all(flakes) })),
        broken: all(view.broken),
        costliest: all(view.costliest),
        new: list(view.new),
        fixed: list(view.fixed),
        back: list(view.back),
        quarantined: list(view.quarantined),
        returned: list(view.returned),
      };
    },
  }),
  operation({
    id: 'getAudit',
    tag: 'Questions',
    summary: 'Whether each open flake issue still fails, and which flakes have none',
    path: '/v1/audit',
    query: ofRepo,
    result: schemas.audit,
    async answer({ context, site, query }) {
      const view = await audit(context, query.repo);
      const issues = view.issues.map((issue) => ({ ...issue, reason: plainText(issue.why) }));
      return { ...view, issues, unreported: view.unreported.map((flake) => linked(site, flake)) };
    },
  }),
  operation({
    id: 'getBacktest',
    tag: 'Questions',
    summary: "Which of people's issues Flakehound would have opened, and how much sooner",
    description: 'Judges the stored history again, which takes seconds.',
    path: '/v1/backtest',
    query: ofRepo,
    result: schemas.backtest,
    answer: ({ context, query }) => backtest(context, query.repo),
  }),
  operation({
    id: 'getPlan',
    tag: 'Questions',
    summary: 'What would be done on GitHub, and why',
    description: 'Judges every flake again, which takes seconds. Sends nothing to GitHub.',
    path: '/v1/plan',
    query: ofRepo.extend({ at: time.optional().describe('Go by the runs finished by then.') }),
    result: plan,
    answer: ({ context, query }) => publishedPlan(context, query),
  }),
  operation({
    id: 'getQuarantine',
    tag: 'Questions',
    summary: 'The specs that a job is to skip, and those that are proposed',
    path: '/v1/quarantine',
    query: quarantineQuery,
    result: advice.quarantine,
    async answer({ context, site, query }) {
      const view = await quarantine(context, query);
      const items = view.items.map((item) => ({
        links: { flake: linksTo(site, 'flakes', item.flakeId).self },
        ...item,
        lastFailure: presentRunRef(site, item.lastFailure),
      }));
      return { ...view, items, next: null, ginkgoCommand: templateFor(view.commands, null) ?? null };
    },
  }),
];
