import type { PassedTest } from '../../model/explanation.js';
import type { Instant } from '../../model/time.js';
import { type Budget, Reader, type RunFolder } from '../folder.js';
import { readOutputs, type TestToTrace } from '../own-output.js';
import { pagesOf } from '../pages.js';
import { MAX_REPORT_BYTES, readReport, readTimelines } from '../reports.js';
import { logFilesOf } from '../sources.js';
import type { SpecRun } from '../spec-runs.js';
import { OtherLogs, writerOf } from './other-logs.js';
import { summaryOf } from './summary.js';
import { Trace } from './trace.js';

/** `writers` are the controllers that the failed run shows to handle the suite's objects. No other's log is opened. */
export type Reading = { tests: TestToTrace[]; writers: string[]; near: Instant; budget: Budget };

const JUNIT = /(?:^|\/)junit[^/]*\.xml(?:\.gz)?$/;

/** A summary of each test, in their order. Null if the run's own output could not be read, so that nothing is known. */
export async function summarizePassingRun(
  folder: RunFolder,
  { tests, writers, near, budget }: Reading,
): Promise<PassedTest[] | null> {
  const reader = new Reader(folder, budget);
  const files = logFilesOf(folder.files);
  const unfailed = tests.map(({ name, framework }) => ({ name, framework }));
  const { specs, traces, isWhole } = await readOutputs(reader, files, unfailed, { near, isPassingRun: true });
  if (!isWhole) return null;
  const names = tests.flatMap(({ name, framework }) => (framework === 'ginkgo' ? name : []));
  const specNamed = (name: string): SpecRun | undefined => specs.find((spec) => spec.name === name && spec.trace);

  // Only the reports mark where clean-up begins, and without `-v` only they have a passing spec's lines.
  const isUnmarked = (name: string): boolean => !specNamed(name)?.cleanUp;
  for (const file of files) {
    if (
      file.source.role === 'report' &&
      file.size <= MAX_REPORT_BYTES &&
      names.some((name) => specNamed(name) && isUnmarked(name))
    )
      await reader.read(file, (bytes) => readReport(bytes, specs));
  }
  for (const file of folder.files.filter(({ name }) => JUNIT.test(name))) {
    const unmarked = names.filter(isUnmarked);
    if (unmarked.length === 0) break;
    await reader.read(file, async (bytes) => {
      for (const spec of await readTimelines(file.name, bytes, unmarked, near)) {
        const logged = specNamed(spec.name);
        const cleanUp = spec.cleanUp || spec.end;
        if (logged) logged.cleanUp = cleanUp;
        else specs.push({ ...spec, cleanUp });
      }
    });
  }

  const passed = names.flatMap((name) => specNamed(name) ?? []).filter(({ hasFailed }) => !hasFailed);
  const watched = passed.flatMap(({ trace, start, end, namespaces, ranAlone }) => {
    trace?.settle(start, namespaces, ranAlone);
    return trace && start ? { trace, from: start, to: end } : [];
  });
  const others = new OtherLogs(watched, near);
  for (const file of files) {
    if (!others.needs(file) || !writers.includes(writerOf(file.source) ?? '?')) continue;
    const read = async (bytes: AsyncIterable<Uint8Array>): Promise<void> => {
      for await (const _page of others.read(file, pagesOf(bytes), true));
    };
    if (!(await reader.read(file, read))) others.lack(file);
  }
  others.end();
  const sought = writers.filter((writer) => !others.lacking.has(writer));
  return tests.map(({ name }) => {
    const spec = passed.find((each) => each.name === name);
    const trace = spec?.trace ?? traces.get(name) ?? new Trace();
    // A spec that passed only on its retry is no model.
    const isModel = !trace.isPartial && trace.phases.every(({ kind }) => kind === 'step');
    return summaryOf(isModel ? trace : new Trace(), spec?.cleanUp ?? Number.NaN, sought);
  });
}
