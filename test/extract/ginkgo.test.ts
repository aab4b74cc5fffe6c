import { describe, expect, test } from 'vitest';
import { plainText } from '../../src/extract/clean-text.js';
import { extractText } from '../../src/extract/index.js';
import { DASHES, extractRun, lines, names, sample } from './samples.js';

const ROOT = '/home/prow/go/src/example.com/shop';
const failedBlock = (title, message = 'broke') => [
  DASHES,
  '• [FAILED] [1.500 seconds]',
  title,
  `${ROOT}/test/cart_test.go:10`,
  '',
  `  [FAILED] ${message}`,
  `  In [It] at: ${ROOT}/test/cart_test.go:12 @ 05/22/26 10:00:01.5`,
  DASHES,
];
const passedBlock = (title) => [DASHES, title, `${ROOT}/test/cart_test.go:20`, '• [0.100 seconds]', DASHES];
const BANNER = `Running Suite: Shop Suite - ${ROOT}/test`;

describe('details', () => {
  test.each(['build-log.txt', 'junit.xml', 'report.json'])('%s tells where and when a spec failed', (file) => {
    const { failures } = extractText(sample(`g2-multi-suite/${file}`));
    expect(failures[0]).toMatchObject({
      name: 'Visibility API when borrowing is limited should ungate every pod',
      suite: 'End To End Suite',
      framework: 'ginkgo',
      labels: ['controller:workload', 'slow'],
      node: 'It',
      location: 'test/e2e/job_test.go:173',
      innerLocation: 'test/e2e/job_test.go:172',
      declaredAt: 'test/e2e/job_test.go:167',
      steps: [{ text: 'Checking the status', at: Date.parse('2026-12-25T19:17:26.029Z') }],
      failedAt: Date.parse('2026-12-25T19:17:26.184Z'),
      attempts: 1,
      durationSeconds: expect.closeTo(0.154, 2),
    });
    expect(failures[1]).toMatchObject({ suite: 'Webhook Suite', node: 'AfterEach' });
  });

  test.each(['build-log.txt', 'junit.xml', 'report.json'])('%s counts attempts', (file) => {
    const { failures } = extractText(sample(`g2-flake-attempts/${file}`));
    expect(failures.map(({ status, attempts }) => `${status} ${attempts}`)).toEqual([
      'flaked 3',
      'failed 3',
      'flaked 2',
    ]);
  });

  test('a panic is located in the test, not in the runtime', () => {
    expect(extractText(sample('g2-panics-after-suite/build-log.txt')).failures[0]).toMatchObject({
      location: 'test/e2e/pod_test.go:156',
      message: 'Test Panicked\nruntime error: index out of range [2] with length 0',
    });
  });

  test('the steps end at the failure, and clean-up may still name the namespace', () => {
    const log = lines(
      'STEP: Paying',
      '[AfterEach] Cart',
      `  ${ROOT}/test/framework.go:9`,
      'STEP: Destroying namespace "cart-4339" for this suite.',
      '• Failure [1.000 seconds]',
      'Cart',
      `${ROOT}/test/cart_test.go:5`,
      '  pays [It]',
      `  ${ROOT}/test/cart_test.go:10`,
      '',
      '  declined',
      '',
      `  ${ROOT}/test/cart_test.go:12`,
    );
    expect(extractText(log).failures).toMatchObject([
      { steps: [{ text: 'Paying', at: null }], namespace: 'cart-4339' },
    ]);
  });

  test('a parallel report names the specs that ran beside a failure', () => {
    const at = (second) => `2026-05-22T10:00:${second}Z`;
    const spec = (LeafNodeText, State, start, end) => ({
      LeafNodeType: 'It',
      LeafNodeText,
      State,
      StartTime: at(start),
      EndTime: at(end),
    });
    const SpecReports = [
      spec('ran before', 'passed', 10, 19),
      spec('ran beside', 'passed', 19, 25),
      spec('it broke', 'failed', 20, 30),
    ];
    const report = (ParallelTotal) => JSON.stringify([{ SuitePath: '/', SuiteConfig: { ParallelTotal }, SpecReports }]);
    expect(extractText(report(2)).failures[0].concurrent).toEqual(['ran beside']);
    expect(extractText(report(1)).failures[0].concurrent).toEqual([]);
  });

  test('a name whose white space was collapsed says so', () => {
    const { failures } = extractText(sample('g2-table-odd-names/junit.xml'));
    expect(names(failures.filter(({ respaced }) => respaced))).toEqual([
      'Long descriptions on a single ClusterQueue keeps going when the text runs over two lines',
    ]);
    expect(extractText(sample('g2-default-it/build-log.txt')).failures.some(({ respaced }) => respaced)).toBe(false);
  });
});

