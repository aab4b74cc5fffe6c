import type { Instant } from '../model/time.js';
import { Trace } from './compare/trace.js';
import { entryAt } from './entry.js';
import type { Reader } from './folder.js';
import { GoTestReader } from './go-tests.js';
import { type Page, pagesOf } from './pages.js';
import type { LogFile } from './sources.js';
import { SpecReader, type SpecRun } from './spec-runs.js';
import type { Failed } from './target.js';
import { TROUBLE } from './trouble.js';

/** A test to look for in a run. A job's own failure has no `framework`. */
export type TestToTrace = Pick<Failed, 'name' | 'framework' | 'location' | 'failedAt'>;

/** The specs of a run's build logs, and the traces of the wanted tests that are no specs. */
export type Outputs = { specs: SpecRun[]; traces: Map<string, Trace>; isWhole: boolean };

/** A script or the CI system gives up. The lines above say why, whatever their words, and those below are clean-up. */
const EXIT = /^g?make(?:\[\d+\])?: \*\*\*|^##\[error\]/;
const ABOVE_AN_EXIT = 2;
const NOTABLE = new RegExp(`${TROUBLE.source}|make(?:\\[\\d+\\])?: \\*`, 'gi');

/** The lines of a whole log that read like trouble. */
class JobReader {
  readonly trace = new Trace();

  constructor(private readonly near: Instant) {}

  read(file: string, page: Page): void {
    for (let index = page.find(NOTABLE, 0); index < page.length; index = page.find(NOTABLE, index + 1)) {
      const entry = entryAt(file, page, index, this.near);
      if (EXIT.test(entry.says)) {
        for (let above = Math.max(index - ABOVE_AN_EXIT, 0); !this.trace.lastLine && above < index; above++)
          this.trace.add({ ...entryAt(file, page, above, this.near), isMarkedAsError: true });
        this.trace.lastLine = entry.line;
      }
      this.trace.add(entry);
    }
  }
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
  // A log with one failure in it is that failure's, if nothing marks a part of it as the test's own.
  const [alone] = isPassingRun ? [] : tests.length === 1 && !tests[0]?.failedAt ? tests : named(undefined);
  const job = alone && new JobReader(near);
  let isWhole = true;
  // A step's own log comes before the job's, which may repeat only its end.
  const outputs = files.filter(({ source }) => source.role === 'output').sort((a, b) => b.name.length - a.name.length);
  for (const file of outputs) {
    const blocks = isPassingRun && wanted.names.length === 0 ? null : new SpecReader(file.name, near, wanted, specs);
    const read = async (bytes: AsyncIterable<Uint8Array>): Promise<void> => {
      for await (const page of pagesOf(bytes)) {
        blocks?.read(page);
        goTests.read(file.name, page);
        job?.read(file.name, page);
      }
    };
    isWhole = (await reader.read(file, read, true)) && isWhole;
    blocks?.end();
  }
  const traces = goTests.end();
  if (alone && job && !traces.get(alone.name)?.tallies().length) traces.set(alone.name, job.trace);
  return { specs, traces, isWhole };
}
