import { describe, expect, test } from 'vitest';
import { labelCommands, renderIssue } from '../../../src/issues/text/index.js';
import { breakage, details, occurrence, options, rate, rendered, report, run, SPEC, sample, sha } from './reports.js';

const issueOf = (samples?, judged?, changes?) => renderIssue(report(samples, judged), options(changes));
/** The text as a reader sees it, without the links' addresses. */
const read = (body: string) => body.replace(/\[([^[\]\n]*)\]\(https:[^)]*\)/g, '$1');
const commandOf = (changes, judged?) => rendered(issueOf([sample(0, changes)], judged).body).blocks[0].trim();
const broken = (changes = {}) => ({
  verdict: 'broken',
  breakage: breakage(changes),
  occurrences: [occurrence(run(0), { proof: null, attribution: 'breakage' })],
});

test("the command to reproduce it follows the repo's template", () => {
  const { repo } = options();
  const { body } = issueOf([sample(0)], {}, { repo: { ...repo, ginkgo_command: 'make test-e2e GINKGO_ARGS={args}' } });
  expect(rendered(body).blocks[0].trim()).toBe(
    `make test-e2e GINKGO_ARGS='--until-it-fails --timeout=24h --focus='\\''${SPEC}$$'\\'''`,
  );
});

describe('a flaky spec', () => {
  test('reads as a maintainer would have written it', () => {
    const { title, body } = issueOf(undefined, {}, { earlierIssues: [] });
    expect(title).toBe(`Flaky: ${SPEC}`);
    expect(read(body)).toMatchInlineSnapshot(`
      "<!-- flakehound:flake=7c1e9a42 -->
      **Which test is flaking?**:
      \`Pod groups should admit a group\`
      Suite \`End To End Suite\`, label \`feature:pod\`. Fails in the step \`Verify the pod runs\`, at \`pod_test.go:630\` through \`util.go:600\`.

      **Link to failed CI job or steps to reproduce locally**:
      Failed **2 of 400** executions in 14 days (0.5%): \`main\` 2/310, \`release-0.17\` 0/90. Cost: 2 PRs blocked, 40 minutes of CI.

      | When (UTC) | Failed run | Code | Why the change is not to blame |
      | --- | --- | --- | --- |
      | 2026-05-22 12:00 | \`pull-widget-e2e\` | PR 102 on \`main\` | The same commit passed at 13:00 |
      | 2026-05-22 10:00 | \`pull-widget-e2e\` | PR 100 on \`main\` | The same commit passed at 11:00 |

      \`\`\`sh
       ginkgo --until-it-fails --timeout=24h --focus='Pod groups should admit a group$' ./test/e2e
      \`\`\`

      **Failure message or logs**:
      \`\`\`text
       Timed out after 90.000s.
       Workload did not finish
      \`\`\`

      **Anything else we need to know?**:
      - Search the artifacts and the build log of the run of 2026-05-22 10:00 for \`pod-e2e-xqs6t\`, 10:12:00–10:14:00 UTC.

      <sub>Flakehound keeps these figures current and leaves your edits alone. Full message and history. Already tracked? Close this as a duplicate. Not wanted? Close it as not planned.</sub>"
    `);
  });

  test('links the tested source, the runs and their files, and PRs without a backlink', () => {
    expect(rendered(issueOf().body).links).toEqual(
      expect.arrayContaining([
        `https://github.com/example-org/widget/blob/${sha('b')}/test/e2e/pod_test.go#L630`,
        'https://prow.example.test/view/gs/ci-logs/logs/pull-widget-e2e/2',
        'https://prow.example.test/view/gs/ci-logs/logs/pull-widget-e2e/3',
        'https://redirect.github.com/example-org/widget/pull/102',
        'https://storage.googleapis.com/ci-logs/logs/pull-widget-e2e/0/build-log.txt',
        'https://flakes.example.test/flakes/7c1e9a42',
      ]),
    );
  });

  test('does not change with the time of judging', () => {
    expect(issueOf(undefined, { judgedAt: 1, lastExecuted: 2, rank: 3 })).toEqual(issueOf());
  });

  test('leaves out what the files do not show', () => {
    const { body } = issueOf([sample(0, { suite: null, location: null, message: '', details: null })]);
    expect(body).not.toMatch(/null|undefined|Suite|Fails|```|Earlier/);
    expect(body).toContain('no message');
  });

  test('quotes a proven failure before a newer one that its PR may have caused', () => {
    const samples = [sample(2, { message: 'own bug' }), sample(0, { message: 'the flake' })];
    const occurrences = [occurrence(run(2), { proof: null }), occurrence(run(0))];
    const { body } = issueOf(samples, { occurrences });
    expect(body).toContain(' the flake\n');
    expect(body).toContain('Not proven');
  });

  test.each([
    { name: 'all failures', beside: [['x', 'y'], ['x'], ['x', 'z']], want: 'in all 3 failures: `x`.' },
    { name: 'most failures', beside: [['x'], ['x'], ['x'], []], want: 'in 3 of 4 failures: `x`.' },
    { name: 'half the failures', beside: [['x'], ['x'], [], []], want: null },
    { name: 'the only failure', beside: [['x']], want: null },
  ])('a spec that ran beside it in $name: $want', ({ beside, want }) => {
    const { body } = issueOf(beside.map((concurrent, id) => sample(id, { details: details({ concurrent }) })));
    expect(/Running at the same time (.*\.) A hint/.exec(body)?.[1] ?? null).toBe(want);
    expect(body.includes(`--procs=2 --focus='${SPEC}$' --focus='x$'`)).toBe(want !== null);
  });

  test('shows the newest run and then the proven ones, and owns up to failures that the rate leaves out', () => {
    const occurrences = [9, 8, 7, 6, 5, 4].map((id) => occurrence(run(id), id > 6 ? { proof: null } : {}));
    const { body } = issueOf(undefined, { occurrences, byDay: [{ day: '2026-05-22', failures: 6, executions: 9 }] });
    expect(body.match(/PR 10\d/g)).toEqual(['PR 109', 'PR 106', 'PR 105', 'PR 104']);
    expect(body).toContain('That leaves out 4 failures');
  });

  test('links earlier issues and the one whose place it takes', () => {
    const earlierIssues = [3, 5].map((number) => ({ repo: 'Example-Org/widget', number }));
    const { body } = issueOf(
      undefined,
      {},
      { earlierIssues: [...earlierIssues, { repo: 'a/b', number: 1 }], supersedes: 5 },
    );
    expect(body).toContain('after #5 was closed');
    expect(body).toContain('Earlier issues for this spec: #3 and a/b#1.');
  });
});

describe('titles', () => {
  const go = { name: 'TestFit/cpu', suite: 'example.org/widget/pkg/cache', details: details({ framework: 'go' }) };
  const many = ['a b', 'c d', 'e f'].map((name, id) => sample(id, { name, message: 'connection refused' }));
  const job = [sample(0, { name: null, details: null, location: null, message: 'failed to create cluster' })];
  const confinedTo = { label: 'openshift', jobs: ['pull-widget-e2e'] };

  test.each([
    { want: 'Flaky: TestFit/cpu in pkg/cache', samples: [sample(0, go)] },
    { want: 'Flaky: [BeforeSuite] of End To End Suite', samples: [sample(0, { name: '[BeforeSuite]' })] },
    { want: 'Flaky: many tests fail with connection refused', samples: many },
    { want: 'Flaky job: failed to create cluster', samples: job },
    { want: 'Failing job: failed to create cluster', samples: job, judged: broken() },
    { want: `Failing: ${SPEC}`, judged: broken() },
    { want: `Failing on openshift: ${SPEC}`, judged: { ...broken({ unsupported: true }), confinedTo } },
  ])('$want', ({ samples, judged, want }) => {
    expect(issueOf(samples, judged).title).toBe(want);
  });

  test.each([
    {
      message: 'Get "https://127.0.0.1:56408/apis": dial tcp 127.0.0.1:56408: connect: connection refused',
      want: 'connection refused',
    },
    {
      message: `Internal error occurred: failed calling webhook "m.kb.io": ${'failed to call it: '.repeat(12)}x509: unknown authority`,
      want: 'failed calling webhook "m.kb.io": failed to call it: x509: unknown authority',
    },
    {
      message: `ERROR: failed to create cluster: command "${'docker '.repeat(20)}" failed with error: exit status 1`,
      want: 'failed to create cluster',
    },
    {
      message:
        '{"level":"fatal","msg":"error running backup collection: Get \\"https://api.ci-op-x7k2.example:6443/apis\\": dial tcp 10.0.0.7:6443: i/o timeout","time":"2026-03-03T17:44:14Z"}',
      want: 'error running backup collection: i/o timeout',
    },
    {
      message: `deployment "${'shop-operator-'.repeat(8)}manager" is not ready after 5m0s: context deadline exceeded`,
      want: 'deployment is not ready',
    },
    {
      message: 'java.lang.IllegalStateException: In s3-DockServer, CLOSED -> RUNNING',
      want: 'IllegalStateException: In DockServer, CLOSED -> RUNNING',
    },
    { message: '/src/unit.sh: line 20:    48 Killed    mvn test', want: 'unit.sh: Killed mvn test' },
    { message: 'error building node image: exit status 1]', want: 'error building node image' },
    {
      message: 'Timed out waiting for Cluster shop-e2e-8nbqxp/shop-e2e-8nbqxp-pool to provision',
      want: 'Timed out waiting for Cluster to provision',
    },
    {
      message: `ERROR: /src/cart/BUILD:3:11: Compiling //cart:lib failed: Failed to fetch blobs because they are gone.: Missing digest: ${'b4'.repeat(32)}/65`,
      want: 'Failed to fetch blobs because they are gone: Missing digest',
    },
    {
      message: '/home/ci/src/hack/up.sh: line 48: node "worker" is not ready after 5m0s at 2026-03-03T17:44:14Z',
      want: 'node "worker" is not ready',
    },
  ])('an error keeps its start and its cause: $want', ({ message, want }) => {
    expect(issueOf([{ ...job[0], message }]).title).toBe(`Flaky job: ${want}`);
  });

  test('flakes of one spec differ by error, then by line, then by id', () => {
    const takenTitles = new Set<string>();
    for (let flakes = 0; flakes < 4; flakes++) {
      takenTitles.add(issueOf([sample(0, { message: 'pod was evicted' })], {}, { takenTitles }).title);
    }
    expect([...takenTitles]).toEqual(
      ['', ' (pod was evicted)', ' (pod_test.go:630)', ' (7c1e9a42)'].map((detail) => `Flaky: ${SPEC}${detail}`),
    );
  });

  test('a long name keeps both its ends in whole words, loses its tags, and gains its error', () => {
    const titleOf = (version: string, message: string) =>
      issueOf([sample(0, { name: `Start [Slow] ${'word '.repeat(30)}${version} ${'word '.repeat(30)}end`, message })])
        .title;
    const titles = [titleOf('latest', 'the operator is not ready'), titleOf('old', 'the add-on is missing')];
    expect(titles[0]).toMatch(/^Flaky: Start (word )+… (word )+end \(the operator is not ready\)$/);
    expect(titles[1]).toMatch(/end \(the add-on is missing\)$/);
    for (const { length } of titles) expect(length).toBeLessThanOrEqual(120);
  });

  test('the variants of one test are named by that test', () => {
    const variants = [0, 1, 2].map((id) =>
      sample(id, { name: `testLimits[${id}]`, suite: 'org.port.CraneTest', details: null }),
    );
    expect(issueOf(variants).title).toBe('Flaky: CraneTest.testLimits');
  });
});

