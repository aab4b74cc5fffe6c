import { Parser } from 'htmlparser2';
import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';
import { parseConfig } from '../../../src/config/config.js';
import type { TextOptions } from '../../../src/issues/text/index.js';
import type { FlakeReport } from '../../../src/model/flake.js';
import { HOUR, MINUTE } from '../../../src/model/time.js';
import { testSources } from '../../support/context.js';

export const T0 = Date.parse('2026-05-22T10:00:00Z');
export const SPEC = 'Pod groups should admit a group';
export const sha = (digit: string) => digit.repeat(40);

const config = parseConfig(`
prow: { url: 'https://prow.example.test', bucket: 'gs://ci-logs' }
dashboard_url: https://flakes.example.test
repos: [{ repo: example-org/widget }]
`);

export const options = (changes = {}): TextOptions => ({
  config,
  repo: config.repos[0],
  sources: testSources(config),
  quoteLogs: true,
  ...changes,
});

export function run(id: number, changes = {}) {
  const startedAt = T0 + id * HOUR;
  const { job = 'pull-widget-e2e' } = changes as { job?: string };
  const address = { job, build: String(id), bucket: 'ci-logs', path: `logs/${job}/${id}` };
  const code = { branch: 'main', base: sha('a'), pulls: [{ number: 100 + id, sha: sha('b') }] };
  return { id, ...address, type: 'presubmit', startedAt, finishedAt: startedAt + 20 * MINUTE, ...code, ...changes };
}

export const details = (changes = {}) => ({
  framework: 'ginkgo',
  labels: ['feature:pod'],
  node: 'It',
  declaredAt: 'test/e2e/pod_test.go:580',
  innerLocation: 'test/util/util.go:600',
  steps: [{ text: 'Verify the pod runs', at: null }],
  namespace: 'pod-e2e-xqs6t',
  attempts: 1,
  durationSeconds: 92,
  startedAt: T0 + 12 * MINUTE,
  failedAt: T0 + 14 * MINUTE,
  concurrent: [],
  ...changes,
});

export const sample = (id: number, changes = {}) => ({
  id,
  name: SPEC,
  suite: 'End To End Suite: kindest/node:v1.35.0',
  message: 'Timed out after 90.000s.\nWorkload did not finish',
  location: 'test/e2e/pod_test.go:630',
  status: 'failed',
  details: details(),
  run: run(id),
  ...changes,
});

export const rate = (failures: number, executions: number) => ({
  failures,
  executions,
  rate: failures / executions,
  low: 0.0014,
  high: 0.018,
});

export const occurrence = (failed, changes = {}) => ({
  run: failed,
  status: 'failed',
  proof: { kind: 'retest', pass: run(failed.id + 1, { job: failed.job }), sameBase: true },
  missing: null,
  attribution: 'proof' in changes && !changes.proof ? 'unproven' : 'proven',
  ...changes,
});

export const judgement = (changes = {}) => ({
  verdict: 'flaky',
  summary: '',
  judgedAt: T0 + 99 * HOUR,
  firstSeen: T0,
  lastSeen: T0 + 2 * HOUR,
  lastExecuted: T0 + 98 * HOUR,
  windowDays: 14,
  rate: rate(2, 400),
  byBranch: [
    { branch: 'release-0.17', ...rate(0, 90) },
    { branch: 'main', ...rate(2, 310) },
  ],
  byJob: [{ job: 'pull-widget-e2e', ...rate(2, 400) }],
  byDay: [],
  occurrences: [occurrence(run(2)), occurrence(run(0))],
  independentFailures: 2,
  onlyInPull: null,
  prsBlocked: 2,
  minutesLost: 40,
  confinedTo: null,
  breakage: null,
  resolution: null,
  unwatchedSince: null,
  rank: 1,
  ...changes,
});

export const breakage = (changes = {}) => ({
  length: 5,
  since: T0,
  endedAt: null,
  jobs: ['pull-widget-e2e'],
  lastGood: run(-1, { base: sha('1') }),
  firstBad: run(0, { base: sha('2') }),
  unsupported: false,
  ...changes,
});

/** A flaky spec, unless the samples or the judgement's changes say otherwise. */
export function report(samples = [sample(2), sample(0)], judged = {}) {
  const names = [...new Set(samples.flatMap(({ name }) => name ?? []))];
  return {
    id: '7c1e9a42',
    repo: 'example-org/widget',
    kind: names.length > 0 ? 'test' : 'job',
    judgement: judgement({ occurrences: samples.map((each) => occurrence(each.run)), ...judged }),
    tests: names.map((name) => ({
      name,
      suite: null,
      soleAuthor: null,
      failures: samples.filter((each) => each.name === name).length,
    })),
    samples,
  } as FlakeReport;
}

/** What a GitHub-flavoured Markdown parser makes of a body, with raw HTML let through. */
export function rendered(markdown: string) {
  const extensions = { extensions: [gfm()], htmlExtensions: [gfmHtml()] };
  const page = {
    tags: [] as string[],
    links: [] as string[],
    comments: [] as string[],
    blocks: [] as string[],
    prose: '',
  };
  const open: string[] = [];
  new Parser({
    onopentag(name, { href }) {
      open.push(name);
      page.tags.push(name);
      if (href) page.links.push(href);
      if (name === 'pre') page.blocks.push('');
    },
    onclosetag: () => void open.pop(),
    oncomment: (text) => void page.comments.push(text.trim()),
    ontext(text) {
      if (open.includes('pre')) page.blocks[page.blocks.length - 1] += text;
      else if (!open.includes('code')) page.prose += text;
    },
  }).end(micromark(markdown, { allowDangerousHtml: true, allowDangerousProtocol: true, ...extensions }));
  return page;
}
