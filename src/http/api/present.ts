import type { z } from 'zod';
import type { Check, CheckedFailure, JobState } from '../../advice/check.js';
import { plainText } from '../../advice/document.js';
import { type PullFix, rerunsOf, summariseFix } from '../../advice/pull-fixes.js';
import type { Breakage, Proof } from '../../model/judgement.js';
import { sourceUrl } from '../../model/links.js';
import type { RunRef } from '../../model/run.js';
import { linksOf, type RunSource } from '../../model/source.js';
import type { FailureItem } from '../../views/failures.js';
import type { FlakeDetail, FlakeItem } from '../../views/flakes.js';
import type { JobDetail, JobItem } from '../../views/jobs.js';
import type { TextMatch } from '../../views/match-text.js';
import type { Overview, Section } from '../../views/overview.js';
import type { Printed } from '../../views/repo.js';
import type { RunDetail, RunItem } from '../../views/runs.js';
import type { TestDetail, TestItem } from '../../views/tests.js';
import type { pullReport } from './schemas/advice.js';
import type { check } from './schemas/answers.js';
import type { links, runRef } from './schemas/basics.js';
import type { textMatch } from './schemas/extraction.js';
import type { failure } from './schemas/failures.js';
import type { flake, flakeDetail, overview, proof } from './schemas/flakes.js';
import type { job, jobDetail } from './schemas/jobs.js';
import type { run, runDetail } from './schemas/runs.js';
import type { test, testDetail } from './schemas/tests.js';

// These add links to the views. Encoding by the schema then writes times and ids, and drops what is not published.

/** `base` is this service's address, with no slash at the end. */
export type Site = { base: string; sources: RunSource[] };

type Collection = 'flakes' | 'failures' | 'tests' | 'runs' | 'jobs';

export function linksTo({ base }: Site, collection: Collection, id: string | number): z.output<typeof links> {
  const path = `${collection}/${encodeURIComponent(id)}`;
  return { self: `${base}/v1/${path}`, page: `${base}/${path}` };
}

function listLink({ base }: Site, collection: Collection, filter: string, value: string | number): string {
  return `${base}/v1/${collection}?${filter}=${encodeURIComponent(value)}`;
}

export function presentRunRef(site: Site, view: RunRef): z.output<typeof runRef> {
  return { url: linksOf(site.sources, view).page, ...view };
}

export function presentFailure(site: Site, view: Omit<FailureItem, 'namesNoCause'>): z.output<typeof failure> {
  const { id, repo, run, flake, testId, location } = view;
  const commit = run.pulls.length === 1 ? run.pulls[0]?.sha : run.base;
  const ofRun = linksTo(site, 'runs', run.id);
  return {
    ...view,
    job: run.job,
    build: run.build,
    run: presentRunRef(site, run),
    links: {
      self: linksTo(site, 'failures', id).self,
      page: ofRun.page,
      run: ofRun.self,
      flake: flake && linksTo(site, 'flakes', flake.id).self,
      test: testId === null ? null : linksTo(site, 'tests', testId).self,
      source: commit && location ? sourceUrl(repo, commit, location) : null,
    },
  };
}

export function presentFlake(site: Site, view: FlakeItem): z.output<typeof flake> {
  const presentBreakage = (breakage: Breakage) => ({
    ...breakage,
    lastGood: breakage.lastGood && presentRunRef(site, breakage.lastGood),
    firstBad: presentRunRef(site, breakage.firstBad),
  });
  return {
    ...view,
    skippedSince: view.skippedSince ?? null,
    externalIssue: view.externalIssue ?? null,
    unsampledRuns: view.unsampledRuns ?? 0,
    isInfrastructure: view.isInfrastructure ?? false,
    pointsToInfrastructure: view.pointsToInfrastructure ?? false,
    onset: view.onset ? { ...view.onset, firstFailure: presentRunRef(site, view.onset.firstFailure) } : null,
    breakage: view.breakage && presentBreakage(view.breakage),
    breakages: view.breakages.map(presentBreakage),
    links: { ...linksTo(site, 'flakes', view.id), failures: listLink(site, 'failures', 'flake', view.id) },
  };
}

function presentProof(site: Site, view: Proof): z.output<typeof proof> {
  if (view.kind === 'retry' || view.kind === 'spread') return view;
  if (view.kind === 'retest') return { ...view, pass: presentRunRef(site, view.pass) };
  return { ...view, before: presentRunRef(site, view.before), after: presentRunRef(site, view.after) };
}

export function presentFlakeDetail(site: Site, view: FlakeDetail): z.output<typeof flakeDetail> {
  const { latestFailure, issue, byBranch, byJob } = view;
  const filing = view.coverage.issue && !view.company.lead ? null : view.filing;
  return {
    ...presentFlake(site, view),
    byBranch,
    byJob,
    occurrences: view.occurrences.map((each) => ({
      ...each,
      inBreakage: each.attribution === 'breakage',
      blamedOnPull: each.attribution === 'own',
      run: presentRunRef(site, each.run),
      proof: each.proof && presentProof(site, each.proof),
    })),
    tests: view.tests,
    latestFailure: latestFailure && presentFailure(site, { ...latestFailure, issue }),
    grid: view.grid.map(({ job, cells }) => ({
      job,
      cells: cells.map(({ run, outcome }) => ({ runId: run.id, startedAt: run.startedAt, outcome })),
    })),
    fix: view.fix && { ...view.fix, failedWithFix: view.fix.failedWithFix.map((run) => presentRunRef(site, run)) },
    draft: view.draft,
    notFiled: filing?.why ?? null,
    filing: filing?.state ?? null,
    together: view.together.map((each) => presentFlake(site, each)),
  };
}

