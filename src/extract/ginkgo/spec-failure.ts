import type { Step } from '../../model/results.js';
import type { Instant } from '../../model/time.js';
import { firstOwnFrame, isLibraryFile } from '../go/stack.js';
import { type Failure, failureOf } from '../test-result.js';
import { innerLocationOf, namespaceIn } from './clues.js';

export const STEPS_KEPT = 6;

/** One failure as Ginkgo records it, whichever output it was read from. */
export type RecordedFailure = {
  message: string;
  location: string | null;
  node: string | null;
  at: Instant | null;
  /** The value of a panic, and the stack that goes with it. */
  panic: string;
  stack: string;
};

export function specFailure(recorded: RecordedFailure, steps: Step[]): Failure {
  const text = recorded.message.replace(/^Failure recorded during attempt \d+:\s/, '');
  const message = recorded.panic.trim() === '' ? text : `${text.trimEnd()}\n${recorded.panic.trim()}`;
  // Every nil dereference is located in Go's runtime, which tells one from another by nothing.
  const isInRuntime = (recorded.location === null || isLibraryFile(recorded.location)) && /Panicked/.test(text);
  return failureOf({
    message,
    location: (isInRuntime && firstOwnFrame(recorded.stack)?.location) || recorded.location,
    innerLocation: innerLocationOf(message),
    node: recorded.node,
    failedAt: recorded.at,
    steps: steps.slice(-STEPS_KEPT),
    namespace: namespaceIn([...steps.map((step) => step.text).reverse(), message]),
  });
}

/** An interrupt is no fault of the spec, except that early versions told of the suite's timeout in that way. */
export function wasOnlyInterrupted(message: string): boolean {
  return !message.startsWith('Interrupted by Timeout');
}
