import { describePanic, describeRace } from '../extract/go/stack.js';

/** A panic or a data race. `functions` are where it happened; empty when the stack is missing. */
export type Crash = { text: string; functions: string[] };

const RACE = /WARNING: DATA RACE|race detected during execution of test/;
const PANIC = /^(?:Test Panicked:?\s*(?:In \[.*\s*)?(?:panic: )?|[ \t]*(?:panic|fatal error): )/m;
const STACK = /^[ \t]*\S+\.go:\d+(?: \+0x|[ \t]*$)/m;
const PLACE = /\bin (\S+) \(\S+\.go:\d+\)/g;

/** Closures are numbered by their position, which moves as code is added. */
function functionsIn(description: string): string[] {
  return [...description.matchAll(PLACE)].map(([, name = '']) => name.replace(/\.(?:func|gowrap)\d.*/, ''));
}

/** Reads a full report, or what extraction keeps of one. */
export function readCrash(message: string): Crash | null {
  if (RACE.test(message)) {
    const accesses = STACK.test(message) ? describeRace(message) : message;
    return { text: 'data race', functions: functionsIn(accesses).sort() };
  }
  const panic = /anic|fatal error/.test(message) ? PANIC.exec(message) : null;
  if (!panic) return null;
  const report = message.slice(panic.index + panic[0].length);
  const [value = ''] = report.split(/\n| \[(?:recovered|signal)| Full Stack Trace| goroutine \d| in \S+ \(/, 1);
  // After a timeout the stacks show whatever was running.
  const place = value.startsWith('test timed out') ? '' : STACK.test(report) ? describePanic(report) : report;
  return { text: value ? `panic: ${value}` : 'panic', functions: functionsIn(place).slice(0, 1) };
}
