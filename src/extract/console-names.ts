import { type FileResults, hasFailed, type TestResult } from './test-result.js';

/** Each is compared with all of a run's tests. */
const MAX_RENAMED = 200;

/** Without what a JUnit writer may be set up to put between the titles, or Playwright's console after them. */
const wordsOf = (name: string): string =>
  ` ${name
    .replace(/(?: @\S+)+$/, '')
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim()} `;

/** The console's path may be longer or shorter than the report's. */
const fileAndLine = ({ failure }: TestResult): string | undefined => failure?.location?.split('/').at(-1);

/**
 * A console names a test as its runner's JUnit does by default. A project may have set that up otherwise, and then a
 * failure takes the report's name, so that it is not counted twice. Passes are left to the report and the tally.
 */
export function withNamesOfReports(files: FileResults[]): FileResults[] {
  const reported = files.flatMap(({ format, results }) =>
    format === 'junit' ? results.filter(({ framework }) => framework === 'other') : [],
  );
  if (reported.length === 0 || !files.some(({ results }) => results.some((each) => each.isFromConsole))) return files;
  const names = new Set(reported.map(({ name }) => name));
  const logged = new Set(
    files.flatMap(({ results }) => results.flatMap((each) => (each.isFromConsole ? each.name : []))),
  );
  const unclaimed = reported.filter(({ name }) => !logged.has(name));
  const spellings = new Map(unclaimed.map((each) => [each, wordsOf(`${each.suite} ${each.name}`)]));
  let renamed = 0;

  const inReport = (result: TestResult): TestResult | undefined => {
    const [name, whole] = [wordsOf(result.name), wordsOf(`${result.suite} ${result.name}`)];
    // JUnit may well show a flake as a plain pass.
    const candidates = result.status === 'flaked' ? unclaimed : unclaimed.filter(hasFailed);
    const failed = candidates.filter(hasFailed);
    const isAtSamePlace = (each: TestResult): boolean => fileAndLine(each) === (fileAndLine(result) ?? '');
    const holdsName = (each: TestResult): boolean => spellings.get(each)?.includes(name) === true;
    const endsWithTitle = (each: TestResult): boolean => whole.endsWith(wordsOf(each.name));
    return (
      candidates.find((each) => spellings.get(each)?.endsWith(name)) ??
      failed.find((each) => holdsName(each) || endsWithTitle(each)) ??
      failed.find(isAtSamePlace)
    );
  };
  const rename = (result: TestResult): TestResult | [] => {
    if (!result.isFromConsole || names.has(result.name)) return result;
    if (!hasFailed(result)) return [];
    const same = renamed++ < MAX_RENAMED ? inReport(result) : undefined;
    return same ? { ...result, name: same.name, suite: same.suite } : result;
  };
  return files.map((file) => (file.format === 'log' ? { ...file, results: file.results.flatMap(rename) } : file));
}