export function presentOverview(site: Site, view: Overview): z.output<typeof overview> {
  const section = ({ items, ...rest }: Section) => ({ ...rest, items: items.map((item) => presentFlake(site, item)) });
  return {
    broken: section(view.broken),
    new: section(view.new),
    recurred: section(view.recurred),
    needsBackport: section(view.needsBackport),
    worst: section(view.worst),
    other: section(view.other),
    quiet: section(view.quiet),
    counts: view.counts,
    lastIngestedAt: view.freshness.ingest.lastIngestedAt,
  };
}

export function presentRun(site: Site, view: RunItem): z.output<typeof run> {
  const { page, log, artifacts } = linksOf(site.sources, view);
  return {
    ...view,
    links: {
      ...linksTo(site, 'runs', view.id),
      failures: listLink(site, 'failures', 'run', view.id),
      spyglass: page,
      log,
      artifacts: artifacts ?? page,
    },
  };
}

export function presentRunDetail(site: Site, view: RunDetail): z.output<typeof runDetail> {
  const failures = view.failures.map((each) => presentFailure(site, each));
  return { ...presentRun(site, view), failures, moreFailures: view.moreFailures };
}

export function presentTest(site: Site, view: TestItem): z.output<typeof test> {
  const failures = listLink(site, 'failures', 'test', view.id);
  return { ...view, links: { ...linksTo(site, 'tests', view.id), failures } };
}

export function presentTestDetail(site: Site, view: TestDetail): z.output<typeof testDetail> {
  return {
    ...presentTest(site, view),
    flakes: view.flakes.map((each) => presentFlake(site, each)),
    history: view.history.map((each) => ({ ...each, run: presentRunRef(site, each.run) })),
    byJob: view.byJob,
  };
}

export function presentJob(site: Site, view: JobItem): z.output<typeof job> {
  const { name, repo } = view;
  // Jobs of one name on two sources test different repos.
  const scope = site.sources.length > 1 && repo ? `repo=${encodeURIComponent(repo)}` : '';
  const scoped = (url: string): string => (scope ? `${url}${url.includes('?') ? '&' : '?'}${scope}` : url);
  const { self, page } = linksTo(site, 'jobs', name);
  const [runs, flakes] = [listLink(site, 'runs', 'job', name), listLink(site, 'flakes', 'job', name)];
  return {
    ...view,
    id: name,
    links: { self: scoped(self), page: scoped(page), runs: scoped(runs), flakes: scoped(flakes) },
  };
}

export function presentJobDetail(site: Site, view: JobDetail): z.output<typeof jobDetail> {
  const costliest = view.costliest.map((each) => ({ ...each, flake: presentFlake(site, each.flake) }));
  return { ...presentJob(site, view), byDay: view.byDay, costliest };
}

export function presentTextMatch(site: Site, view: TextMatch): z.output<typeof textMatch> {
  const { jobError } = view;
  return {
    ...view,
    failures: view.failures.map((each) => ({ ...each, flake: each.flake && presentFlake(site, each.flake) })),
    jobError: jobError?.message ?? null,
    jobErrorKind: jobError?.kind ?? null,
    jobErrorStanding: jobError?.standing ?? null,
    jobErrorFlake: jobError?.flake ? presentFlake(site, jobError.flake) : null,
  };
}

export function presentCheck(site: Site, view: Printed<Check>): z.output<typeof check> {
  const jobsThat = (...states: JobState[]): string[] =>
    view.jobs.flatMap(({ job, state }) => (states.includes(state) ? job : []));
  return {
    ...view,
    failures: view.failures.map((each) => presentChecked(site, each)),
    fixes: view.fixes.map(presentFix),
    unfinished: jobsThat('running', 'unread', 'aborted'),
    conflicts: view.failed.flatMap(({ job, conflict }) => (conflict ? job : [])),
  };
}

function presentFix(fix: PullFix): z.output<typeof check>['fixes'][number] {
  return {
    ...fix,
    issue: fix.issue.number,
    reason: plainText(summariseFix(fix)),
    rerun: rerunsOf(fix).map(({ text }) => text),
  };
}

function presentChecked(site: Site, { flake, ...failure }: CheckedFailure): z.output<typeof check>['failures'][number] {
  return {
    ...failure,
    reason: plainText(failure.why),
    flake: flake && { ...flake, links: linksTo(site, 'flakes', flake.id) },
  };
}

export function presentPullReport(site: Site, view: Check, number: number): z.output<typeof pullReport> {
  const path = `pulls/${view.repo}/${number}`;
  return {
    ...{ ...view, number },
    fixes: view.fixes.map(presentFix),
    addedFlakes: view.addedFlakes.map((failure) => presentChecked(site, failure)),
    jobs: view.jobs.map(({ job, run, state }) => ({ job, state, runId: run.id, startedAt: run.startedAt })),
    failed: view.failed.map((each) => ({
      ...each,
      run: presentRunRef(site, each.run),
      failures: each.failures.map((failure) => presentChecked(site, failure)),
    })),
    links: { self: `${site.base}/v1/${path}`, page: `${site.base}/${path}` },
  };
}
