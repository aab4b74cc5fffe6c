import { bareLocation } from './header.js';
import type { RecordedFailure } from './spec-failure.js';

/** Ginkgo v1 prints the message and then its bare location; a panic or `-trace` adds the stack. */
export function parseV1Failure(text: string, node: string | null): RecordedFailure {
  const [account = '', stack = ''] = text.split(/^Full stack(?: trace|:)$/im);
  const lines = account.split('\n');
  const end = lines.findLastIndex((line) => bareLocation(line.trim()) !== null);
  const [message = '', panic = ''] = (end < 0 ? lines : lines.slice(0, end)).join('\n').split(/(?<=^Test Panicked)\s/);
  // JUnit has the value of a panic below the location, and the console above it.
  const below = /^Panic: (.*)/ms.exec(lines.slice(end + 1).join('\n'))?.[1] ?? '';
  return { message, location: bareLocation(lines[end]?.trim() ?? ''), node, at: null, panic: panic || below, stack };
}