describe('a breakage', () => {
  test.each([true, false])('sends its reader to the commits unless the infrastructure is at fault: %s', (isSent) => {
    const { body } = issueOf(undefined, { ...broken(), pointsToInfrastructure: !isSent });
    expect(body.includes('/compare/')).toBe(isSent);
    expect(body).toContain('first bad run');
  });

  test('gives the commits to search, and no interval', () => {
    const { body } = issueOf(undefined, broken());
    expect(read(body)).toContain('The last good run was on `1111111` and the first bad run on `2222222`');
    expect(body).toContain(`/compare/${sha('1')}...${sha('2')}`);
    expect(body).not.toMatch(/interval|until-it-fails/);
  });

  test.each([
    { name: 'one commit', lastGood: run(-1, { base: sha('2') }), want: 'may lie outside the repository' },
    { name: 'two branches', lastGood: run(-1, { branch: 'release-1' }), want: 'Compare the last good run' },
  ])('between runs of $name gives no range', ({ lastGood, want }) => {
    const { body } = issueOf(undefined, broken({ lastGood }));
    expect(read(body)).toContain(want);
    expect(body).not.toContain('/compare/');
  });

  test('that never passed on a job is no regression', () => {
    const byJob = [
      { job: 'pull-widget-e2e', ...rate(5, 5) },
      { job: 'other', ...rate(0, 80) },
    ];
    const confinedTo = { label: 'openshift', jobs: ['pull-widget-e2e'] };
    const { body } = issueOf(undefined, { ...broken({ unsupported: true, lastGood: null }), byJob, confinedTo });
    expect(body).toContain('**Never passed on this job**');
    expect(body).toContain('On other jobs it failed 0 of 80.');
    expect(body).toContain('skip its own `It` on that platform alone');
  });
});

