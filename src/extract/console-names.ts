import { groupBy } from '../model/group-by.js';
import { type FileResults, hasFailed, type TestResult } from './test-result.js';

/** Each is compared with all of a run's tests. */
const MAX_SOUGHT = 200;

/** Without what a JUnit writer may be set up to put between the titles, or Playwright's console after them. */
function wordsOf(name: string): string {
  const words = name.replace(/(?: @\S+)+$/, '').match(/[\p{L}\p{N}]+/gu) ?? [];
  return ` ${words.join(' ')} `;
}

/** The console's path may be longer or shorter than the report's. */
const fileAndLine = ({ failure }: TestResult): string | undefined => failure?.location?.split('/').at(-1);

type Spelled = { test: TestResult; words: string };

/**
 * A console names a test as its runner's JUnit does by default. A project may have set that up otherwise, and then a
 * failure takes the report's name, so that it is not counted twice. Passes are left to the report and the tally.
 */
export function withNamesOfReports(files: FileResults[]): FileResults[] {
  const logged = files.flatMap(({ results }) => results.filter(({ isFromConsole }) => isFromConsole));
  if (logged.length === 0) return files;
  const reported = files
    .flatMap(({ format, results }) => (format === 'junit' ? results : []))
    .filter(({ framework }) => framework === 'other');
  if (reported.length === 0) return files;
  const [inLogs, inReports] = [groupBy(logged, ({ name }) => name), groupBy(reported, ({ name }) => name)];
  const unclaimed = reported
    .filter(({ name }) => !inLogs.has(name))
    .map((test) => ({ test, words: wordsOf(`${test.suite} ${test.name}`) }));
  let sought = 0;

  const inReport = (result: TestResult): TestResult | undefined => {
    const namesakes = inReports.get(result.name)?.filter(hasFailed);
    if (!namesakes) return sought++ < MAX_SOUGHT ? spelledOtherwise(result, unclaimed) : undefined;
    // Then only their classes can differ.
    const isOneInEach = namesakes.length === 1 && inLogs.get(result.name)?.filter(hasFailed).length === 1;
    return isOneInEach ? namesakes[0] : undefined;
  };
  const rename = (result: TestResult): TestResult | [] => {
    if (!result.isFromConsole) return result;
    if (!hasFailed(result)) return inReports.has(result.name) ? result : [];
    const { name, suite } = inReport(result) ?? result;
    return { ...result, name, suite };
  };
  return files.map((file) => (file.format === 'log' ? { ...file, results: file.results.flatMap(rename) } : file));
}

function spelledOtherwise(result: TestResult, reported: Spelled[]): TestResult | undefined {
  const [name, whole, place] = [wordsOf(result.name), wordsOf(`${result.suite} ${result.name}`), fileAndLine(result)];
  const failed = reported.filter(({ test }) => hasFailed(test));
  // JUnit may well show a flake as a plain pass.
  const found =
    (result.status === 'flaked' ? reported : failed).find(({ words }) => words.endsWith(name)) ??
    failed.find(({ test, words }) => words.includes(name) || whole.endsWith(wordsOf(test.name))) ??
    failed.find(({ test }) => place !== undefined && fileAndLine(test) === place);
  return found?.test;
}
