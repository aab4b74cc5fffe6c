import { describe, expect, test } from 'vitest';
import { findCoveringIssue, issuesNamingTest } from '../../src/issues/adoption/index.js';
import { expected, failure, notSuccess, testify, timedOut, webhookError } from '../group/messages.js';

const LEAF = 'should total the items and their tax';
const CART = `Cart when it holds two items ${LEAF}`;
const OTHER = `Wishlist when it is shared ${LEAF}`;
const RUN = { job: 'pull-widget-e2e', build: '2057761190188158976' };
const LINK = `https://prow.example.test/view/gs/logs/pr-logs/pull/o_r/7/${RUN.job}/${RUN.build}`;

const count = (actual: number, wanted: number) =>
  timedOut(expected(`<int>: ${actual}`, 'to equal', `<int>: ${wanted}`));
const fenced = (text: string) => `**Failure message**:\n\`\`\`\n${text}\n\`\`\`\n`;
const at = (node = 'It') => `In [${node}] at: /src/test/e2e/cart_test.go:41 @ 01/02/26 10:00:00.000`;
const spyglass = (name: string, message: string) =>
  fenced(`Shop Suite: kindest/node:v1.33.1: [It] ${name} expand_less\t48s\n{ failed [FAILED] ${message}\n${at()}\n}`);

const issue = (title: string, body = '', more = {}) => ({ number: 1, title, body, state: 'open' as const, ...more });
const covers = (each, title: string, body = '') =>
  findCoveringIssue({ failures: [each], runs: [RUN] }, [issue(title, body)]) === 1;

describe("a spec's own flake", () => {
  const flake = failure(CART, count(0, 2), { location: 'test/e2e/cart_test.go:44' });

  test.each([
    ['its name in the title', `[Flaky test] ${CART}`, ''],
    ['its name alone', CART, ''],
    ['its name in the body', 'Flaky cart test', `Which test: \`${CART}\` [feature:cart]\r\n`],
    ['its name in a sentence', 'CI trouble', `"${CART}" fails now and then`],
    ['its name wrapped over lines', 'Flaky cart test', `Cart when it holds two items\n  ${LEAF}`],
    ['a title cut mid-word', `Flaky: ${CART.slice(0, 50)}`, ''],
    ['a title without the containers', `[flaky e2e] ${LEAF}`, ''],
    ['a title with residue of Spyglass', `Shop Suite: kindest/node:v1.30.0: [It] ${CART} expand_less`, ''],
    ['the same assertion, pasted', 'Red job', spyglass(CART, count(1, 2))],
    ['the same assertion, shown twice', CART, fenced(`{${count(1, 2)} failed [FAILED] ${count(1, 2)}\n${at()}\n}`)],
    ['the same assertion, with no fence', CART, `It said:\n\n${count(1, 2)}\n\n**Notes**: none`],
    ['the same assertion on one line', CART, fenced(count(1, 2).replace(/\s+/g, ' '))],
    ['the same assertion at the same place, with no name', 'Red job', fenced(`[FAILED] ${count(1, 2)}\n${at()}`)],
    ['one of several pastes', 'Two flakes', spyglass(OTHER, count(0, 5)) + spyglass(CART, count(1, 2))],
    ['its name and a command', `Flaky: ${CART}`, fenced('ginkgo --until-it-fails ./test/e2e')],
    ['only a link to its run', 'e2e went red', LINK],
    ['a link to its log', 'e2e went red', `https://prow.example.test/log?job=${RUN.job}&id=${RUN.build}`],
  ])('is covered by %s', (_what, title, body) => {
    expect(covers(flake, title, body)).toBe(true);
  });

  test.each([
    ['another assertion of the spec', `Flaky: ${CART}`, spyglass(CART, count(0, 3))],
    ['another assertion, with no name in the paste', `Flaky: ${CART}`, fenced(notSuccess('the till is jammed'))],
    ['the same assertion in another spec', 'Flaky wishlist', spyglass(OTHER, count(0, 2))],
    ['a longer name', `Flaky: ${CART} in euros`, ''],
    ['a name with another container before it', `Flaky: Guest ${CART}`, spyglass(`Guest ${CART}`, count(0, 2))],
    ['a short title whose body names another spec', `Flaky: ${LEAF}`, OTHER],
    ['a short title whose paste is of another spec', `Flaky: ${LEAF}`, spyglass(OTHER, count(0, 2))],
    ['a title that is only its containers', 'Flaky: Cart when it holds two items', ''],
    ['an issue that reports no failure', 'Speed up the suite', `The slowest spec is ${CART}.`],
    ['another failure of the same run', 'Red job', `${LINK}\n${spyglass(OTHER, count(0, 5))}`],
    ['a link under the name of another spec', `Flaky: ${OTHER}`, LINK],
    ['a link to another run', 'e2e went red', `${LINK}1`],
  ])('is not covered by %s', (_what, title, body) => {
    expect(covers(flake, title, body)).toBe(false);
  });

  test('goes to an open issue, then to an original, then to the surest, then to the oldest', () => {
    const best = (...issues) =>
      findCoveringIssue(
        { failures: [flake], runs: [] },
        issues.map((each, index) => ({ ...each, number: index + 1 })),
      );
    const closed = { state: 'closed' };
    expect(best(issue(CART, '', closed), issue(CART))).toBe(2);
    expect(best(issue(CART, 'Duplicate of #2', closed), issue(CART, '', closed))).toBe(2);
    expect(best(issue(CART), issue(CART, spyglass(CART, count(1, 2))))).toBe(2);
    expect(best(issue(CART), issue(CART))).toBe(1);
  });
});

