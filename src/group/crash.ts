/** A panic or a data race. `functions` are where it happened; empty when the stack is missing. */
export type Crash = { text: string; functions: string[] };

const PANIC = /^(?:Test Panicked:?\s*|\s*(?:panic|fatal error): )/m;
const FRAME = /(?:^|\s)((?:[\w.-]+\/)*[\w-]+\.(?:\(\*?[\w.[\]]+\)\.)?[\w.[\]-]+)\([^\n]{0,400}?\)\s+\S+\.go:\d+/g;
/** Frames that every crash has, and that say nothing of its cause. */
const PLUMBING =
  /^(?:runtime|testing|reflect|sync|internal|time)[./]|onsi\/g(?:inkgo|omega)|stretchr\/testify|pkg\/util\/runtime\./;
const RACE_ACCESS = /(?:[Rr]ead|[Ww]rite) at 0x[\da-f]+ by /;

/** Closures are numbered by their position, which moves as code is added. */
function firstFunction(stack: string): string[] {
  for (const [, name = ''] of stack.matchAll(FRAME)) {
    if (!PLUMBING.test(name)) return [name.slice(name.lastIndexOf('/') + 1).replace(/\.(?:func|gowrap)\d[\w.]*$/, '')];
  }
  return [];
}

export function readCrash(message: string): Crash | null {
  const race = message.indexOf('WARNING: DATA RACE');
  if (race !== -1) {
    const accesses = message.slice(race).split(RACE_ACCESS).slice(1, 3);
    return { text: 'data race', functions: accesses.flatMap(firstFunction).sort() };
  }
  if (message.includes('race detected during execution of test')) return { text: 'data race', functions: [] };
  const panic = PANIC.exec(message);
  if (!panic) return null;
  const rest = message.slice(panic.index + panic[0].length).replace(/^In \[[^\n]*\s*/, '');
  const value =
    rest.replace(/^panic: /, '').split(/\n|\s\[(?:recovered|signal)|\sFull Stack Trace|\sgoroutine \d/, 1)[0] ?? '';
  // After a timeout the stacks show whatever was running.
  const functions = value.startsWith('test timed out') ? [] : firstFunction(rest);
  return { text: `panic: ${value}`.trim(), functions };
}
