import type { TestResult } from '../test-result.js';
import type { GoVerdict } from './lines.js';

/**
 * gotestsum's `--rerun-fails` runs every failed test again in each round, and most of its formats list only failures.
 * So a test that is not listed for the last round has passed, provided that it ran: a name with brackets may match no test.
 */
export class Reruns {
  private readonly lastFailures = new Map<string, { test: GoVerdict; round: number }>();
  private testsOfFirstRound: number | null = null;
  private failuresOfReruns = 0;
  private hasEmptyRerun = false;

  noteFirstRound(tests: number): void {
    this.testsOfFirstRound = tests;
    this.hasEmptyRerun = false;
  }

  noteEmptyRun(): void {
    this.hasEmptyRerun = this.testsOfFirstRound !== null;
  }

  noteFailure(test: GoVerdict, round: number): void {
    if (round > 0) this.failuresOfReruns += 1;
    const key = `${test.goPackage} ${test.name}`;
    this.lastFailures.set(key, { test, round: Math.max(round, this.lastFailures.get(key)?.round ?? 0) });
  }

  takePasses({ count, tests }: { count: number; tests: number }): TestResult[] {
    const passed = [...this.lastFailures.values()].filter(({ round }) => round < count);
    const passesOfReruns = tests - (this.testsOfFirstRound ?? 0) - this.failuresOfReruns;
    this.lastFailures.clear();
    this.failuresOfReruns = 0;
    if (this.hasEmptyRerun || passesOfReruns < passed.length) return [];
    return passed.map(({ test }) => ({
      name: test.name,
      suite: test.goPackage ?? null,
      framework: 'go',
      status: 'passed',
    }));
  }
}
