import { expect, test } from 'vitest';
import { checkFailure, checkFiles, checkRuns } from '../../src/advice/check.js';
import { completenessOfPull } from '../../src/judge/completeness.js';
import { recorded, runsOfPull } from '../judge/record.js';
import { judged } from '../judge/story.js';

const failure = (flake, attribution = 'unproven') => ({
  ...{ test: 'Dock berths', otherTests: 0, location: null, message: 'no berth', passedOnRetry: false, nameless: false },
  ...{ flake, attribution },
});
const FLAKE = failure(judged('P F P*9 F P*9'));
const BREAKAGE = failure(judged('P F*4'), 'breakage');
const NEW = failure(null);
const UNJUDGED = failure(FLAKE.flake, null);

/** Every red run of PR 7 has these failures. */
function check(text: string, failures: object[]) {
  const { runs, record } = recorded(text);
  const causes = runs.flatMap(({ id }) => failures.map((each) => ({ ...each, runId: id })));
  const completeness = completenessOfPull(7, runsOfPull(runs, 7), record);
  return checkRuns({ ...completeness, repo: 'a/b', pull: 7, causes, commandOf: ({ job }) => `/test ${job}` });
}

test.each([
  ['every job passed', 'P7 P7:unit', [], 'yes', [], []],
  ['only a known flake failed', 'F7', [FLAKE], 'yes', ['retest'], ['/test e2e']],
  ['a breakage failed too', 'F7', [FLAKE, BREAKAGE], 'yes', ['wait'], []],
  ['a rule ignores the failure', 'F7', [failure('ignored')], 'yes', ['investigate'], []],
  ['a new failure stands beside a known one', 'F7', [FLAKE, NEW], 'no', ['investigate'], []],
  ['the files do not say why it failed', 'F7', [], 'no', ['investigate'], []],
  ['it does not merge', 'M7', [], 'no', ['investigate'], []],
  ['a file is cut off', 'C7', [FLAKE], 'unknown', ['investigate'], []],
  ['it is cut off before any failure', 'C7', [], 'unknown', ['investigate'], []],
  ['it is cut off after a new one', 'C7', [NEW], 'no', ['investigate'], []],
  ['another job was not read', 'F7 U7:unit', [FLAKE], 'unknown', ['retest'], ['/test e2e']],
  ['its retest was not read', 'F7 U7', [FLAKE], 'unknown', ['investigate'], []],
  ['its retest is running', 'F7 R7', [FLAKE], 'unknown', ['retest'], []],
  ['the failure has not been judged', 'F7', [UNJUDGED], 'unknown', ['investigate'], []],
])('%s', (_, text, failures, answer, advice, retest) => {
  const checked = check(text, failures);
  expect(checked).toMatchObject({ answer, retest, hasNew: answer !== 'yes' });
  expect(checked.failed.map((job) => job.advice)).toEqual(advice);
  if (answer !== 'no') expect(checked.unknown.length > 0).toBe(answer === 'unknown');
});

test.each([
  ['nothing failed', [], [], 'yes'],
  ['a new failure passed on its retry', [{ ...NEW, passedOnRetry: true }], [], 'yes'],
  ['a file is cut off', [FLAKE], ['It is cut off.'], 'unknown'],
  ['it is cut off after a new failure', [NEW], ['It is cut off.'], 'no'],
])('in files, %s', (_, failures, doubts, answer) => {
  const origin = { branch: null, mainBranch: 'main', job: null, hasMessage: true };
  expect(
    checkFiles(
      'a/b',
      failures.map((each) => checkFailure(each, origin)),
      doubts,
    ).answer,
  ).toBe(answer);
});

const ofJob = (each, id: string) => ({ ...each, test: null, flake: each.flake && { ...each.flake, id } });
const [OUTAGE, NO_BUILD] = [ofJob(FLAKE, 'outage'), { ...ofJob(NEW, 'build'), message: 'undefined: berth' }];

test.each([
  ['a rerun that dies in its set-up leaves it open', 'F7 F7', [NO_BUILD, OUTAGE], 'unknown'],
  ['one that reaches the tests shows it gone', 'F7 F7', [NO_BUILD, FLAKE], 'yes'],
  ['so does a pass between them', 'F7 P7 F7', [NO_BUILD, null, OUTAGE], 'yes'],
  ['an earlier head’s is no matter', 'F7@a F7@b', [NO_BUILD, OUTAGE], 'yes'],
  ['nor is a known one', 'F7 F7', [FLAKE, OUTAGE], 'yes'],
])('after a failure in an earlier run, %s', (_, text, byRun, answer) => {
  const { runs, record } = recorded(text);
  const causes = byRun.flatMap((each, index) => (each ? { ...each, runId: runs[index].id } : []));
  const completeness = completenessOfPull(7, runsOfPull(runs, 7), record);
  const checked = checkRuns({ ...completeness, repo: 'a/b', pull: 7, causes, commandOf: () => '/test e2e' });
  expect(checked).toMatchObject({ answer, retest: answer === 'yes' ? ['/test e2e'] : [] });
});
