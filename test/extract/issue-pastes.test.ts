import { describe, expect, test } from 'vitest';
import { extractText } from '../../src/extract/index.js';
import { lines, logs, names, sample } from './samples.js';

const FILE = '/home/prow/go/src/example.com/shop/test/cart_test.go';
const AT = `In [It] at: ${FILE}:12 @ 05/22/26 10:00:00.1`;
const fenced = (...parts) => ['```', ...parts, '```'].join('\n');
const SPYGLASS = fenced('{ failed [FAILED] no receipt', AT, '}');
const FAILURE = { name: 'Cart pays "in full"', location: 'test/cart_test.go:12', message: 'no receipt' };
const TITLE = `Shop Suite: [It] ${FAILURE.name}`;
const QUESTION = '**Which test is flaking?**:';

describe('the name is in the prose', () => {
  test.each([
    ['in backticks', `Failed \`${TITLE}\` on https://example.com/pull/1`],
    ['in backticks with its icon', `The \`${TITLE} expand_less\` failed.`],
    ['in quotes', `It failed on "${TITLE}"`],
    ['in bold', `**${TITLE}**`],
    ['as a link in a list', `- [${TITLE}](https://example.com/1)`],
    ['before a URL', `${TITLE}: https://example.com/1`],
    ['as a table', `${TITLE} expand_less | 18s\n-- | --`],
    ['above its runs', `${TITLE} expand_less\nRun #0: Failed expand_less\t14s`],
    ['as the console has it', 'Cart [It] pays "in full"'],
    ["as the answer to the template's question", `${QUESTION}\n\n${FAILURE.name}\n\n**Link**:`],
  ])('%s', (_, title) => {
    expect(extractText(lines(title, SPYGLASS)).failures).toMatchObject([FAILURE]);
    expect(extractText(lines(title, '', '**Logs**:', SPYGLASS)).failures).toMatchObject([FAILURE]);
  });

  test.each([
    ['the console', fenced('  [FAILED] no receipt', `  ${AT}`)],
    ['Spyglass, on one line', fenced(`{No receipt failed [FAILED] no receipt ${AT} }`)],
    ['Spyglass, without its brace', fenced('failed [FAILED] no receipt', AT)],
    ['Spyglass, with a first line of one word', fenced('{No', 'receipt failed [FAILED] no receipt', AT, '}')],
  ])('of a failure from %s', (_, paste) => {
    const { failures } = extractText(lines(`${TITLE} [slow]`, 'Logs:', paste, 'Thanks!'));
    expect(failures).toMatchObject([{ ...FAILURE, labels: ['slow'] }]);
  });

  test.each([
    ['a link', `${QUESTION}\nhttps://example.com/1\n**Link**:`],
    ['several tests', `${QUESTION}\n- Cart pays in full\n- Cart ships in time\n**Link**:`],
    ['a heading', '# Flaky test: Cart [It] pays\nLogs:'],
  ])('but is not taken from %s', (_, prose) => {
    expect(extractText(lines(prose, SPYGLASS))).toMatchObject({
      failures: [],
      nameless: [{ ...FAILURE, name: null }],
      warnings: [expect.stringContaining("without its spec's name")],
    });
  });

  test('and names one failure only', () => {
    const other = SPYGLASS.replace(':12', ':99');
    expect(extractText(lines(TITLE, 'Logs:', SPYGLASS, 'Another:', other)).failures).toMatchObject([FAILURE]);
  });

  test("and yields to a summary's entry for the same place, above or below", () => {
    const summary = fenced('Summarizing 1 Failure:', '  [FAIL] Cart [It] pays "in full"', `  ${FILE}:12`);
    const prose = `${QUESTION}\nthe cart one\n**Logs**:`;
    expect(extractText(lines(prose, SPYGLASS, summary)).failures).toMatchObject([FAILURE]);
    expect(extractText(lines(prose, summary, SPYGLASS)).failures).toMatchObject([FAILURE]);
  });

  test('and yields to a suite node', () => {
    const paste = lines(TITLE, 'Logs:', SPYGLASS.replace('[It]', '[BeforeSuite]'));
    expect(names(extractText(paste).failures)).toEqual(['[BeforeSuite]']);
  });
});

test.each([
  ['as copied', `{no\nreceipt failed [FAILED] no\nreceipt\n${AT}\n}`],
  ['within a sentence', `I saw {no receipt failed [FAILED] no receipt ${AT} }`],
  ['shortened', `{… failed [FAILED] no receipt\n${AT}}`],
  ["as JUnit's body", `[FAILED] no receipt\n${AT}`],
  ["as JUnit's body, on one line", `[FAILED] no receipt ${AT}`],
])('a failure with no name, %s, keeps its message and location', (_, paste) => {
  const { failures, nameless } = extractText(paste);
  expect([...failures, ...nameless]).toMatchObject([
    { name: null, location: FAILURE.location, message: expect.stringMatching(/^no\sreceipt$/) },
  ]);
});

describe('a code fence', () => {
  const block = ['• [FAILED] [1.0 seconds]', 'Cart [It] pays', `${FILE}:10`, '', '  [FAILED] no receipt'];

  test.each([
    ['Ginkgo', block],
    ['go test', ['--- FAIL: TestCart (0.00s)', 'no receipt']],
  ])('ends a message of %s', (_, output) => {
    expect(extractText(lines(fenced(...output), 'Any ideas?')).failures).toMatchObject([{ message: 'no receipt' }]);
  });

  test('within a message is part of it', () => {
    expect(extractText(lines(...block, '  ```', '  total: 0', '  ```', `  ${AT}`)).failures).toMatchObject([
      { location: 'test/cart_test.go:12', message: 'no receipt\n```\ntotal: 0\n```' },
    ]);
  });
});

describe('colour codes without their escape character', () => {
  test.each(logs.filter((path) => sample(path).includes('\x1b')))('change nothing in %s', (path) => {
    expect(extractText(sample(path).replaceAll('\x1b', '')).failures).toEqual(extractText(sample(path)).failures);
  });

  test('are told from durations', () => {
    const log = lines('[1mstart[0m', '--- FAIL: TestCart (0.00s)', '    cart_test.go:7: rate(x[1m]) took [1m30s]');
    expect(extractText(log).failures).toMatchObject([{ message: 'rate(x[1m]) took [1m30s]' }]);
  });
});

test('a pasted Go subtest stands for its parent, though only the parent names a package', () => {
  const body = (name) => fenced(`{Failed  === RUN   ${name}`, `--- FAIL: ${name} (0.00s)`, '}');
  const paste = lines('cart: TestCart expand_less 1s', body('TestCart'), 'And:', body('TestCart/empty'));
  expect(names(extractText(paste).failures)).toEqual(['TestCart/empty']);
});
