import fc from 'fast-check';
import { expected, failure, notSuccess, REFUSED, timedOut } from './messages.js';

/** Few names and messages, chosen so that they join, split and leave each other in doubt. */
const anyFailure = fc
  .tuple(
    fc.constantFrom('Cart when full should total', 'Cart when full should empty', 'Search should rank', 'TestSync'),
    fc.constantFrom(
      '',
      'Expected\n    <int>: 0',
      expected('<int>: 0', 'to equal', '<int>: 1'),
      timedOut(expected('<int>: 0', 'to equal', '<int>: 1')),
      timedOut(expected('<int>: 0', 'to equal', '<int>: 2')),
      notSuccess('the till is jammed'),
      notSuccess('the till is jammed by a coin'),
      notSuccess('the till is jammed by a note'),
      REFUSED,
    ),
    fc.constantFrom(null, 'pkg/a', 'pkg/b'),
  )
  .map(([name, message, suite]) => failure(name, message, { suite }));

export const anyFailures = fc.array(anyFailure, { minLength: 1, maxLength: 16, size: 'max' });
