import { describe, expect, test } from 'vitest';
import {
  completenessOfBranch,
  completenessOfJobs,
  completenessOfPull,
  mayBePushedBack,
} from '../../src/judge/completeness.js';
import { HOUR } from '../../src/model/time.js';
import { recorded, runsOfPull } from './record.js';
import { START } from './story.js';

/** Each job's result, and then each gap. */
const inWords = ({ jobs = [], gaps }) =>
  [
    ...jobs.map(({ job, decisive }) => `${job} ${decisive?.result ?? 'none'}`),
    ...gaps.map(({ job, kind }) => `${job} is ${kind}`),
  ].join(', ');

describe('of a PR', () => {
  test.each([
    ['each job’s latest run counts', 'F7 P7 F7:unit', {}, 'e2e success, unit failure'],
    ['only the newest head counts', 'F7@a:unit F7@a P7@b', {}, 'e2e success'],
    ['a re-run of an old head is not the latest', 'P7@a F7@b P7@a', {}, 'e2e failure'],
    ['nor is a red one', 'F7@a P7@b F7@a', {}, 'e2e success'],
    ['an abort leaves the result standing', 'P7 A7', {}, 'e2e success'],
    ['but gives none', 'A7', {}, 'e2e none, e2e is aborted'],
    ['a job that is running has not passed', 'P7 R7', {}, 'e2e success, e2e is running'],
    ['a red run that is cut off', 'C7', {}, 'e2e failure, e2e is partial'],
    ['one that a later failure follows', 'C7 F7', {}, 'e2e failure, e2e is partial'],
    ['one that a pass follows', 'C7 P7', {}, 'e2e success'],
    ['a job whose logs are refused', 'P7 U7@a:unit', {}, 'e2e success, unit none, unit is unread'],
    ['one whose head is not known', 'P7 U7:unit', {}, 'e2e success, unit none, unit is unread'],
    ['one that came first', 'U7:unit +1d P7', {}, 'e2e success, unit none, unit is unread'],
    ['one that was retested', 'U7 P7', {}, 'e2e success'],
    ['one that may be of a newer head', 'P7 U7 P7', {}, 'e2e success, e2e is unread'],
    ['one that may have been this head’s first', 'U7 F7@b P7@a', {}, 'e2e success, e2e is unread'],
    ['one of an earlier head', 'U7:unit P7@a P7@b', {}, 'e2e success'],
    ['another PR’s unread run', 'P7 U8 C8', {}, 'e2e success'],
    ['an unread run of any PR', 'P7 U?', {}, 'e2e success, e2e is unread'],
    ['one from long before', 'P8:unit U?:unit +1d P7', {}, 'e2e success'],
    ['one of a job that tests only merged code', 'P:nightly P7 U?:nightly', {}, 'e2e success'],
    ['one of another branch’s job', 'P8:old/old P7 U?:old', {}, 'e2e success'],
    ['a job that has not been listed lately', 'P7 +2d', { e2e: 1 }, 'e2e success, e2e is stale'],
    ['one that may have run it unseen', 'P8:unit P7 +2d', { unit: 1 }, 'e2e success, unit is stale'],
    ['one that was long idle by then', 'P8:unit +20d P7', { unit: 1 }, 'e2e success'],
    ['one that tests only merged code', 'P:nightly P7 +2d', { nightly: 1 }, 'e2e success'],
  ])('%s', (_, text, listed, want) => {
    const { runs, record } = recorded(text, listed);
    expect(inWords(completenessOfPull(7, runsOfPull(runs, 7), record))).toBe(want);
  });

  test.each([
    ['F7@a F7@a P7@b F7@b', false],
    ['F7@a P7@b F7@a', true],
    ['F7@a P7@b R7@a:unit P7@b', true],
    ['F7@a P7@b F7@a P7@c', false],
  ])('after %s, that it may have been pushed back is %s', (text, want) => {
    expect(mayBePushedBack(recorded(text).runs)).toBe(want);
  });

  test.each([
    ['an earlier commit', 'F7@a P7@b F7@a', 'a', 'a: e2e failure'],
    ['whose jobs have not all run again', 'F7@a:unit P7@b:unit P7@a', 'a', 'a: e2e success, unit failure'],
    ['beside an unread run', 'P7@a P7@b P7@a U7', 'a', 'a: e2e success, e2e is unread'],
    ['the newest commit', 'F7@a P7@b F7@a', 'b', 'b: e2e success'],
    ['a commit that has no run', 'F7@a P7@b F7@a', 'c', 'b: e2e success'],
  ])('the code host shows %s', (_, text, shown, want) => {
    const { runs, record } = recorded(text);
    const found = completenessOfPull(7, runsOfPull(runs, 7), record, shown);
    expect(`${found.head}: ${inWords(found)}`).toBe(want);
  });
});

