import type { Outcome } from '../outcome.js';
import type { GoVerdict } from './lines.js';

/**
 * gotestsum's `--rerun-fails` runs every failed test again in each round, and most of its formats list only failures.
 * So a test that is not listed for the last round has passed.
 */
export class Reruns {
  private readonly lastFailures = new Map<string, { test: GoVerdict; round: number }>();

  noteFailure(test: GoVerdict, round: number): void {
    const key = `${test.goPackage} ${test.name}`;
    this.lastFailures.set(key, { test, round: Math.max(round, this.lastFailures.get(key)?.round ?? 0) });
  }

  takePasses(rounds: number): Outcome[] {
    const passed = [...this.lastFailures.values()].filter(({ round }) => round < rounds);
    this.lastFailures.clear();
    return passed.map(({ test }) => ({
      name: test.name,
      suite: test.goPackage ?? null,
      framework: 'go',
      status: 'passed',
    }));
  }
}
