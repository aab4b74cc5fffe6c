import { isSuiteNode } from '../../model/test.js';
import type { Findings } from '../findings.js';
import { relativeLocation } from '../location.js';
import type { Failure, TestName } from '../outcome.js';

const RECAPS_SEARCHED = 50;

/** A failure whose title was cut off, wholly (the name is then empty) or in part. `guess` is from an issue's prose. */
export type Fragment = { title: TestName; failure: Failure; guess?: TestName };

/** With no title, it is named by its suite node, by a summary's entry for the same place, or else by the guess. */
export function addFragment(findings: Findings, { title, failure, guess }: Fragment): void {
  const node = `[${failure.node}]`;
  const place = failure.location && relativeLocation(failure.location);
  const listed = findings.outcomes
    .slice(-RECAPS_SEARCHED)
    .findLast((outcome) => outcome.isRecap && place !== null && outcome.failure?.location === place);
  const named = [title, isSuiteNode(node) ? { name: node } : null, listed, guess].find((each) => each?.name);
  if (named) {
    const { name, labels, certainty } = named;
    findings.add({ name, labels, certainty, suite: null, framework: 'ginkgo', status: 'failed', failure });
  } else if (failure.node !== null || failure.message.trim() !== '') {
    findings.addNameless(failure);
    findings.warnings.add("has a failure without its spec's name, which stands above the message; include that line");
  }
}
