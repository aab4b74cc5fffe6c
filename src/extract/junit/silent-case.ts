import { ResultCollector } from '../collector.js';
import { rustPanic } from '../exception.js';
import { diagnoseOutput } from '../job/diagnoser.js';
import { LogReader } from '../log/reader.js';
import { type Failure, failureOf, hasFailed } from '../test-result.js';
import type { Problem } from './case.js';

/** CTest and Bazel run whole programs, and say at most how one ended. */
const EXIT_ONLY = /^(?:Failed|exited with (?:error )?code \d+|test failure)?$/i;
const STOPPED = /^(?:Timeout|timed out|SEGFAULT|(?:Subprocess|Child) aborted)$/i;

export function isSilent({ message, type, body }: Problem): boolean {
  return body.trim() === '' && (EXIT_ONLY.test(message || type) || STOPPED.test(message));
}

/** The first test that failed within the program, or else the error that it printed. */
export function failureInOutput(name: string, { message }: Problem, output: string): Failure {
  const collector = new ResultCollector();
  const reader = new LogReader(collector);
  reader.write(output);
  reader.end();
  const inner = rustPanic(output) ?? collector.results.find(hasFailed)?.failure;
  const told = inner?.message || diagnoseOutput(output, name).error.message;
  return failureOf({
    message: STOPPED.test(message) ? `${message}\n${told}` : told,
    location: inner?.location ?? null,
  });
}
