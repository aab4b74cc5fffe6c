import { newLink } from '../../src/issues/links.js';
import { placeholder } from '../../src/issues/mirror.js';
import { ALONE } from '../../src/issues/sets.js';
import { MINUTE } from '../../src/model/time.js';
import { fixIn, judged, ruling, story } from '../judge/story.js';

const CONFIG = {
  mode: 'file',
  min_failures: 2,
  infrastructure: true,
  labels: [],
  broken_labels: [],
  quarantine_label: 'flake/quarantined',
};

/** What became of a flake's issue, just before the first run on the base `fix`. */
const ISSUES = {
  open: {},
  fixed: { state: 'closed', closing: { kind: 'fixed' } },
  'closed by hand': { state: 'closed', closing: { kind: 'other' } },
  'not planned': { state: 'closed', closing: { kind: 'not-planned' } },
  'closed, we know not why': { state: 'closed', closing: null },
  deleted: { gone: 'deleted' },
};

type Details = { standings?: object; issue?: object; link?: object; config?: object; lead?: object; history?: object };

/** A flake with the history `text` (see `story`), and with issue 1 in the state `state`, if it has one. */
export function situation(text: string, state: keyof typeof ISSUES | null = null, details: Details = {}) {
  const { now } = story(text);
  const testedFix = fixIn(text, details.standings);
  const history = { ...(state === 'fixed' && { testedFix }), ...details.history };
  const judgement = judged(text, history);
  const { failures } = ruling(text, history);
  const closedAt = testedFix.fix.at || now + MINUTE;
  const runs = failures.filter(({ run }) => run.startedAt < closedAt).map(({ run }) => run.id);
  const written = { verdict: judgement.verdict, runs, proven: runs };
  const issue = state && {
    ...{ ...placeholder(1, null, now), spokenAt: 0, openedFor: 'f', ...ISSUES[state] },
    ...('state' in ISSUES[state] && { closedAt }),
    ...(state === 'fixed' && { fix: testedFix.fix }),
    ...details.issue,
  };
  const link = { ...newLink('f', 1, 'opened', 0), written, ...details.link };
  return {
    ...{ judgement, failures, now, ruleIssue: null, config: { ...CONFIG, ...details.config } },
    linked: issue ? [{ link, issue }] : [],
    company: { ...ALONE, lead: details.lead ?? null },
  } as never;
}
