import type { TestResult } from '../test-result.js';

/**
 * Ginkgo v1 lists every failed attempt, and a quiet run prints a mere dot for the retry that passes. Its totals settle
 * which specs those were: the ones that failed for good used up all their attempts, and the others did not.
 */
export function flakedByTotals(suite: TestResult[], totals: { failed: number; flaked: number }): string[] {
  const passed = new Set(suite.filter(({ status }) => status === 'passed').map(({ name }) => name));
  const failures = suite.filter(({ status }) => status === 'failed');
  const recaps = failures.filter(({ isRecap }) => isRecap);
  const attempts = new Map<string, number>();
  for (const { name } of recaps) attempts.set(name, (attempts.get(name) ?? 0) + 1);
  const most = [...attempts.values()].reduce((a, b) => Math.max(a, b), 0);
  const fewer = [...attempts].filter(([, count]) => totals.failed === 0 || count < most).map(([name]) => name);
  const addsUp = fewer.length === totals.flaked && attempts.size - fewer.length === totals.failed;
  return addsUp ? fewer.filter((name) => !passed.has(name)) : [];
}
