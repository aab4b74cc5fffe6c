import type { Instant } from '../model/time.js';
import type { Trace } from './compare/trace.js';
import type { Reader } from './folder.js';
import { GoTestReader } from './go-tests.js';
import { pagesOf } from './pages.js';
import type { LogFile } from './sources.js';
import { SpecReader, type SpecRun } from './spec-runs.js';
import type { Failed } from './target.js';
import { JobReader, MessageReader, openingOf } from './unmarked-output.js';

/** A test to look for in a run. A job's own failure has no `framework`. */
export type TestToTrace = Pick<Failed, 'name' | 'framework' | 'location'> & { message?: string };

/** The specs of a run's build logs, and the traces of the wanted tests that are no specs. */
export type Outputs = { specs: SpecRun[]; traces: Map<string, Trace>; isWhole: boolean };

/** By the failure's name. Only Go's and Ginkgo's output is sure to be the test's own, so these are for an excerpt alone. */
function readersOfUnmarked(tests: TestToTrace[], near: Instant): Map<string, JobReader | MessageReader> {
  const openings = tests.map(({ message = '' }) => openingOf(message));
  const readers = new Map<string, JobReader | MessageReader>();
  for (const [index, { name, framework }] of tests.entries()) {
    const opening = openings[index] ?? null;
    const isShared = openings.indexOf(opening) !== openings.lastIndexOf(opening);
    if (!framework) readers.set(name, new JobReader(opening, near));
    else if (opening && !isShared) readers.set(name, new MessageReader(opening, near));
  }
  return readers;
}

export async function readOutputs(
  reader: Reader,
  files: LogFile[],
  tests: TestToTrace[],
  { near, isPassingRun }: { near: Instant; isPassingRun: boolean },
): Promise<Outputs> {
  const specs: SpecRun[] = [];
  const named = (framework: TestToTrace['framework']): TestToTrace[] =>
    tests.filter((test) => test.framework === framework);
  const wanted = { names: named('ginkgo').map(({ name }) => name), isPassingRun };
  const goTests = new GoTestReader(new Map(named('go').map(({ name, location }) => [name, location ?? null])), near);
  const unmarked = readersOfUnmarked(isPassingRun ? [] : tests, near);
  let isWhole = true;
  const hasAll = (): boolean =>
    isPassingRun && tests.every(({ name }) => specs.some((spec) => spec.trace && spec.name === name));
  // A step's own log comes before the job's, which may repeat only its end.
  const outputs = files.filter(({ source }) => source.role === 'output').sort((a, b) => b.name.length - a.name.length);
  for (const file of outputs) {
    const blocks = isPassingRun && wanted.names.length === 0 ? null : new SpecReader(file.name, near, wanted, specs);
    const read = async (bytes: AsyncIterable<Uint8Array>): Promise<void> => {
      for await (const page of pagesOf(bytes)) {
        blocks?.read(page);
        goTests.read(file.name, page);
        for (const each of unmarked.values()) each.read(file.name, page);
        if (hasAll()) return;
      }
    };
    if (hasAll()) break;
    isWhole = (await reader.read(file, read, !isPassingRun)) && isWhole;
    blocks?.end();
  }
  const traces = goTests.end();
  for (const [name, { trace }] of unmarked) {
    trace.writers.clear();
    if (!traces.get(name)?.tallies().length) traces.set(name, trace);
  }
  return { specs, traces, isWhole };
}
