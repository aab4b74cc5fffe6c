import type { FilingCase } from '../issues/coverage.js';
import type { FixOutcome } from '../issues/fix.js';
import { isInForce } from '../issues/quarantine.js';
import { runLink } from '../issues/text/citations.js';
import { listFindings } from '../issues/text/findings.js';
import { code, cut, fence } from '../issues/text/inert.js';
import type { TextOptions } from '../issues/text/options.js';
import { periodOfRates } from '../judge/onset.js';
import type { ExplainedFailure } from '../model/explanation.js';
import type { FailureInput } from '../model/flake.js';
import type { Judgement } from '../model/judgement.js';
import { bullets, count, day, listOf, paragraphs, words } from '../model/phrases.js';
import type { FlakeQuarantine } from '../model/quarantine.js';
import type { RunRef } from '../model/run.js';
import type { FlakeNote } from './document.js';
import { flakeLink, joined, reportedIn, text } from './document.js';
import { markdownOf } from './markdown.js';
import { describeApproval, workOn } from './work.js';

const MESSAGE_LENGTH = 2000;
const PLACES_SHOWN = 5;

export type FlakeFacts = FlakeNote &
  Judgement & {
    tests: { name: string }[];
    latestFailure: (Pick<FailureInput, 'message' | 'location'> & { run: RunRef }) | null;
    filing: FilingCase;
    repo: string;
    fix: FixOutcome | null;
    quarantine: FlakeQuarantine | null;
    explained: ExplainedFailure[];
  };

/** A flake in a screenful of Markdown. */
export function renderFlake(flake: FlakeFacts, options: TextOptions): string {
  const { tests, latestFailure, issue, filing, fix, quarantine } = flake;
  const { verdict, summary, rate, firstSeen, lastSeen, byJob, byBranch, prsBlocked } = flake;
  const where = (places: { name: string; failures: number; executions: number }[]): string =>
    listOf(
      places
        .filter(({ failures }) => failures > 0)
        .map((each) => `${code(each.name)} (${each.failures} of ${each.executions})`),
      PLACES_SHOWN,
    );
  const [jobs, branches] = [
    where(byJob.map((each) => ({ ...each, name: each.job }))),
    where(byBranch.map((each) => ({ ...each, name: each.branch }))),
  ];
  return paragraphs(
    markdownOf(text`${flakeLink(flake)}: ${verdict}; ${joined('; ', [reportedIn(flake), workOn(flake)])}.`, options),
    bullets([
      summary,
      `It failed ${rate.failures} of ${count(rate.executions, 'run')} ${periodOfRates(flake)}, and blocked ${count(prsBlocked, 'PR')}.`,
      `First seen ${day(firstSeen)}, last seen ${day(lastSeen)}.`,
      jobs && `Jobs: ${jobs}.`,
      branches && `Branches: ${branches}.`,
      tests.length > 1 &&
        `Tests: ${listOf(
          tests.map(({ name }) => code(name)),
          PLACES_SHOWN,
        )}.`,
      quarantine && isInForce(quarantine) && `It is quarantined ${describeApproval(quarantine)}.`,
      fix && `${fix.title}. ${fix.detail}`,
      !issue && filing.why !== summary && filing.why,
    ]),
    listFindings(flake.explained, options),
    latestFailure &&
      `${words('Its latest failure, in', runLink(latestFailure.run, options), latestFailure.location && `at ${code(latestFailure.location)}`)}:`,
    latestFailure && fence('text', cut(latestFailure.message, MESSAGE_LENGTH)),
  );
}