describe('names', () => {
  test.each([
    ['Cart [It] pays [slow, area:x]', 'Cart pays', ['slow', 'area:x']],
    ['Cart [It] pays [Serial]', 'Cart pays', ['Serial']],
    ['Cart [It] pays [slow] [>= 1.2.0]', 'Cart pays', ['slow']],
    ['Cart [DeferCleanup (Each)] pays', 'Cart pays', []],
    ['TOP-LEVEL [AfterEach] Cart pays', 'Cart pays', []],
    ['Cart [It] reads items[0]', 'Cart reads items[0]', []],
    ['Cart [It] takes [a/b]', 'Cart takes [a/b]', []],
    ['[sig-apps] Job [It] runs [Slow]', '[sig-apps] Job runs [Slow]', []],
    [
      '[sig-apps] Job [It] runs [Conformance] [sig-apps, Conformance]',
      '[sig-apps] Job runs [Conformance]',
      ['sig-apps', 'Conformance'],
    ],
  ])('%s', (title, name, labels) => {
    expect(extractText(lines(...failedBlock(title))).failures).toMatchObject([{ name, labels }]);
  });

  test('a report corrects a log that took the end of a text for a label', async () => {
    const spec = {
      LeafNodeType: 'It',
      ContainerHierarchyTexts: ['Cart'],
      LeafNodeText: 'holds [many]',
      State: 'failed',
    };
    const { failures } = await extractRun({
      'build-log.txt': lines(...failedBlock('Cart [It] holds [many]')),
      'report.json': JSON.stringify([{ SuitePath: '/', SpecReports: [spec] }]),
    });
    expect(failures).toMatchObject([{ name: 'Cart holds [many]', labels: [], message: 'broke' }]);
  });
});