test('an error of the infrastructure is covered under any spec, or none', () => {
  const flake = failure(CART, webhookError('morder', 'connection refused'));
  expect(covers(flake, 'Flaky wishlist', spyglass(OTHER, webhookError('vcart', 'connection refused')))).toBe(true);
  expect(covers(flake, 'Webhook down', fenced(webhookError('vcart', 'connection refused').split('\n')[2]))).toBe(true);
  expect(covers(flake, 'Webhook down', fenced(webhookError('vcart', 'x509: expired')))).toBe(false);
  expect(covers(flake, CART, spyglass(CART, count(0, 2)))).toBe(false);
  const widespread = { failures: [flake, { ...flake, name: OTHER }], runs: [] };
  expect(findCoveringIssue(widespread, [issue(CART)])).toBeNull();
});

test('a distinctive error is covered by an issue that has it for its title', () => {
  const flake = failure(CART, notSuccess('the ledger rejected entry e-1: journal segment 12 is sealed'));
  expect(covers(flake, '[flake] the ledger rejected entry: journal segment is sealed')).toBe(true);
  expect(
    covers(
      failure(CART, notSuccess('timed out waiting for the condition')),
      'flake: timed out waiting for the condition',
    ),
  ).toBe(false);
});

test('an outage is not covered by the report of one test that it hit', () => {
  const outage = { failures: [failure(CART, count(0, 2))], runs: [], tests: [{ name: CART }, { name: OTHER }] };
  expect(findCoveringIssue(outage, [issue(CART, spyglass(CART, count(1, 2)))])).toBeNull();
});

test('a spec that is described in other words is covered only if its message is quoted too', () => {
  const flake = failure(CART, timedOut('The sum never settled'));
  const body = 'With two items held, the spec that totals them and their tax fails';
  expect(covers(flake, 'Cart e2e is unstable', `${body} with "The sum never settled".`)).toBe(true);
  expect(covers(flake, 'Cart e2e is unstable', body)).toBe(false);
  expect(covers(flake, 'Wishlist e2e is unstable', `${body} with "The sum never settled".`)).toBe(false);
});

test('a Go test is told from its parent and siblings, and by its output', () => {
  const flake = failure('TestStore/empty_key', testify('Not equal: \nexpected: 3\nactual  : 2'));
  const output = (error: string) =>
    fenced(`--- FAIL: TestStore/empty_key (0.1s)\n    ${testify(error).replaceAll('\n', '\n    ')}`);
  expect(covers(flake, 'Flaky TestStore/empty_key')).toBe(true);
  expect(covers(flake, 'Flaky store test', output('Not equal: \nexpected: 3\nactual  : 0'))).toBe(true);
  expect(covers(flake, 'Flaky TestStore/empty_key', output('Should be true'))).toBe(false);
  expect(covers(flake, 'Flaky TestStore/empty_key_twice')).toBe(false);
  expect(covers(flake, 'Flaky TestStore')).toBe(false);
  expect(covers({ ...flake, name: 'TestStore' }, 'Flaky TestStoreWatch')).toBe(false);
});

test('a setup node is not covered by its name alone', () => {
  const flake = failure('[BeforeSuite]', count(0, 2), { suite: 'Shop Suite: v1.30.1' });
  expect(covers(flake, 'Flaky [BeforeSuite]')).toBe(false);
  expect(covers(flake, 'Flaky Shop Suite: [BeforeSuite]')).toBe(true);
  expect(covers(flake, 'Flaky setup', fenced(`[FAILED] ${count(1, 2)}\n${at('BeforeSuite')}`))).toBe(true);
  expect(
    covers(flake, 'Flaky Shop Suite: [BeforeSuite]', fenced(`[FAILED] ${count(1, 3)}\n${at('BeforeSuite')}`)),
  ).toBe(false);
});

test('a job failure is covered by its error within a pasted log', () => {
  const flake = failure(null, 'ERROR: failed to start node kind-worker2: kubelet is not healthy after 240s');
  expect(
    covers(
      flake,
      'Jobs die',
      fenced('Creating nodes\nERROR: failed to start node kind-worker: kubelet is not healthy after 12s'),
    ),
  ).toBe(true);
  expect(covers(flake, 'Jobs die', fenced('ERROR: failed to start node kind-worker: no image'))).toBe(false);
});

test('earlier issues are found by name, whatever they show, and an edit is noticed', () => {
  const issues = [issue(CART, spyglass(CART, count(0, 9))), issue(OTHER, '', { number: 2 })];
  expect(issuesNamingTest(CART, issues)).toEqual([1]);
  expect(issuesNamingTest(CART, [issue(OTHER)])).toEqual([]);
});

test("a known trouble is covered by another test's report only if their errors are the same", () => {
  const sandbox = (reason: string) => notSuccess(`failed to create pod sandbox: ${reason}`);
  const flake = failure(CART, sandbox('the range has no address left'));
  expect(covers(flake, 'Red job', spyglass(OTHER, sandbox('the range has no address left')))).toBe(true);
  expect(covers(flake, 'Red job', spyglass(OTHER, sandbox('its network plugin is not initialized')))).toBe(false);
  const slow = failure(CART, webhookError('morder', 'context deadline exceeded'));
  expect(covers(slow, 'Red job', spyglass(OTHER, webhookError('vcart', 'EOF')))).toBe(false);
});
