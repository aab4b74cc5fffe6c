import { isSuiteNode } from '../../model/test.js';
import type { ResultCollector } from '../collector.js';
import { relativeLocation } from '../location.js';
import type { Failure, TestName } from '../test-result.js';

const RECAPS_SEARCHED = 50;

/** A failure whose title was cut off, wholly (the name is then empty) or in part. `guess` is from an issue's prose. */
export type Fragment = { title: TestName; failure: Failure; guess?: TestName };

/** With no title, it is named by its suite node, by a summary's entry for the same place, or else by the guess. */
export function addFragment(collector: ResultCollector, { title, failure, guess }: Fragment): void {
  const node = `[${failure.node}]`;
  const place = failure.location && relativeLocation(failure.location);
  const listed = collector.results
    .slice(-RECAPS_SEARCHED)
    .findLast((result) => result.isRecap && place !== null && result.failure?.location === place);
  const named = [title, isSuiteNode(node) ? { name: node } : null, listed, guess].find((each) => each?.name);
  if (named) {
    const { name, labels, certainty } = named;
    collector.add({ name, labels, certainty, suite: null, framework: 'ginkgo', status: 'failed', failure });
  } else if (failure.node !== null || failure.message.trim() !== '') {
    collector.addNameless(failure);
    collector.warnings.add("has a failure without its spec's name, which stands above the message; include that line");
  }
}