describe('results', () => {
  test('a quiet log counts its passes and names none', () => {
    expect(extractText(sample('g2-default-it/build-log.txt'))).toMatchObject({
      passed: [],
      counts: { passed: 3, skipped: 2 },
    });
  });

  test.each(['g2-sigterm/build-log.txt', 'g2-sigterm/junit.xml', 'g2-sigterm/report.json', 'g2-cut-off/build-log.txt'])(
    'the spec at which %s ends is cut off, and has not passed or failed',
    (path) => {
      const { cutOff, passed, failures } = extractText(sample(path));
      expect(cutOff).toHaveLength(1);
      expect(names([...passed, ...failures])).not.toContain(cutOff[0].name);
    },
  );

  test('two specs with one text are no retry', () => {
    const { failures, passed } = extractText(
      lines(BANNER, ...failedBlock('Cart [It] pays'), ...passedBlock('Cart pays')),
    );
    expect({ failures, passed }).toMatchObject({ failures: [{ status: 'failed' }], passed: [] });
  });

  test('one name fails once in each of two suites', () => {
    const suite = (name) => [`Running Suite: ${name} - ${ROOT}`, ...failedBlock('Cart [It] pays')];
    expect(extractText(lines(...suite('A'), ...suite('B'))).failures.map(({ suite }) => suite)).toEqual(['A', 'B']);
  });

  test.each(['[FAILED] ', ''])('a message that opens with "%s" may quote Ginkgo', (opening) => {
    const quoted = ['STEP: inner', '• [FAILED] [0.1 seconds]', 'Other [It] spec', '/a/other.go:1', DASHES, 'the end'];
    const log = lines(...failedBlock('Cart [It] pays', ['it said', ...quoted].join('\n  '))).replace(
      '[FAILED] it',
      `${opening}it`,
    );
    expect(extractText(log).failures).toMatchObject([
      { name: 'Cart pays', message: ['it said', ...quoted].join('\n') },
    ]);
  });

  test('a passing spec that prints [FAILED] does not hide the next one', () => {
    const log = lines(
      BANNER,
      ...passedBlock('Cart boots').toSpliced(3, 0, '[FAILED] Failed to start kubelet'),
      ...passedBlock('Cart pays').slice(1),
    );
    expect(names(extractText(log).passed)).toEqual(['Cart boots', 'Cart pays']);
  });

  test('a dry run passes nothing', () => {
    const junit = sample('g2-flake-only-quiet/junit.xml').replace('"DryRun" value="false"', '"DryRun" value="true"');
    expect(extractText(junit)).toMatchObject({ passed: [], failures: [] });
  });

  test('the spec that is running when go test times out has failed, and its wrapper has not', () => {
    const log = lines(
      '=== RUN   TestShop',
      BANNER,
      DASHES,
      'Cart hangs',
      `${ROOT}/test/cart_test.go:20`,
      'panic: test timed out after 1m0s',
      '\trunning tests:',
      '\t\tTestShop (1m0s)',
    );
    expect(extractText(log).failures).toMatchObject([
      { name: 'Cart hangs', message: 'panic: test timed out after 1m0s' },
    ]);
  });

  test("version 1's totals tell which of its listed specs passed on a retry", () => {
    const entry = (text) => [`[Fail] Cart [It] ${text} `, `${ROOT}/test/cart_test.go:12`, ''];
    const log = (totals) =>
      lines('Summarizing 3 Failures:', '', ...entry('flakes'), ...entry('fails'), ...entry('fails'), totals);
    const statuses = (totals) => extractText(log(totals)).failures.map(({ status }) => status);
    expect(statuses('FAIL! -- 1 Passed | 1 Failed | 1 Flaked | 0 Pending | 0 Skipped')).toEqual(['flaked', 'failed']);
    expect(statuses('FAIL! -- 0 Passed | 1 Failed | 0 Flaked | 0 Pending | 1 Skipped')).toEqual(['failed', 'failed']);
  });
});

