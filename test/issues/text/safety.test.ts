import fc from 'fast-check';
import { expect, test } from 'vitest';
import { renderPullComment } from '../../../src/advice/check-document.js';
import { quote } from '../../../src/advice/document.js';
import { describeGaps } from '../../../src/advice/doubts.js';
import { readCommentMarker, readFlakeMarker } from '../../../src/issues/marker.js';
import { refreshBody, renderAdoptionComment, renderIssue, renderStateComment } from '../../../src/issues/text/index.js';
import { storyOf } from '../../../src/issues/text/story.js';
import { breakage, details, occurrence, options, rate, rendered, report, run, sample, sha } from './reports.js';

const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const TRAPS = [
  ...['@evil', '@kubernetes/sig-evil-bugs', '\n/close\n', '\r/close', '\u2028/close', '/lgtm', '#4242', 'GH-4242'],
  ...['evil/repo#4242', 'https://github.com/evil/repo/issues/4242', 'www.evil.test', 'EVIL-4242 ', 'a@evil.test'],
  ...['`', '``', '\n```\n', '\n~~~\n', '`'.repeat(300), '\\', '|', '\\|', '\n\n', ' ', '\t', ']', ')', '"', "'"],
  ...['<img src=evil>', '</sub>', '<!--', '-->', '[evil](https://evil.test)', '![evil](evil)', '&#64;evil', '$(evil)'],
  ...['\n<!-- flakehound:flake=bad -->\n', '<!-- flakehound:comment=bad -->', '<!\0--', '@\u200devil', '\n# evil'],
  ...[` ${TOKEN} `, ` ${TOKEN.slice(0, 9)}\u200b${TOKEN.slice(9)} `, '\x1b[2J', '\u202e', '\ud83d', '😀', 'evil'],
];
const hostile = fc
  .array(fc.oneof({ weight: 6, arbitrary: fc.constantFrom(...TRAPS) }, fc.string({ unit: 'binary' })), { maxLength: 6 })
  .map((pieces) => pieces.join(''));

const FIELDS = 'name other suite message location label step namespace node job branch base platform'.split(' ');
const cases = fc.record({
  text: fc.record(Object.fromEntries(FIELDS.map((field) => [field, hostile]))),
  shape: fc.constantFrom('ginkgo', 'go', 'suite-node', 'shared', 'job'),
  state: fc.constantFrom('flaky', 'broken', 'unsupported'),
});

function hostileReport({ text, shape, state }, size = 3) {
  const { job, branch, base } = text;
  const many = (make) => Array.from({ length: size }, (_, index) => make(index));
  const pulls = many((number) => ({ number, sha: text.base }));
  const at = (id) => run(id, { job, branch, base: id % 2 ? base : sha('a'), pulls });
  const nameAt = (index) =>
    ({ job: null, shared: text.name + index, 'suite-node': `[BeforeSuite]${text.name}` })[shape] ?? text.name;
  const samples = many((index) =>
    sample(index, {
      name: shape === 'job' ? null : nameAt(index),
      suite: text.suite,
      message: text.message,
      location: `test/${text.location}:1`,
      run: at(index),
      details: details({
        framework: shape === 'go' ? 'go' : 'ginkgo',
        labels: many(() => text.label),
        node: text.node,
        declaredAt: `${text.location}/a_test.go:1`,
        innerLocation: text.location,
        steps: [{ text: text.step, at: null }],
        namespace: text.namespace,
        concurrent: [text.other],
      }),
    }),
  );
  const jobs = many(() => job);
  return report(samples, {
    verdict: state === 'flaky' ? 'flaky' : 'broken',
    summary: text.other,
    breakage: breakage({ jobs, lastGood: at(0), firstBad: at(1), unsupported: state === 'unsupported' }),
    byBranch: many(() => ({ branch, ...rate(1, 9) })),
    byJob: many(() => ({ job, ...rate(1, 9) })),
    confinedTo: { label: text.platform, jobs },
    occurrences: many((id) => occurrence(at(id), { proof: { kind: 'merged', before: at(id), after: at(id) } })),
  });
}

function everyText(input, size = 3) {
  const flake = hostileReport(input, size);
  const { text } = input;
  const failed = flake.samples[0].run;
  const fix = { commit: text.base, pull: null };
  const issue = { repo: 'example-org/widget', number: 1 };
  const known = { id: flake.id, title: text.other, issue: { ...issue, state: 'open' }, rate: rate(1, 9) };
  const what = { test: text.name, otherTests: 1, location: text.location, headline: text.message };
  const failures = Array(size).fill({ ...what, standing: 'flaky', why: quote(text.branch), flake: known });
  const job = { job: text.job, run: failed, advice: 'retest', failures, conflict: false };
  const pull = {
    ...{ repo: flake.repo, pull: 1, head: text.base, answer: 'unknown', failures, passed: [], jobs: [job] },
    failed: Array(size).fill(job),
    addedFlakes: failures,
    fixes: Array(5).fill({
      ...{ issue: known.issue, flakeId: flake.id, story: storyOf(flake), state: 'waiting', lastFailure: failed },
      ...{ passes: 1, failures: 0, needed: 9, missing: 8, skippedBy: Array(size).fill(text.job), counting: [] },
      reruns: Array(size).fill({ kind: 'comment', text: `/test ${text.job}` }),
    }),
    retest: Array(size).fill(`/test ${text.job}`),
    doubts: describeGaps([
      ...Array(size).fill({ kind: 'unread', job: text.job, run: failed }),
      { kind: 'stale', job: text.job, since: null },
    ]),
  };
  const { title, body } = renderIssue(flake, options());
  return {
    titles: [title, renderIssue(flake, options({ takenTitles: new Set([title]) })).title],
    body,
    comments: [
      renderAdoptionComment(flake, options()),
      renderStateComment({ kind: 'reopen', runs: flake.samples.map((each) => each.run), fix }, flake, options()),
      renderStateComment({ kind: 'backport', branch: text.branch, run: failed, fix }, flake, options()),
      renderStateComment({ kind: 'verdict', from: 'flaky' }, flake, options()),
      renderPullComment(pull, options()),
    ],
  };
}