describe('the command to reproduce', () => {
  const go = { suite: 'github.com/example-org/widget/v2/pkg/cache', location: 'fit_test.go:9' };

  test.each([
    {
      changes: { name: "Job [sig] doesn't (ever) ping @a" },
      want: String.raw`ginkgo --until-it-fails --timeout=24h --focus='Job \[sig\] doesn'\''t \(ever\) ping \x40a$' ./test/e2e`,
    },
    {
      changes: { details: details({ declaredAt: 'test/$(reboot)/a_test.go:1' }) },
      want: `ginkgo --until-it-fails --timeout=24h --focus='${SPEC}$' ./...`,
    },
    {
      changes: { name: 'Pod starts', details: details({ respaced: true }) },
      want: String.raw`ginkgo --until-it-fails --timeout=24h --focus='Pod\s+starts\s*$' ./test/e2e`,
    },
    { changes: { name: '[BeforeSuite]' }, want: 'ginkgo --until-it-fails --timeout=24h ./test/e2e' },
    {
      changes: { ...go, name: 'TestFit/a.b', details: details({ framework: 'go' }) },
      want: String.raw`go test -count=100 -failfast -timeout=24h -run='^TestFit$/^a\.b$' ${go.suite}`,
    },
    {
      changes: {
        name: 'TestFit',
        suite: '-exec=rm',
        message: 'WARNING: DATA RACE',
        details: details({ framework: 'go' }),
      },
      want: "go test -race -count=100 -failfast -timeout=24h -run='^TestFit$' ./...",
    },
  ])('$want', ({ changes, want }) => {
    expect(commandOf(changes)).toBe(want);
  });

  test('is left out for another framework', () => {
    expect(issueOf([sample(0, { details: details({ framework: 'other' }) })]).body).not.toContain('```sh');
  });

  test('a Go test’s bare file name is linked through its package', () => {
    const { body } = issueOf([sample(0, { ...go, name: 'TestFit', details: details({ framework: 'go' }) })]);
    expect(body).toContain(`/blob/${sha('b')}/pkg/cache/fit_test.go#L9`);
  });
});