describe('of a branch', () => {
  test.each([
    ['each job’s latest run counts', 'F P F:unit', {}, 'e2e success, unit failure'],
    ['a re-run of an old commit is not the latest', 'P@a F@b P@a', {}, 'e2e failure'],
    ['even if another job tested it first', 'P@a:unit F@b P@a', {}, 'e2e failure, unit success'],
    ['a red re-run of an old commit spoils nothing', 'P@a P@b F@a', {}, 'e2e success'],
    ['a run that is still going leaves the result standing', 'P R', {}, 'e2e success'],
    ['but not for long', 'P R +1d', {}, 'e2e success, e2e is running'],
    ['a run that names no branch is of its job’s', 'P F/none', {}, 'e2e failure'],
    ['a newest commit with only an abort has none', 'P A', {}, 'e2e success, e2e is aborted'],
    ['the newest run is unread', 'P U', {}, 'e2e success, e2e is unread'],
    ['its logs are', 'P U@b', {}, 'e2e success, e2e is unread'],
    ['a later one was read', 'P U U P', {}, 'e2e success'],
    ['one may have been the first of the “newest” commit', 'U F@b P@a', {}, 'e2e success, e2e is unread'],
    ['a job none of whose runs could be read', 'P U:unit', {}, 'e2e success, unit is unread'],
    ['another branch’s unread run', 'P P:old/old U:old', {}, 'e2e success'],
    ['a red run does not expire', 'F +15d', {}, 'e2e failure'],
    ['a periodic that the branch went on without is retired', 'F:old +15d P', {}, 'e2e success'],
    ['but not while it was not listed', 'F:old +15d P', { old: 10 }, 'e2e success, old failure, old is stale'],
    ['a postsubmit waits for the next commit', 'F@a:post +15d P@a', {}, 'e2e success, post failure'],
    ['and is retired a window after that', 'F@a:post P@b +15d P@b', {}, 'e2e success'],
    ['the last sync was days ago', 'P +10d', { e2e: 10 }, 'e2e success, e2e is stale'],
    ['one unread PR is no breakage', 'P P1:pull U2:pull', {}, 'e2e success'],
    ['but four may be', 'P P1:pull U2:pull F3:pull U4:pull F5:pull', {}, 'e2e success, pull is unread'],
    ['until two have passed', 'P U2:pull*4 P3:pull P4:pull', {}, 'e2e success'],
  ])('%s', (_, text, listed, want) => {
    const { merged, record } = recorded(text, listed);
    expect(inWords(completenessOfBranch('main', merged, record))).toBe(want);
  });

  test.each([
    ['is passed over', 'P:old/old +15d P', 'e2e success'],
    ['unless it was left red', 'F:old/old +15d P', 'e2e success, old failure'],
    ['or is the main one', 'P +15d P:old/old', 'e2e success, old success'],
  ])('in the whole repo, one that is no longer tested %s', (_, text, want) => {
    const { merged, record } = recorded(text);
    expect(inWords(completenessOfBranch(null, merged, record))).toBe(want);
  });
});

test.each([
  ['all were read', 'P F P', {}, ''],
  ['one is unread, though later ones were read', 'P P U P', {}, 'e2e is unread'],
  ['one is cut off', 'P P C1', {}, 'e2e is partial'],
  ['one from before is unread', 'U P P', {}, ''],
  ['another job’s is', 'P P U:unit', {}, ''],
  ['the job has not been listed lately', 'P +2d', { e2e: 1 }, 'e2e is stale'],
])('of a job’s runs since a failure, %s', (_, text, listed, want) => {
  expect(inWords({ gaps: completenessOfJobs(['e2e'], START + HOUR, recorded(text, listed).record) })).toBe(want);
});