describe('pastes', () => {
  const body = ['Timed out after 5.000s.', 'Expected', '    <bool>: false', 'to be true'].join('\n');
  const at = `In [It] at: ${ROOT}/test/cart_test.go:12 @ 05/22/26 10:00:01.5`;
  const failure = { name: 'Cart pays', location: 'test/cart_test.go:12', message: body };

  test.each([
    [
      'with an empty message attribute',
      `Shop Suite: v1.35: [It] Cart pays [slow] expand_less\t1m32s\n{ failed [FAILED] ${body}\n${at}\n}`,
    ],
    [
      'with the message twice',
      `Shop Suite: v1.35: [It] Cart pays [slow] expand_less\n1m32s\n{${body} failed [FAILED] ${body}\n${at}\n}\nThanks!`,
    ],
    [
      'without the icon',
      `Shop Suite: v1.35: [It] Cart pays [slow] 1m32s\n\n\`\`\`\n{ failed [FAILED] ${body}\n${at}}\n\`\`\``,
    ],
  ])('from Spyglass, %s', (_, paste) => {
    expect(extractText(paste).failures).toMatchObject([
      { ...failure, suite: 'Shop Suite: v1.35', labels: ['slow'], durationSeconds: 92 },
    ]);
  });

  test('a Go test from Spyglass', () => {
    const paste =
      'TestCart/empty expand_less\t3s\n{Failed  === RUN   TestCart/empty\n    cart_test.go:7: got 1\n--- FAIL: TestCart/empty (0.00s)\n}';
    expect(extractText(paste).failures).toMatchObject([
      { name: 'TestCart/empty', location: 'cart_test.go:7', message: 'got 1' },
    ]);
  });

  test.each([
    ['below the verdict', `It broke:\n\nCart [It] pays\n${ROOT}/test/cart_test.go:10\n\n[FAILED] ${body}\n${at}`],
    [
      'below the title',
      `[FAILED] ${body}\n${at}\n${DASHES}\n\nSummarizing 1 Failure:\n  [FAIL] Cart [It] pays\n  ${ROOT}/test/cart_test.go:12`,
    ],
  ])('a log that begins %s', (_, paste) => {
    expect(extractText(paste)).toMatchObject({ failures: [failure], warnings: [] });
  });

  test("a summary's entry on one line", () => {
    const { failures } = extractText(`[FAIL] Cart [It] pays [slow] ${ROOT}/test/cart_test.go:12`);
    expect(failures).toMatchObject([{ name: 'Cart pays', labels: ['slow'], location: 'test/cart_test.go:12' }]);
  });

  test.each(['• [0.1 seconds]', '• [FAILED] [0.1 seconds]'])(
    'a log that ends among the containers under %s names no spec',
    (verdict) => {
      expect(extractText(lines(verdict, 'Cart', `${ROOT}/test/cart_test.go:5`))).toMatchObject({
        passed: [],
        failures: [],
      });
    },
  );

  test.each([
    ['g2-ordered', 'Spec skipped because an earlier spec', 4],
    ['g2-sigterm', '[INTERRUPTED] Interrupted by User', 4],
    ['g2-spec-timeouts', 'This is the Progress Report', 0],
    ['g24-default', 'with an inactive check [BeforeEach]', 0],
  ])('the tail of %s from near "%s" invents no failure', (name, text, linesAbove) => {
    const all = sample(`${name}/build-log.txt`).split('\n');
    const start = all.findIndex((line) => plainText(line).includes(text)) - linesAbove;
    const failed = (part) => names(extractText(part.join('\n')).failures).sort();
    expect(start).toBeGreaterThan(0);
    expect(failed(all.slice(start))).toEqual(failed(all));
  });

  test('a log that ends within the message', () => {
    const { failures } = extractText(lines(...failedBlock('Cart [It] pays', 'half of it').slice(0, 6)));
    expect(failures).toMatchObject([{ name: 'Cart pays', message: 'half of it' }]);
  });

  test.each([`[FAILED] ${body}\n${at}`, `See:\n{ failed [FAILED] ${body}\n${at}\n}`])(
    'a failure with no title asks for it',
    (paste) => {
      expect(extractText(paste)).toMatchObject({
        failures: [],
        warnings: [expect.stringContaining("without its spec's name")],
      });
      expect(names(extractText(paste.replace('[It]', '[BeforeSuite]')).failures)).toEqual(['[BeforeSuite]']);
    },
  );

  test('a report in a code fence, with its keys sorted', () => {
    const report = sample('g2-multi-suite/report.json');
    const sorted = JSON.parse(report).map((suite) =>
      Object.fromEntries(Object.entries(suite).sort(([a], [b]) => a.localeCompare(b))),
    );
    expect(extractText(lines('The report:', '```json', JSON.stringify(sorted), '```'))).toEqual(extractText(report));
  });

  test('prose and source code about specs hold no results', () => {
    const text = lines(
      'The [It] "Cart pays" FAILED twice.',
      '[FAIL] to reproduce',
      'It("pays", func() {',
      '\tFail("x")',
      '})',
    );
    expect(extractText(text)).toMatchObject({
      failures: [],
      jobError: null,
      warnings: ['The input holds no test output.'],
    });
  });
});