describe('the excerpt', () => {
  const excerptOf = (...lines: string[]) =>
    rendered(issueOf([sample(0, { message: lines.join('\n') })]).body)
      .blocks[1].replace(/^ /gm, '')
      .trimEnd()
      .split('\n');
  const times = (amount: number, line: (index: number) => string) =>
    Array.from({ length: amount }, (_, at) => line(at));

  test('leaves out object dumps, and keeps the words around them', () => {
    const yaml = times(40, (index) => (index % 2 ? `  - name: c${index}` : '  f:spec: {}'));
    expect(excerptOf('Timed out.', ...yaml, 'Expected success')).toEqual([
      'Timed out.',
      '  [object dump left out: 40 lines]',
      'Expected success',
    ]);
  });

  test('gives an error by its text alone', () => {
    const printed = ['    <*errors.errorString | 0xc0>:', '    no quota', '    {', '        s: "no quota",', '    }'];
    expect(excerptOf('Unexpected error:', ...printed, 'occurred')).toEqual([
      'Unexpected error:',
      '    no quota',
      'occurred',
    ]);
  });

  test('keeps a status message that only the dump holds', () => {
    const fields = times(20, (index) => `Field${index}: nil,`);
    expect(excerptOf('Unexpected error:', '{', ...fields, 'Message: "quota exceeded",', '}')).toContain(
      'Message: "quota exceeded",',
    );
  });

  test('keeps a condition that reports trouble, and no other', () => {
    const conditions = ['  message: Quota reserved', '  message: Preempted by a workload'];
    expect(excerptOf('Not admitted', ...times(20, () => '  count: 1'), ...conditions).slice(2)).toEqual([
      conditions[1],
    ]);
  });

  test('keeps the changed lines of a diff', () => {
    const same = times(10, (index) => `  \tField${index}: 1,`);
    const excerpt = excerptOf('Unexpected (-want,+got):', ...same, '- \tCount: 1,', '+ \tCount: 2,', ...same);
    expect(excerpt).toEqual(expect.arrayContaining(['- \tCount: 1,', '+ \tCount: 2,']));
  });

  test('of a long message keeps the start and the end', () => {
    const excerpt = excerptOf(...times(100, (index) => `Line ${index}`));
    expect([excerpt[0], excerpt[22], excerpt.at(-1)]).toEqual(['Line 0', '[70 lines left out]', 'Line 99']);
  });
});

test('labels become Prow commands at column 0, only when asked for', () => {
  expect(labelCommands(['kind/flake', 'sig/node', 'flaky'])).toBe('/kind flake\n/sig node\n/label flaky');
  expect(issueOf(undefined, broken(), { labelCommands: true }).body.match(/^\/.*/gm)).toEqual(['/kind failing-test']);
});