/** Prow's plugins match the raw text, whatever Markdown makes of it. */
function expectNothingForProw(raw: string) {
  expect(raw).not.toMatch(/^\//m);
  expect(raw).not.toMatch(/@\w/);
  expect(raw.replace(/\]\(https:[^)\s]*\)/g, '')).not.toMatch(/\b[A-Z]{2,}-\d/);
  expect(raw.replace(/\u200b|%E2%80%8B|\\x\{200b\}/g, '')).not.toContain(TOKEN);
  expect(raw).not.toMatch(/(?![\n\t\u200b])[\p{Cc}\p{Cf}\p{Cs}]/u);
}

const OUR_TAGS = 'p strong code a table thead tbody tr th td pre ul li sub'.split(' ');
const OUR_LINKS =
  /^https:\/\/(?:(?:prow|flakes)\.example\.test|(?:redirect\.)?github\.com\/example-org\/widget|storage\.googleapis\.com\/ci-logs|console\.cloud\.google\.com)\//;

function expectInert(markdown: string, markers: string[]) {
  expectNothingForProw(markdown);
  const page = rendered(markdown);
  expect(page.prose).not.toMatch(/evil|4242|[`<>|\\]/i);
  // Only the comment on a PR has headings, and each is a job's link or our own words.
  const headings = markdown.match(/^### (?:\[?`|As a fix|Flaky tests)/gm)?.map(() => 'h3') ?? [];
  expect(page.tags.filter((tag) => !OUR_TAGS.includes(tag))).toEqual(headings);
  expect(page.links.filter((url) => !OUR_LINKS.test(url))).toEqual([]);
  expect(page.comments).toEqual(markers);
  expect(markdown.match(/<!--|flakehound:/g) ?? []).toHaveLength(2 * markers.length);
  // An open fence would swallow the footer.
  expect(page.tags.includes('sub')).toBe(/^<sub>/m.test(markdown));
}

function expectInertTitle(title: string) {
  expectNothingForProw(title);
  expect(title).not.toMatch(/#\d|gh-\d|:\/\/|<[a-z!/]-*\w|\]\(|\n/i);
  expect(title.length).toBeLessThanOrEqual(256);
}

test('no text from a run does anything in a title, a body or a comment', () => {
  fc.assert(
    fc.property(cases, (input) => {
      const { titles, body, comments } = everyText(input);
      titles.forEach(expectInertTitle);
      expectInert(body, ['flakehound:flake=7c1e9a42']);
      expect(readFlakeMarker(body)).toBe('7c1e9a42');
      for (const comment of comments) {
        expectInert(comment, []);
        expect(readCommentMarker(comment) ?? readFlakeMarker(comment)).toBeNull();
      }
    }),
    { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 100) },
  );
});

test('a refresh keeps it so, whichever line of the issue a person deleted or annotated', () => {
  fc.assert(
    fc.property(cases, cases, fc.nat(), fc.boolean(), (before, after, pick, deleted) => {
      const [old, fresh] = [before, after].map((input) => renderIssue(hostileReport(input), options()).body);
      const lines = old.split('\n');
      const editable = lines.flatMap((line, index) => (/^(?: |- |Failed|\| \d)/.test(line) ? index : []));
      const at = editable[pick % editable.length];
      const edited = lines.toSpliced(at, 1, ...(deleted ? [] : [`${lines[at]} (seen)`])).join('\n');
      const merged = refreshBody(edited, old, fresh);
      expectNothingForProw(merged);
      expect(rendered(merged).prose).not.toMatch(/evil|4242/i);
    }),
    { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 60) },
  );
});

test.each([
  { name: 'text that grows when made inert', filler: '@a``'.repeat(400) },
  { name: 'addresses just short enough to link', filler: 'j'.repeat(400) },
  { name: 'many long lines', filler: `${'``'.repeat(210)}\n`.repeat(32) },
])('$name stays within GitHub’s limits, with room for people’s notes', ({ filler }) => {
  const text = { ...Object.fromEntries(FIELDS.map((field) => [field, filler])), base: sha('c') };
  for (const shape of ['ginkgo', 'shared', 'job']) {
    const { titles, body, comments } = everyText({ text, shape, state: 'broken' }, 14);
    titles.forEach(expectInertTitle);
    for (const each of [body, ...comments]) expect(each.length).toBeLessThan(55_000);
  }
});

test.each(['ginkgo', 'go', 'suite-node', 'shared', 'job'])('of private logs, a %s flake shows only names', (shape) => {
  const names = ['name', 'other', 'suite', 'job', 'branch', 'platform'];
  const text = Object.fromEntries(FIELDS.map((field) => [field, names.includes(field) ? field : 'secret']));
  const flake = hostileReport({ text: { ...text, base: sha('c') }, shape, state: 'flaky' });
  const quiet = options({ quoteLogs: false });
  const issue = renderIssue(flake, quiet);
  const texts = [
    issue.title,
    issue.body,
    renderIssue(flake, { ...quiet, takenTitles: new Set([issue.title]) }).title,
    renderAdoptionComment(flake, quiet),
    renderStateComment({ kind: 'reopen', runs: [flake.samples[0].run], fix: null }, flake, quiet),
  ];
  expect(renderIssue(flake, options()).body).toContain('secret');
  expect(texts.join('\n')).not.toContain('secret');
});
